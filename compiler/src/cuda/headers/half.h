// cuda_fp16.h and cuda_bf16.h, for NVRTC and clang without a CUDA toolkit: arithmetic, comparison and memory.
#pragma once
#pragma GCC system_header

#include "heddle-half-types.h"

// The body of a function of `a`, `b` and `c`. The device has an instruction for it, and the host a `formula`.
// A pair is one word to the device, and two scalars to the host.
#ifdef __CUDA_ARCH__
template <class To, class From> HEDDLE_HALF To heddle_same_bits(From from) { return __builtin_bit_cast(To, from); }
#define HEDDLE_HALF_BODY(T, instruction, formula)                                  \
  T made;                                                                          \
  asm(instruction : "=h"(made.__x) : "h"(a.__x), "h"(b.__x), "h"(c.__x));          \
  return made;
#define HEDDLE_PAIR_BODY(T, instruction, ...)                                      \
  unsigned made;                                                                   \
  asm(instruction : "=r"(made) : "r"(heddle_same_bits<unsigned>(a)), "r"(heddle_same_bits<unsigned>(b)), "r"(heddle_same_bits<unsigned>(c))); \
  return heddle_same_bits<T>(made);
#else
#define HEDDLE_HALF_BODY(T, instruction, formula) \
  double x = float(a), y = float(b), z = float(c); \
  return (void)z, T(formula);
#define HEDDLE_PAIR_BODY(T, instruction, ...) return (void)c, T{__VA_ARGS__};

namespace heddle_half {
inline double saturated(double x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline double lesser(double x, double y) { return y != y || x < y || (x == y && __builtin_signbit(x)) ? x : y; }
// Rounded to odd, so that rounding it again does no harm.
inline double fused(double x, double y, double z) {
  double sum = x * y + z, part = sum - x * y, lost = (x * y - (sum - part)) + (z - part);
  unsigned long long bits;
  __builtin_memcpy(&bits, &sum, 8);
  return bits & 1 || !(lost > 0 || lost < 0) ? sum : __builtin_nextafter(sum, lost * __builtin_inf());
}
}  // namespace heddle_half
#endif

#define HEDDLE_HALF_BINARY(T, format, name, suffix, instruction, formula)                                      \
  HEDDLE_HALF T name##suffix(T a, T b) {                                                                       \
    T c = b;                                                                                                   \
    HEDDLE_HALF_BODY(T, instruction "." #format " %0, %1, %2;", formula)                                       \
  }                                                                                                            \
  HEDDLE_HALF T##2 name##2##suffix(T##2 a, T##2 b) {                                                           \
    T##2 c = b;                                                                                                \
    HEDDLE_PAIR_BODY(T##2, instruction "." #format "x2 %0, %1, %2;", name##suffix(a.x, b.x), name##suffix(a.y, b.y)) \
  }
#define HEDDLE_HALF_FUSED(T, format, suffix, instruction, formula)                                             \
  HEDDLE_HALF T __hfma##suffix(T a, T b, T c) { HEDDLE_HALF_BODY(T, instruction "." #format " %0, %1, %2, %3;", formula) } \
  HEDDLE_HALF T##2 __hfma2##suffix(T##2 a, T##2 b, T##2 c) {                                                   \
    HEDDLE_PAIR_BODY(T##2, instruction "." #format "x2 %0, %1, %2, %3;", __hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)) \
  }
#define HEDDLE_HALF_ROUNDED(T, format, name, instruction, op)     \
  HEDDLE_HALF_BINARY(T, format, name, , instruction, x op y)      \
  HEDDLE_HALF_BINARY(T, format, name, _rn, instruction, x op y)   \
  HEDDLE_HALF_BINARY(T, format, name, _sat, instruction ".sat", heddle_half::saturated(x op y))

// A float holds a half exactly, so floats can compare them.
#define HEDDLE_HALF_TEST(T, name, test)                                                                        \
  HEDDLE_HALF bool __h##name(T a, T b) {                                                                       \
    float x = a, y = b;                                                                                        \
    return test;                                                                                               \
  }                                                                                                            \
  HEDDLE_HALF T##2 __h##name##2(T##2 a, T##2 b) { return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))}; } \
  HEDDLE_HALF unsigned __h##name##2_mask(T##2 a, T##2 b) { return (__h##name(a.x, b.x) ? 0xffff : 0) | (__h##name(a.y, b.y) ? 0xffff0000 : 0); } \
  HEDDLE_HALF bool __hb##name##2(T##2 a, T##2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

