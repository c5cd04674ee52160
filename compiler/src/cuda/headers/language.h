// CUDA's qualifiers, built-in variables and vector types, for clang without a CUDA toolkit.
#pragma once
#pragma clang system_header

#ifndef __CUDACC__
#define __CUDACC__
#endif

#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9

#define __global__ __attribute__((global))
#define __host__ __attribute__((host))
#ifdef HEDDLE_KERNEL_LINES_ONLY
#define __device__ __attribute__((device, nodebug))
#else
#define __device__ __attribute__((device))
#endif
#define __shared__ __attribute__((shared))
// With `used`, clang keeps a `static` one that only the host writes.
#define __constant__ __attribute__((constant, used))
// The runtime finds the host's copies by their section.
#ifdef __CUDA_ARCH__
#define __managed__ __attribute__((device, used))
#else
#define __managed__ __attribute__((device, used, section("heddle_managed")))
#endif
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __grid_constant__
#define __inline_hint__
#define __maxnreg__(registers)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#if __clang_major__ < 15
// A keyword since then. The C++ library writes `__attribute__((__noinline__))`, so it must be empty.
#define __noinline__
#endif

// With `nodebug`, a function's instructions take the line of its caller.
#define HEDDLE_DEVICE static __inline__ __attribute__((device, always_inline, nodebug))
#define HEDDLE_BOTH __inline__ __attribute__((host, device, always_inline, nodebug))

#include <limits.h>
#include <stddef.h>
#if __has_include(<time.h>)
#include <time.h>
#endif

#include "heddle-vectors.h"

// threadIdx, blockIdx, blockDim, gridDim and warpSize. This header comes with every clang but Zig's.
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
#if __has_include(<__clang_cuda_builtin_vars.h>)
#include <__clang_cuda_builtin_vars.h>
#else
#define HEDDLE_AXIS(axis, special)                                                                          \
  static __device__ __forceinline__ unsigned read_##axis() { return __nvvm_read_ptx_sreg_##special##_##axis(); } \
  __declspec(property(get = read_##axis)) unsigned axis;
#define HEDDLE_BUILT_IN(variable, special)                               \
  struct __cuda_builtin_##variable##_t {                                 \
    HEDDLE_AXIS(x, special) HEDDLE_AXIS(y, special) HEDDLE_AXIS(z, special) \
    __device__ operator dim3() const;                                    \
    __device__ operator uint3() const;                                   \
  };                                                                     \
  extern const __device__ __attribute__((weak)) __cuda_builtin_##variable##_t variable;
HEDDLE_BUILT_IN(threadIdx, tid)
HEDDLE_BUILT_IN(blockIdx, ctaid)
HEDDLE_BUILT_IN(blockDim, ntid)
HEDDLE_BUILT_IN(gridDim, nctaid)
__device__ const int warpSize = 32;
#endif
#define HEDDLE_CONVERSIONS(variable)                                                         \
  __device__ inline __cuda_builtin_##variable##_t::operator dim3() const { return {x, y, z}; } \
  __device__ inline __cuda_builtin_##variable##_t::operator uint3() const { return {x, y, z}; }
HEDDLE_CONVERSIONS(threadIdx)
HEDDLE_CONVERSIONS(blockIdx)
HEDDLE_CONVERSIONS(blockDim)
HEDDLE_CONVERSIONS(gridDim)
#pragma clang attribute pop

// The part of the C library that a GPU has. These overload the host's functions.
extern "C" {
__device__ int printf(const char *format, ...);
__device__ void *malloc(size_t bytes);
__device__ void free(void *pointer);
__device__ void __assertfail(const char *condition, const char *file, unsigned line, const char *function, size_t char_size);
}
// What `assert` calls in the GNU C library.
HEDDLE_DEVICE void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
  __assertfail(condition, file, line, function, sizeof(char));
}

#ifdef __CUDA_ARCH__
// Few releases of clang can give `alloca` to PTX. Its memory lasts until the caller returns, and a
// function that calls one which "returns twice" is never inlined, so the caller keeps a frame.
static __attribute__((device, noinline, returns_twice, nodebug)) int heddle_keep_frame() {
  asm volatile("");
  return 0;
}
HEDDLE_DEVICE void *heddle_alloca(size_t bytes, int = heddle_keep_frame()) {
  void *memory;
  asm volatile("alloca.u64 %0, %1, 16; cvta.local.u64 %0, %0;" : "=l"(memory) : "l"(bytes) : "memory");
  return memory;
}
void *heddle_alloca(size_t bytes);
#define __builtin_alloca(bytes) heddle_alloca(bytes)
#endif
#if __has_include(<alloca.h>)
#include <alloca.h>
#else
#define alloca(bytes) __builtin_alloca(bytes)
#endif

HEDDLE_DEVICE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
HEDDLE_DEVICE void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

// Zig also lacks the <new> in which clang defines these for the device.
#if !__has_include(<__clang_cuda_builtin_vars.h>)
__device__ inline void *operator new(size_t bytes) { return malloc(bytes + !bytes); }
__device__ inline void *operator new[](size_t bytes) { return malloc(bytes + !bytes); }
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ inline void operator delete(void *pointer) noexcept { free(pointer); }
__device__ inline void operator delete[](void *pointer) noexcept { free(pointer); }
__device__ inline void operator delete(void *pointer, size_t) noexcept { free(pointer); }
__device__ inline void operator delete[](void *pointer, size_t) noexcept { free(pointer); }
__device__ inline void operator delete(void *, void *) noexcept {}
__device__ inline void operator delete[](void *, void *) noexcept {}
#endif
