// Gives the maths library CUDA's names, for clang without a CUDA toolkit.
#pragma once
#pragma clang system_header

// On doubles these are long. So clang leaves them as calls unless it can work them out, and Heddle decides whether to inline them.
#define HEDDLE_CALLED(name, parameters, is_constant, ...)                                                    \
  static __inline__ __attribute__((device, noinline, nodebug, const)) double heddle_call_##name parameters { \
    return heddle_maths::name(__VA_ARGS__);                                                                  \
  }                                                                                                          \
  HEDDLE_DEVICE double heddle_##name parameters { return is_constant ? heddle_maths::name(__VA_ARGS__) : heddle_call_##name(__VA_ARGS__); }
#define HEDDLE_1(name)                                          \
  HEDDLE_CALLED(name, (double x), __builtin_constant_p(x), x)   \
  HEDDLE_UNARY(name, heddle_maths::name, heddle_##name)
#define HEDDLE_2(name)                                                                               \
  HEDDLE_CALLED(name, (double x, double y), __builtin_constant_p(x) && __builtin_constant_p(y), x, y) \
  HEDDLE_DYADIC(name, heddle_maths::name, heddle_##name)
HEDDLE_1(exp) HEDDLE_1(exp2) HEDDLE_1(exp10) HEDDLE_1(expm1)
HEDDLE_1(log) HEDDLE_1(log2) HEDDLE_1(log10) HEDDLE_1(log1p) HEDDLE_1(logb)
HEDDLE_1(sin) HEDDLE_1(cos) HEDDLE_1(tan) HEDDLE_1(sinpi) HEDDLE_1(cospi)
HEDDLE_1(asin) HEDDLE_1(acos) HEDDLE_1(atan) HEDDLE_2(atan2)
HEDDLE_1(sinh) HEDDLE_1(cosh) HEDDLE_1(tanh) HEDDLE_1(asinh) HEDDLE_1(acosh) HEDDLE_1(atanh)
HEDDLE_1(erf) HEDDLE_1(erfc) HEDDLE_1(erfcx) HEDDLE_1(erfinv) HEDDLE_1(erfcinv)
HEDDLE_1(normcdf) HEDDLE_1(normcdfinv) HEDDLE_1(tgamma) HEDDLE_1(lgamma)
HEDDLE_1(cbrt) HEDDLE_1(rcbrt) HEDDLE_2(hypot) HEDDLE_2(rhypot) HEDDLE_2(pow)
HEDDLE_2(fmod) HEDDLE_2(remainder) HEDDLE_2(fdim) HEDDLE_2(nextafter)
HEDDLE_DEVICE float pow(float x, int y) { return powf(x, y); }

#define HEDDLE_OTHER(name, Result, parameters, function, ...)                                     \
  HEDDLE_OVERLOADS(name, Result, parameters, heddle_maths::function, heddle_maths::function, __VA_ARGS__) \
  HEDDLE_IN_STD(name)
#define HEDDLE_INT(T) int
#define HEDDLE_VOID(T) void
#define HEDDLE_X_COUNT(T) T x, int count
#define HEDDLE_X_LONG_COUNT(T) T x, long count
#define HEDDLE_X_EXPONENT(T) T x, int *exponent
#define HEDDLE_X_WHOLE(T) T x, T *whole
#define HEDDLE_X_SINE_COSINE(T) T x, T *sine, T *cosine
#define HEDDLE_X_Y_QUOTIENT(T) T x, T y, int *quotient
#define HEDDLE_X_Y_Z(T) T x, T y, T z
#define HEDDLE_X_Y_Z_W(T) T x, T y, T z, T w
HEDDLE_OTHER(ilogb, HEDDLE_INT, HEDDLE_X, ilogb, x)
template <class X> HEDDLE_PROMOTED(X) ldexp(X x, int count) { return heddle_maths::ldexp<double>(x, count); }
HEDDLE_OTHER(ldexp, HEDDLE_SAME, HEDDLE_X_COUNT, ldexp, x, count)
HEDDLE_OTHER(scalbn, HEDDLE_SAME, HEDDLE_X_COUNT, ldexp, x, count)
HEDDLE_OTHER(scalbln, HEDDLE_SAME, HEDDLE_X_LONG_COUNT, ldexp, x, count)
HEDDLE_OTHER(frexp, HEDDLE_SAME, HEDDLE_X_EXPONENT, frexp, x, exponent)
HEDDLE_OTHER(modf, HEDDLE_SAME, HEDDLE_X_WHOLE, modf, x, whole)
HEDDLE_OTHER(remquo, HEDDLE_SAME, HEDDLE_X_Y_QUOTIENT, remquo, x, y, quotient)
HEDDLE_OTHER(sincos, HEDDLE_VOID, HEDDLE_X_SINE_COSINE, sincos, x, sine, cosine)
HEDDLE_OTHER(sincospi, HEDDLE_VOID, HEDDLE_X_SINE_COSINE, sincospi, x, sine, cosine)
HEDDLE_OTHER(norm3d, HEDDLE_SAME, HEDDLE_X_Y_Z, length<false>, x, y, z)
HEDDLE_OTHER(rnorm3d, HEDDLE_SAME, HEDDLE_X_Y_Z, length<true>, x, y, z)
HEDDLE_OTHER(norm4d, HEDDLE_SAME, HEDDLE_X_Y_Z_W, length<false>, x, y, z, w)
HEDDLE_OTHER(rnorm4d, HEDDLE_SAME, HEDDLE_X_Y_Z_W, length<true>, x, y, z, w)

// The length of a vector of any size.
#define HEDDLE_NORMS(T, f)                                                                      \
  HEDDLE_DEVICE T norm##f(int count, const T *parts) { return heddle_maths::length_of<false>(count, parts); } \
  HEDDLE_DEVICE T rnorm##f(int count, const T *parts) { return heddle_maths::length_of<true>(count, parts); }
HEDDLE_NORMS(float, f)
HEDDLE_NORMS(double, )
