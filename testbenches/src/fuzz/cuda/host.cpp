// Runs kernel.cu on the host: host BLOCKS THREADS SCALAR reads input.bin, and prints the output buffer.
//
// The threads of a block are coroutines. Each runs alone up to its next barrier, shuffle or vote, and
// goes on once every member that has not ended has come to the same operation, wherever in the code.

#define _XOPEN_SOURCE 700
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __constant__
#define __shared__ static
#define __noinline__
#define __align__(bytes) alignas(bytes)

static const unsigned MAX_THREADS = 128;
static struct { unsigned x; } threadIdx, blockIdx, blockDim;
static ucontext_t scheduler, contexts[MAX_THREADS];
static bool ended[MAX_THREADS];

// A thread's part in an operation. A mask of 0 stands for the whole block.
static struct Call {
    const char* operation;
    unsigned mask;
    unsigned long long value;
} calls[MAX_THREADS];

// What each thread's last operation showed it, by lane or by thread. Those that took no part are 0.
static struct Outcome {
    bool took_part[MAX_THREADS];
    unsigned long long values[MAX_THREADS];
} outcomes[MAX_THREADS];

static const Outcome& meet(const char* operation, unsigned mask, unsigned long long value = 0) {
    calls[threadIdx.x] = {operation, mask, value};
    swapcontext(&contexts[threadIdx.x], &scheduler);
    return outcomes[threadIdx.x];
}

// Ends the operation that `thread` waits in, if all of its members have come.
static void try_to_release(unsigned thread) {
    const Call call = calls[thread];
    const unsigned first = call.mask ? thread / 32 * 32 : 0, count = call.mask ? 32 : blockDim.x;
    Outcome outcome = {};
    for (unsigned index = 0; index < count; index++) {
        const Call& other = calls[first + index];
        if (ended[first + index] || (call.mask && !(call.mask >> index & 1))) continue;
        if (!other.operation || strcmp(other.operation, call.operation) || other.mask != call.mask) return;
        outcome.took_part[index] = true;
        outcome.values[index] = other.value;
    }
    for (unsigned index = 0; index < count; index++) {
        if (!outcome.took_part[index]) continue;
        outcomes[first + index] = outcome;
        calls[first + index].operation = nullptr;
    }
}

static unsigned total(const Outcome& outcome) {
    unsigned sum = 0;
    for (auto value : outcome.values) sum += value;
    return sum;
}

// The lanes that took part with `value`.
static unsigned having(const Outcome& outcome, unsigned long long value) {
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < 32; lane++) lanes |= unsigned(outcome.took_part[lane] && outcome.values[lane] == value) << lane;
    return lanes;
}

