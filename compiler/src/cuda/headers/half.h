// The commonest part of cuda_fp16.h and cuda_bf16.h, for NVRTC and clang without a CUDA toolkit.
//
// Heddle has no arithmetic on these types. They are here so that a file that mentions them
// compiles, and only a kernel that computes with them is refused, at its conversion.
#pragma once

#define HEDDLE_HALF __host__ __device__ __forceinline__

#ifdef __CUDA_ARCH__
#define HEDDLE_NARROW(name, format) asm("cvt.rn." format ".f32 %0, %1;" : "=h"(bits) : "f"(value))
#define HEDDLE_WIDEN(name, format)                          \
  float value;                                              \
  asm("cvt.f32." format " %0, %1;" : "=f"(value) : "h"(bits)); \
  return value
#else
// The host converts in software. A type has so many bits of fraction, and this bias in its exponent.
#define HEDDLE_FORMAT_half 10, 15
#define HEDDLE_FORMAT_bfloat16 7, 127
#define HEDDLE_NARROW(name, format) bits = heddle_narrow(value, HEDDLE_FORMAT_##name)
#define HEDDLE_WIDEN(name, format) return heddle_widen(bits, HEDDLE_FORMAT_##name)

inline unsigned short heddle_narrow(float value, int fraction, int bias) {
  unsigned infinity = (2 * bias + 1) << fraction, sign = __builtin_signbit(value) ? 0x8000 : 0;
  if (value != value) return 0x7fff;
  if (__builtin_isinf(value)) return sign | infinity;
  int exponent = value == 0 || __builtin_ilogbf(value) < 1 - bias ? 1 - bias : __builtin_ilogbf(value);
  unsigned units = __builtin_rint(__builtin_ldexp(__builtin_fabs(value), fraction - exponent));
  unsigned size = ((exponent + bias - 1) << fraction) + units;
  return sign | (size < infinity ? size : infinity);
}

inline float heddle_widen(unsigned bits, int fraction, int bias) {
  int exponent = (bits & 0x7fff) >> fraction, units = bits & ((1 << fraction) - 1);
  float size = exponent ? __builtin_ldexp(units + (1 << fraction), exponent - bias - fraction) : __builtin_ldexp(units, 1 - bias - fraction);
  if (exponent == 2 * bias + 1) size = units ? __builtin_nanf("") : __builtin_inff();
  return bits & 0x8000 ? -size : size;
}
#endif

#define HEDDLE_HALF_OPERATOR(T, op, name)                                                          \
  HEDDLE_HALF T operator op(const T &a, const T &b) { return float(a) op float(b); }               \
  HEDDLE_HALF T##2 operator op(const T##2 &a, const T##2 &b) { return {a.x op b.x, a.y op b.y}; }  \
  HEDDLE_HALF T &operator op##=(T &a, const T &b) { return a = a op b; }                           \
  HEDDLE_HALF T##2 &operator op##=(T##2 &a, const T##2 &b) { return a = a op b; }                  \
  HEDDLE_HALF T name(T a, T b) { return a op b; }                                                  \
  HEDDLE_HALF T##2 name##2(T##2 a, T##2 b) { return a op b; }

#define HEDDLE_HALF_TYPE(T, name, format)                                                          \
  struct T {                                                                                       \
    unsigned short bits;                                                                           \
    T() = default;                                                                                 \
    HEDDLE_HALF T(float value) { HEDDLE_NARROW(name, format); }                                    \
    HEDDLE_HALF operator float() const { HEDDLE_WIDEN(name, format); }                             \
  };                                                                                               \
  struct __align__(4) T##2 { T x, y; };                                                            \
  HEDDLE_HALF_OPERATOR(T, +, __hadd)                                                               \
  HEDDLE_HALF_OPERATOR(T, -, __hsub)                                                               \
  HEDDLE_HALF_OPERATOR(T, *, __hmul)                                                               \
  HEDDLE_HALF_OPERATOR(T, /, __hdiv)                                                               \
  HEDDLE_HALF T __hfma(T a, T b, T c) { return a * b + c; }                                        \
  HEDDLE_HALF T##2 __hfma2(T##2 a, T##2 b, T##2 c) { return a * b + c; }                           \
  HEDDLE_HALF T __float2##name(float value) { return value; }                                      \
  HEDDLE_HALF T __float2##name##_rn(float value) { return value; }                                 \
  HEDDLE_HALF float __##name##2float(T value) { return value; }                                    \
  HEDDLE_HALF T __ushort_as_##name(unsigned short bits) { T value; value.bits = bits; return value; } \
  HEDDLE_HALF unsigned short __##name##_as_ushort(T value) { return value.bits; }                  \
  HEDDLE_HALF T __low2##name(T##2 value) { return value.x; }                                       \
  HEDDLE_HALF T __high2##name(T##2 value) { return value.y; }                                      \
  HEDDLE_HALF T##2 __##name##2##name##2(T value) { return {value, value}; }                        \
  HEDDLE_HALF T##2 __float22##name##2_rn(float2 value) { return {value.x, value.y}; }              \
  HEDDLE_HALF T##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
  HEDDLE_HALF T##2 __halves2##name##2(T x, T y) { return {x, y}; }                                 \
  HEDDLE_HALF T##2 __float2##name##2_rn(float value) { return {value, value}; }                    \
  HEDDLE_HALF T##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                      \
  HEDDLE_HALF float2 __##name##22float2(T##2 value) { return {value.x, value.y}; }                 \
  HEDDLE_HALF float __low2float(T##2 value) { return value.x; }                                    \
  HEDDLE_HALF float __high2float(T##2 value) { return value.y; }                                   \
  HEDDLE_HALF_ATOMIC(T, unsigned short, "h", format)                                               \
  HEDDLE_HALF_ATOMIC(T##2, unsigned, "r", format "x2")                                             \
  HEDDLE_HALF_ACCESSES(T)                                                                          \
  HEDDLE_HALF_ACCESSES(T##2)

#ifndef __CUDACC__
#define HEDDLE_HALF_ATOMIC(T, Bits, size, format)
#else
#define HEDDLE_HALF_ATOMIC(T, Bits, size, format)                                                  \
  __device__ __forceinline__ T atomicAdd(T *address, T value) {                                    \
    asm volatile("atom.add.noftz." format " %0, [%1], %0;" : "+" size(*(Bits *)&value) : "l"(address) : "memory"); \
    return value;                                                                                  \
  }
#endif

#define HEDDLE_HALF_ACCESSES(T)                                                   \
  __device__ __forceinline__ T __ldg(const T *address) { return *address; }       \
  __device__ __forceinline__ T __ldcs(const T *address) { return *address; }      \
  __device__ __forceinline__ void __stcs(T *address, T value) { *address = value; }

HEDDLE_HALF_TYPE(__half, half, "f16")
HEDDLE_HALF_TYPE(__nv_bfloat16, bfloat16, "bf16")
typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
