// The types of cuda_fp16.h and cuda_bf16.h, and their conversions. Plain C++ may include this too.
#pragma once
#pragma GCC system_header

#define __CUDA_FP16_H__
#define __CUDA_BF16_H__
#define __CUDA_FP16_TYPES_EXIST__
#define __CUDA_BF16_TYPES_EXIST__

#define HEDDLE_HALF __host__ __device__ __forceinline__

// Each of these gives the bits of a half, or takes them. `format` is PTX's name for the type, and `mode` for a rounding.
#ifdef __CUDA_ARCH__
#define HEDDLE_NARROW(bits, format, mode, value, type, size) asm("cvt." #mode "." #format "." #type " %0, %1;" : "=h"(bits) : size(value))
#define HEDDLE_NARROW_BOTH(Pair, format)                                    \
  unsigned both;                                                            \
  asm("cvt.rn." #format "x2.f32 %0, %1, %2;" : "=r"(both) : "f"(y), "f"(x)); \
  return __builtin_bit_cast(Pair, both);
#define HEDDLE_WIDEN(value, format, bits) asm("cvt.f32." #format " %0, %1;" : "=f"(value) : "h"(bits))
#define HEDDLE_TO_INTEGER(value, format, mode, bits, type, size) asm("cvt." #mode "i." #type "." #format " %0, %1;" : "=" size(value) : "h"(bits))
#else
#define HEDDLE_NARROW(bits, format, mode, value, type, size) bits = heddle_half::narrow(value, heddle_half::format, heddle_half::mode)
#define HEDDLE_NARROW_BOTH(Pair, format) return {x, y};
#define HEDDLE_WIDEN(value, format, bits) value = heddle_half::widen(bits, heddle_half::format)
#define HEDDLE_TO_INTEGER(value, format, mode, bits, type, size) \
  value = heddle_half::to_integer<decltype(value)>(heddle_half::widen(bits, heddle_half::format), heddle_half::mode)

// The host converts in software.
namespace heddle_half {
enum Mode { rn, rz, rm, rp };
// The bits of the fraction.
enum Format { bf16 = 7, f16 = 10 };

inline long double whole(long double x, Mode mode) {
  return mode == rn ? __builtin_rintl(x) : mode == rz ? __builtin_truncl(x) : mode == rm ? __builtin_floorl(x) : __builtin_ceill(x);
}

inline unsigned short narrow(long double value, Format fraction, Mode mode) {
  int least = 2 - (1 << (14 - fraction));
  unsigned infinity = 0x8000 - (1 << fraction), sign = __builtin_signbit(value) ? 0x8000 : 0;
  if (value != value) return 0x7fff;
  if (__builtin_isinf(value)) return sign | infinity;
  int exponent = value == 0 || __builtin_ilogbl(value) < least ? least : __builtin_ilogbl(value);
  unsigned size = ((exponent - least) << fraction) + (unsigned)__builtin_fabsl(whole(__builtin_ldexpl(value, fraction - exponent), mode));
  unsigned most = infinity - (mode != rn && mode != (sign ? rm : rp));
  return sign | (size < most ? size : most);
}

inline float widen(unsigned bits, Format fraction) {
  int bias = (1 << (14 - fraction)) - 1, field = (bits & 0x7fff) >> fraction, units = bits & ((1 << fraction) - 1);
  float size = field ? __builtin_ldexp(units + (1 << fraction), field - bias - fraction) : __builtin_ldexp(units, 1 - bias - fraction);
  if (field == 2 * bias + 1) size = units ? __builtin_nanf("") : __builtin_inff();
  return bits & 0x8000 ? -size : size;
}

template <class I> I to_integer(float value, Mode mode) {
  I top = I(1ull << (8 * sizeof(I) - 1)), least = top < 0 ? top : 0, most = ~least;
  if (value != value) return sizeof(I) == 8 ? top : 0;
  long double x = whole(value, mode);
  return x < least ? least : x > most ? most : I(x);
}
}  // namespace heddle_half
#endif

#define HEDDLE_HALF_FROM(T, format, From, Wide, type, size) \
  HEDDLE_HALF T(From value) { HEDDLE_NARROW(__x, format, rn, (Wide)value, type, size); }

#define HEDDLE_HALF_MODES(macro, ...) macro(rn, rn, __VA_ARGS__) macro(rz, rz, __VA_ARGS__) macro(rd, rm, __VA_ARGS__) macro(ru, rp, __VA_ARGS__)
#define HEDDLE_HALF_NARROWING(suffix, mode, T, name, format, from, From, type, size) \
  HEDDLE_HALF T __##from##2##name##_##suffix(From value) {                           \
    T made;                                                                          \
    HEDDLE_NARROW(made.__x, format, mode, value, type, size);                        \
    return made;                                                                     \
  }