#define HEDDLE_HALF_ARITHMETIC(T, format)                                                                      \
  HEDDLE_HALF_ROUNDED(T, format, __hadd, "add.rn", +)                                                          \
  HEDDLE_HALF_ROUNDED(T, format, __hsub, "sub.rn", -)                                                          \
  HEDDLE_HALF_ROUNDED(T, format, __hmul, "mul.rn", *)                                                          \
  HEDDLE_HALF_BINARY(T, format, __hmin, , "min", heddle_half::lesser(x, y))                                    \
  HEDDLE_HALF_BINARY(T, format, __hmax, , "max", -heddle_half::lesser(-x, -y))                                 \
  HEDDLE_HALF_BINARY(T, format, __hmin, _nan, "min.NaN", x != x || y != y ? x + y : heddle_half::lesser(x, y)) \
  HEDDLE_HALF_BINARY(T, format, __hmax, _nan, "max.NaN", x != x || y != y ? x + y : -heddle_half::lesser(-x, -y)) \
  HEDDLE_HALF_FUSED(T, format, , "fma.rn", heddle_half::fused(x, y, z))                                        \
  HEDDLE_HALF_FUSED(T, format, _sat, "fma.rn.sat", heddle_half::saturated(heddle_half::fused(x, y, z)))        \
  HEDDLE_HALF_FUSED(T, format, _relu, "fma.rn.relu", x * y + z <= 0 ? 0 : heddle_half::fused(x, y, z))         \
  HEDDLE_HALF T __hdiv(T a, T b) { return float(a) / float(b); }                                               \
  HEDDLE_HALF T##2 __h2div(T##2 a, T##2 b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }                    \
  HEDDLE_HALF T __hneg(T a) { return a.__x ^= 0x8000, a; }                                                     \
  HEDDLE_HALF T __habs(T a) { return a.__x &= 0x7fff, a; }                                                     \
  HEDDLE_HALF T##2 __hneg2(T##2 a) { return {__hneg(a.x), __hneg(a.y)}; }                                      \
  HEDDLE_HALF T##2 __habs2(T##2 a) { return {__habs(a.x), __habs(a.y)}; }                                      \
  HEDDLE_HALF T##2 __hcmadd(T##2 a, T##2 b, T##2 c) {                                                          \
    return __hfma2({__hneg(a.y), a.y}, {b.y, b.x}, __hfma2({a.x, a.x}, b, c));                                 \
  }                                                                                                            \
  HEDDLE_HALF_TEST(T, eq, x == y)                                                                              \
  HEDDLE_HALF_TEST(T, ne, x < y || x > y)                                                                      \
  HEDDLE_HALF_TEST(T, lt, x < y)                                                                               \
  HEDDLE_HALF_TEST(T, le, x <= y)                                                                              \
  HEDDLE_HALF_TEST(T, gt, x > y)                                                                               \
  HEDDLE_HALF_TEST(T, ge, x >= y)                                                                              \
  HEDDLE_HALF_TEST(T, equ, !(x < y || x > y))                                                                  \
  HEDDLE_HALF_TEST(T, neu, x != y)                                                                             \
  HEDDLE_HALF_TEST(T, ltu, !(x >= y))                                                                          \
  HEDDLE_HALF_TEST(T, leu, !(x > y))                                                                           \
  HEDDLE_HALF_TEST(T, gtu, !(x <= y))                                                                          \
  HEDDLE_HALF_TEST(T, geu, !(x < y))                                                                           \
  HEDDLE_HALF bool __hisnan(T a) { return __hneu(a, a); }                                                      \
  HEDDLE_HALF T##2 __hisnan2(T##2 a) { return __hneu2(a, a); }                                                 \
  HEDDLE_HALF int __hisinf(T a) { return float(__habs(a)) > 3.4e38f ? (a.__x & 0x8000 ? -1 : 1) : 0; }

HEDDLE_HALF_ARITHMETIC(__half, f16)
HEDDLE_HALF_ARITHMETIC(__nv_bfloat16, bf16)

#define HEDDLE_HALF_OPERATOR(T, op, name)                                    \
  HEDDLE_HALF T operator op(const T &a, const T &b) { return name(a, b); }   \
  HEDDLE_HALF T &operator op##=(T &a, const T &b) { return a = name(a, b); }
