typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef float f32;
typedef double f64;

enum { INPUT_WORDS = 1024, COUNTER_WORDS = 16, WORDS_A_THREAD = 32 };
struct __align__(16) Quad { u32 x, y, z, w; };
struct Mixed { u8 narrow; u64 wide; i16 pair[2]; };

// Division, with the cases that C leaves undefined taken out.
template <class T> __device__ T quotient(T a, T b) { return b == 0 || b == (T)-1 ? a : a / b; }
template <class T> __device__ T modulo(T a, T b) { return b == 0 || b == (T)-1 ? a : a % b; }
template <class T> __device__ T least(T a, T b) { return a < b ? a : b; }
template <class T> __device__ T most(T a, T b) { return a > b ? a : b; }
template <class T> __device__ i32 whole(T x) { return x > -2e9f && x < 2e9f ? (i32)x : 7; }
template <class T> __device__ u64 long_whole(T x) { return x >= 0 && x < 1e19f ? (u64)x : 7; }

// The payload of a NaN differs from machine to machine.
__device__ u32 bits(f32 x) { return x == x ? __float_as_uint(x) : 1; }
__device__ u64 bits(f64 x) { return x == x ? __double_as_longlong(x) : 1; }

__device__ __noinline__ Mixed stir(Mixed mixed, u32 by) {
    if (by & 4) return Mixed{(u8)by, mixed.wide ^ by, {mixed.pair[1], mixed.pair[0]}};
    mixed.wide += mixed.narrow * 3u + mixed.pair[by & 1];
    return mixed;
}

__device__ __noinline__ void rotate(u32* words, u32 count) {
    for (u32 index = 1; index < count; index++) {
        u32 earlier = words[index - 1];
        words[index - 1] = words[index];
        words[index] = earlier;
    }
}

// It calls itself twice, so no compiler makes a loop of it.
__device__ u32 descend(u32 value, u32 depth) {
    u32 kept[2] = {value, depth};
    if (depth) kept[value & 1] = descend(value * 5 + 1, depth - 1) ^ descend(value >> 1, depth / 2);
    return kept[0] + 3 * kept[1];
}

__device__ u32 through_heap(u32 value, u32 count) {
    volatile u32* words = (u32*)malloc(4 * count + 4);
    words[0] = 1, words[count] = value;
    value = words[0] + words[count];
    free((void*)words);
    return value;
}

// Each rounds its sources to 16 bits, and then its result. The host has its own.
#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__device__ f32 half_sum(f32 a, f32 b) { return __hadd_rn(__half(a), __half(b)); }
__device__ f32 half_product(f32 a, f32 b) { return __hmul2_rn(__floats2half2_rn(b, a), __float2half2_rn(b)).y; }
__device__ f32 brain_sum(f32 a, f32 b) { return __hadd_rn(__nv_bfloat16(a), __nv_bfloat16(b)); }
#endif

// The first lane of `mask` from `start` on, going round.
__device__ u32 member(u32 mask, u32 start) {
    return (__ffs(mask >> start % 32 | mask << (32 - start % 32) % 32) - 1 + start) % 32;
}

__device__ u32 eight_sum(u32 mask, u32 value) {
    for (int distance = 4; distance; distance /= 2) value += __shfl_xor_sync(mask, value, distance);
    return value;
}

// Unlike `__syncthreads`, these barriers let the threads of a warp come by different instructions.
#ifdef __CUDACC__
__device__ void block_barrier() { asm volatile("barrier.sync 0;" ::: "memory"); }
__device__ void warp_barrier() { asm volatile("barrier.sync %0, 32;" ::"r"(1 + threadIdx.x / 32) : "memory"); }
__device__ u32 count_at_barrier(u32 vote) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.popc.u32 %0, 0, p; }" : "+r"(vote)::"memory");
    return vote;
}
#endif