#define HEDDLE_HALF_ROUNDING(suffix, mode, T, name, format, to, To, type, size) \
  HEDDLE_HALF To __##name##2##to##_##suffix(T half) {                           \
    To value;                                                                   \
    HEDDLE_TO_INTEGER(value, format, mode, half.__x, type, size);               \
    return value;                                                               \
  }
#define HEDDLE_HALF_INTEGER(...) HEDDLE_HALF_MODES(HEDDLE_HALF_NARROWING, __VA_ARGS__) HEDDLE_HALF_MODES(HEDDLE_HALF_ROUNDING, __VA_ARGS__)

#define HEDDLE_HALF_TYPE(T, Other, name, format)                                                               \
  struct __align__(2) T##_raw { unsigned short x; };                                                           \
  struct __align__(4) T##2_raw { unsigned short x, y; };                                                       \
  struct __align__(2) T {                                                                                      \
    unsigned short __x;                                                                                        \
    T() = default;                                                                                             \
    HEDDLE_HALF constexpr T(const T##_raw &raw) : __x(raw.x) {}                                                \
    HEDDLE_HALF_FROM(T, format, float, float, f32, "f")                                                        \
    HEDDLE_HALF_FROM(T, format, double, double, f64, "d")                                                      \
    HEDDLE_HALF_FROM(T, format, int, int, s32, "r")                                                            \
    HEDDLE_HALF_FROM(T, format, unsigned, unsigned, u32, "r")                                                  \
    HEDDLE_HALF_FROM(T, format, long, long long, s64, "l")                                                     \
    HEDDLE_HALF_FROM(T, format, long long, long long, s64, "l")                                                \
    HEDDLE_HALF_FROM(T, format, unsigned long, unsigned long long, u64, "l")                                   \
    HEDDLE_HALF_FROM(T, format, unsigned long long, unsigned long long, u64, "l")                              \
    HEDDLE_HALF explicit T(Other other);                                                                       \
    HEDDLE_HALF operator T##_raw() const { return {__x}; }                                                     \
    HEDDLE_HALF operator float() const {                                                                       \
      float value;                                                                                             \
      HEDDLE_WIDEN(value, format, __x);                                                                        \
      return value;                                                                                            \
    }                                                                                                          \
  };                                                                                                           \
  struct __align__(4) T##2 {                                                                                   \
    T x, y;                                                                                                    \
    T##2() = default;                                                                                          \
    HEDDLE_HALF constexpr T##2(const T &x, const T &y) : x(x), y(y) {}                                         \
    HEDDLE_HALF constexpr T##2(const T##2_raw &raw) : x(T##_raw{raw.x}), y(T##_raw{raw.y}) {}                  \
    HEDDLE_HALF operator T##2_raw() const { return {x.__x, y.__x}; }                                           \
  };                                                                                                           \
  HEDDLE_HALF_MODES(HEDDLE_HALF_NARROWING, T, name, format, float, float, f32, "f")                            \
  HEDDLE_HALF_INTEGER(T, name, format, short, short, s16, "h")                                                 \
  HEDDLE_HALF_INTEGER(T, name, format, ushort, unsigned short, u16, "h")                                       \
  HEDDLE_HALF_INTEGER(T, name, format, int, int, s32, "r")                                                     \
  HEDDLE_HALF_INTEGER(T, name, format, uint, unsigned, u32, "r")                                               \
  HEDDLE_HALF_INTEGER(T, name, format, ll, long long, s64, "l")                                                \
  HEDDLE_HALF_INTEGER(T, name, format, ull, unsigned long long, u64, "l")                                      \
  HEDDLE_HALF signed char __##name##2char_rz(T a) {                                                            \
    int n = __##name##2int_rz(a);                                                                              \
    return n < -128 ? -128 : n > 127 ? 127 : n;                                                                \
  }                                                                                                            \
  HEDDLE_HALF unsigned char __##name##2uchar_rz(T a) { return __##name##2uint_rz(a) > 255 ? 255 : __##name##2uint_rz(a); } \
  HEDDLE_HALF T __float2##name(float value) { return value; }                                                  \
  HEDDLE_HALF T __double2##name(double value) { return value; }                                                \
  HEDDLE_HALF float __##name##2float(T a) { return a; }                                                        \
  HEDDLE_HALF T __ushort_as_##name(unsigned short bits) { return T##_raw{bits}; }                              \
  HEDDLE_HALF T __short_as_##name(short bits) { return __ushort_as_##name(bits); }                             \
  HEDDLE_HALF unsigned short __##name##_as_ushort(T a) { return a.__x; }                                       \
  HEDDLE_HALF short __##name##_as_short(T a) { return a.__x; }                                                 \
  HEDDLE_HALF T##2 make_##name##2(T x, T y) { return {x, y}; }                                                 \
  HEDDLE_HALF T##2 __halves2##name##2(T x, T y) { return {x, y}; }                                             \
  HEDDLE_HALF T##2 __##name##2##name##2(T a) { return {a, a}; }                                                \
  HEDDLE_HALF T##2 __floats2##name##2_rn(float x, float y) { HEDDLE_NARROW_BOTH(T##2, format) }                \
  HEDDLE_HALF T##2 __float2##name##2_rn(float value) { return {value, value}; }                                \
  HEDDLE_HALF T##2 __float22##name##2_rn(float2 a) { return __floats2##name##2_rn(a.x, a.y); }                 \
  HEDDLE_HALF float2 __##name##22float2(T##2 a) { return {a.x, a.y}; }                                         \
  HEDDLE_HALF float __low2float(T##2 a) { return a.x; }                                                        \
  HEDDLE_HALF float __high2float(T##2 a) { return a.y; }                                                       \
  HEDDLE_HALF T __low2##name(T##2 a) { return a.x; }                                                           \
  HEDDLE_HALF T __high2##name(T##2 a) { return a.y; }                                                          \
  HEDDLE_HALF T##2 __low2##name##2(T##2 a) { return {a.x, a.x}; }                                              \
  HEDDLE_HALF T##2 __high2##name##2(T##2 a) { return {a.y, a.y}; }                                             \
  HEDDLE_HALF T##2 __lows2##name##2(T##2 a, T##2 b) { return {a.x, b.x}; }                                     \
  HEDDLE_HALF T##2 __highs2##name##2(T##2 a, T##2 b) { return {a.y, b.y}; }                                    \
  HEDDLE_HALF T##2 __lowhigh2highlow(T##2 a) { return {a.y, a.x}; }

struct __half;
struct __nv_bfloat16;
HEDDLE_HALF_TYPE(__half, __nv_bfloat16, half, f16)
HEDDLE_HALF_TYPE(__nv_bfloat16, __half, bfloat16, bf16)
HEDDLE_HALF __half::__half(__nv_bfloat16 other) : __half(float(other)) {}
HEDDLE_HALF __nv_bfloat16::__nv_bfloat16(__half other) : __nv_bfloat16(float(other)) {}

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