#define HEDDLE_HALF_RELATION(T, op, name) HEDDLE_HALF bool operator op(const T &a, const T &b) { return name(a, b); }
#define HEDDLE_HALF_OPERATORS(T, one, two, both, divide)                     \
  HEDDLE_HALF_OPERATOR(T, +, __hadd##two)                                    \
  HEDDLE_HALF_OPERATOR(T, -, __hsub##two)                                    \
  HEDDLE_HALF_OPERATOR(T, *, __hmul##two)                                    \
  HEDDLE_HALF_OPERATOR(T, /, divide)                                         \
  HEDDLE_HALF_RELATION(T, ==, both##eq##two)                                 \
  HEDDLE_HALF_RELATION(T, !=, both##neu##two)                                \
  HEDDLE_HALF_RELATION(T, <, both##lt##two)                                  \
  HEDDLE_HALF_RELATION(T, <=, both##le##two)                                 \
  HEDDLE_HALF_RELATION(T, >, both##gt##two)                                  \
  HEDDLE_HALF_RELATION(T, >=, both##ge##two)                                 \
  HEDDLE_HALF T operator+(const T &a) { return a; }                          \
  HEDDLE_HALF T operator-(const T &a) { return __hneg##two(a); }             \
  HEDDLE_HALF T &operator++(T &a) { return a += one; }                       \
  HEDDLE_HALF T &operator--(T &a) { return a -= one; }                       \
  HEDDLE_HALF T operator++(T &a, int) { T old = a; return ++a, old; }        \
  HEDDLE_HALF T operator--(T &a, int) { T old = a; return --a, old; }

#ifndef __CUDA_NO_HALF_OPERATORS__
HEDDLE_HALF_OPERATORS(__half, CUDART_ONE_FP16, , __h, __hdiv)
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
HEDDLE_HALF_OPERATORS(__half2, __half2half2(CUDART_ONE_FP16), 2, __hb, __h2div)
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
HEDDLE_HALF_OPERATORS(__nv_bfloat16, CUDART_ONE_BF16, , __h, __hdiv)
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
HEDDLE_HALF_OPERATORS(__nv_bfloat162, __bfloat162bfloat162(CUDART_ONE_BF16), 2, __hb, __h2div)
#endif

#ifdef __CUDACC__
#define HEDDLE_HALF_DEVICE __device__ __forceinline__

#define HEDDLE_HALF_FUNCTION(T, name, function)                      \
  HEDDLE_HALF_DEVICE T h##name(T a) { return function(float(a)); }   \
  HEDDLE_HALF_DEVICE T##2 h2##name(T##2 a) { return {h##name(a.x), h##name(a.y)}; }

#define HEDDLE_HALF_SHUFFLE(T, name)                                                                   \
  HEDDLE_HALF_DEVICE T name##_sync(unsigned mask, T value, int lane, int width = 32) {                 \
    return value.__x = name##_sync(mask, (int)value.__x, lane, width), value;                          \
  }                                                                                                    \
  HEDDLE_HALF_DEVICE T##2 name##_sync(unsigned mask, T##2 value, int lane, int width = 32) {           \
    unsigned word = name##_sync(mask, (unsigned)value.y.__x << 16 | value.x.__x, lane, width);         \
    return value.x.__x = word, value.y.__x = word >> 16, value;                                        \
  }

#define HEDDLE_HALF_ATOMIC(T, Bits, size, format)                                                      \
  HEDDLE_HALF_DEVICE T atomicAdd(T *address, T value) {                                                \
    asm volatile("atom.add.noftz." format " %0, [%1], %0;" : "+" size(*(Bits *)&value) : "l"(address) : "memory"); \
    return value;                                                                                      \
  }

// Under clang, the templates of intrinsics.h take any type.
#ifdef __CUDACC_RTC__
#define HEDDLE_HALF_ACCESSES(T)                                          \
  HEDDLE_HALF_DEVICE T __ldg(const T *address) { return *address; }      \
  HEDDLE_HALF_DEVICE T __ldcs(const T *address) { return *address; }     \
  HEDDLE_HALF_DEVICE void __stcs(T *address, T value) { *address = value; }
#else
#define HEDDLE_HALF_ACCESSES(T)
#endif

#define HEDDLE_HALF_ON_DEVICE(T, format)             \
  HEDDLE_HALF_FUNCTION(T, trunc, truncf)             \
  HEDDLE_HALF_FUNCTION(T, ceil, ceilf)               \
  HEDDLE_HALF_FUNCTION(T, floor, floorf)             \
  HEDDLE_HALF_FUNCTION(T, rint, rintf)               \
  HEDDLE_HALF_FUNCTION(T, sqrt, sqrtf)               \
  HEDDLE_HALF_FUNCTION(T, rsqrt, rsqrtf)             \
  HEDDLE_HALF_FUNCTION(T, rcp, 1.f /)                \
  HEDDLE_HALF_FUNCTION(T, exp, expf)                 \
  HEDDLE_HALF_FUNCTION(T, exp2, exp2f)               \
  HEDDLE_HALF_FUNCTION(T, exp10, exp10f)             \
  HEDDLE_HALF_FUNCTION(T, log, logf)                 \
  HEDDLE_HALF_FUNCTION(T, log2, log2f)               \
  HEDDLE_HALF_FUNCTION(T, log10, log10f)             \
  HEDDLE_HALF_FUNCTION(T, sin, sinf)                 \
  HEDDLE_HALF_FUNCTION(T, cos, cosf)                 \
  HEDDLE_HALF_FUNCTION(T, tanh, tanhf)               \
  HEDDLE_HALF_FUNCTION(T, tanh_approx, tanhf)        \
  HEDDLE_HALF_SHUFFLE(T, __shfl)                     \
  HEDDLE_HALF_SHUFFLE(T, __shfl_up)                  \
  HEDDLE_HALF_SHUFFLE(T, __shfl_down)                \
  HEDDLE_HALF_SHUFFLE(T, __shfl_xor)                 \
  HEDDLE_HALF_ATOMIC(T, unsigned short, "h", format) \
  HEDDLE_HALF_ATOMIC(T##2, unsigned, "r", format "x2") \
  HEDDLE_HALF_ACCESSES(T)                            \
  HEDDLE_HALF_ACCESSES(T##2)

HEDDLE_HALF_ON_DEVICE(__half, "f16")
HEDDLE_HALF_ON_DEVICE(__nv_bfloat16, "bf16")
#endif