// To read a lane that takes no part is undefined.
#define SHUFFLE(name, source)                                                         \
    template <class T> static T name(unsigned mask, T value, unsigned operand) {      \
        const unsigned lane = threadIdx.x % 32, from = (source) < 32 ? (source) : lane; \
        const Outcome& outcome = meet(#name, mask, value);                            \
        if (!outcome.took_part[from]) abort();                                        \
        return (T)outcome.values[from];                                               \
    }
SHUFFLE(__shfl_sync, operand % 32)
SHUFFLE(__shfl_xor_sync, lane ^ operand)
SHUFFLE(__shfl_up_sync, lane - operand)
SHUFFLE(__shfl_down_sync, lane + operand)

static unsigned __ballot_sync(unsigned mask, bool vote) { return having(meet("ballot", mask, vote), true); }
static int __any_sync(unsigned mask, bool vote) { return having(meet("any", mask, vote), true) != 0; }
static int __all_sync(unsigned mask, bool vote) { return having(meet("all", mask, vote), false) == 0; }
static unsigned __match_any_sync(unsigned mask, unsigned value) { return having(meet("match", mask, value), value); }
static unsigned __reduce_add_sync(unsigned mask, unsigned value) { return total(meet("add", mask, value)); }
static void __syncwarp(unsigned mask) { meet("warp", mask); }
static void warp_barrier() { meet("barrier", ~0u); }
static void __syncthreads() { meet("barrier", 0); }
static int __syncthreads_count(bool vote) { return total(meet("count", 0, vote)); }
#define block_barrier __syncthreads
#define count_at_barrier __syncthreads_count

static void atomicAdd(unsigned* word, unsigned value) { *word += value; }
static void atomicXor(unsigned* word, unsigned value) { *word ^= value; }
static void atomicOr(unsigned* word, unsigned value) { *word |= value; }
template <class T> static void atomicMax(T* word, T value) { *word = value > *word ? value : *word; }
template <class T> static void atomicMin(T* word, T value) { *word = value < *word ? value : *word; }

template <class To, class From> static To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
static float __uint_as_float(unsigned bits) { return same_bits<float>(bits); }
static unsigned __float_as_uint(float value) { return same_bits<unsigned>(value); }
static long long __double_as_longlong(double value) { return same_bits<long long>(value); }
static float __fmul_rn(float a, float b) { return a * b; }
static float __fdiv_rn(float a, float b) { return a / b; }
static double __dmul_rn(double a, double b) { return a * b; }
static double __ddiv_rn(double a, double b) { return a / b; }
#define __fmaf_rn __builtin_fmaf
#define __fma_rn __builtin_fma
#define __fsqrt_rn __builtin_sqrtf
#define fabsf __builtin_fabsf
#define floorf __builtin_floorf
#define truncf __builtin_truncf
#define rintf __builtin_rintf

// Rounds to a format with so many bits in its significand, and that greatest exponent.
static float narrowed(double x, int precision, int greatest) {
    int exponent;
    __builtin_frexp(x, &exponent);
    exponent = (exponent > 2 - greatest ? exponent : 2 - greatest) - precision;
    x = __builtin_ldexp(__builtin_rint(__builtin_ldexp(x, -exponent)), exponent);
    return __builtin_fabs(x) < __builtin_ldexp(2, greatest) ? x : x * __builtin_inf();
}
static double to_half(double x) { return narrowed(x, 11, 15); }
static double to_brain(double x) { return narrowed(x, 8, 127); }
static float half_sum(float a, float b) { return to_half(to_half(a) + to_half(b)); }
static float half_product(float a, float b) { return to_half(to_half(a) * to_half(b)); }
static float brain_sum(float a, float b) { return to_brain(to_brain(a) + to_brain(b)); }

static int __popc(unsigned x) { return __builtin_popcount(x); }
static int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static int __clz(int x) { return x ? __builtin_clz(x) : 32; }
static int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
static int __ffs(int x) { return __builtin_ffs(x); }
static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static int __mulhi(int a, int b) { return (long long)a * b >> 32; }
static unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
static unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}

#include "kernel.cu"

alignas(16) static unsigned input[INPUT_WORDS], output[COUNTER_WORDS + 4 * MAX_THREADS * WORDS_A_THREAD];
static unsigned scalar;
static char stacks[MAX_THREADS][1 << 17];

static void run_thread() {
    fuzz(input, output, scalar);
    ended[threadIdx.x] = true;
}

static void run_block() {
    for (unsigned thread = 0; thread < blockDim.x; thread++) {
        getcontext(&contexts[thread]);
        contexts[thread].uc_stack.ss_sp = stacks[thread];
        contexts[thread].uc_stack.ss_size = sizeof stacks[thread];
        contexts[thread].uc_link = &scheduler;
        makecontext(&contexts[thread], run_thread, 0);
        ended[thread] = false;
    }
    for (bool running = true; running;) {
        running = false;
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
            if (ended[threadIdx.x] || calls[threadIdx.x].operation) continue;
            swapcontext(&scheduler, &contexts[threadIdx.x]);
            running = true;
        }
        for (unsigned thread = 0; thread < blockDim.x; thread++) {
            if (calls[thread].operation) try_to_release(thread);
        }
    }
    // Any thread that is left waits for ever.
    if (memchr(ended, false, blockDim.x)) abort();
}

int main(int count, char** arguments) {
    FILE* file = fopen("input.bin", "rb");
    if (count != 4 || !file || fread(input, sizeof input, 1, file) != 1) return 2;
    const unsigned blocks = strtoul(arguments[1], 0, 0);
    blockDim.x = strtoul(arguments[2], 0, 0);
    scalar = strtoul(arguments[3], 0, 0);
    if (blocks > 4 || blockDim.x > MAX_THREADS) return 2;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) run_block();
    fwrite(output, sizeof *output, COUNTER_WORDS + blocks * blockDim.x * WORDS_A_THREAD, stdout);
}
