// Runs kernel.cu on the host: host BLOCKS THREADS SCALAR reads input.bin, and prints the output buffer.
//
// The threads of a block are coroutines that take turns. Every thread of a block reaches the same
// barriers, shuffles and votes in the same order, so giving up the turn is a barrier.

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
static unsigned long long offered[MAX_THREADS];

static void __syncthreads() { swapcontext(&contexts[threadIdx.x], &scheduler); }

// Shows `value` to the block, and gives what `read` makes of the warp's 32.
template <class Read> static auto exchange(unsigned long long value, Read read) {
    offered[threadIdx.x] = value;
    __syncthreads();
    auto result = read(offered + threadIdx.x / 32 * 32, threadIdx.x % 32);
    __syncthreads();
    return result;
}

#define SHUFFLE(name, source)                                                   \
    template <class T> static T name(unsigned, T value, unsigned operand) {     \
        return exchange(value, [=](auto warp, unsigned lane) {                  \
            return (T)warp[(source) < 32 ? (source) : lane];                    \
        });                                                                     \
    }
SHUFFLE(__shfl_sync, operand % 32)
SHUFFLE(__shfl_xor_sync, lane ^ operand)
SHUFFLE(__shfl_up_sync, lane - operand)
SHUFFLE(__shfl_down_sync, lane + operand)

static unsigned __ballot_sync(unsigned, bool vote) {
    return exchange(vote, [](auto warp, unsigned) {
        unsigned votes = 0;
        for (int lane = 0; lane < 32; lane++) votes |= warp[lane] << lane;
        return votes;
    });
}
static int __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
static int __all_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) == ~0u; }
static int __syncthreads_count(bool vote) {
    return exchange(vote, [](auto, unsigned) {
        int count = 0;
        for (unsigned thread = 0; thread < blockDim.x; thread++) count += offered[thread];
        return count;
    });
}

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
static bool ended[MAX_THREADS];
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
            if (ended[threadIdx.x]) continue;
            swapcontext(&scheduler, &contexts[threadIdx.x]);
            running = true;
        }
    }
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
