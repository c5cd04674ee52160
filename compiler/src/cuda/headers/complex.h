// cuComplex.h, for NVRTC and clang without a CUDA toolkit.
#pragma once

#define HEDDLE_COMPLEX_FUNCTION static __host__ __device__ __forceinline__

// The quotient's terms are scaled by the divisor's size, so that its square cannot overflow.
#define HEDDLE_COMPLEX(C, T, f)                                                                            \
  typedef T##2 C;                                                                                          \
  HEDDLE_COMPLEX_FUNCTION C make_##C(T real, T imaginary) { return {real, imaginary}; }                    \
  HEDDLE_COMPLEX_FUNCTION T cuCreal##f(C z) { return z.x; }                                                \
  HEDDLE_COMPLEX_FUNCTION T cuCimag##f(C z) { return z.y; }                                                \
  HEDDLE_COMPLEX_FUNCTION C cuConj##f(C z) { return {z.x, -z.y}; }                                         \
  HEDDLE_COMPLEX_FUNCTION C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                         \
  HEDDLE_COMPLEX_FUNCTION C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                         \
  HEDDLE_COMPLEX_FUNCTION C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  HEDDLE_COMPLEX_FUNCTION C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }             \
  HEDDLE_COMPLEX_FUNCTION T cuCabs##f(C z) { return hypot##f(z.x, z.y); }                                  \
  HEDDLE_COMPLEX_FUNCTION C cuCdiv##f(C a, C b) {                                                          \
    T size = fabs##f(b.x) + fabs##f(b.y);                                                                  \
    C unit = {b.x / size, b.y / size}, top = cuCmul##f({a.x / size, a.y / size}, cuConj##f(unit));         \
    T square = unit.x * unit.x + unit.y * unit.y;                                                          \
    return {top.x / square, top.y / square};                                                               \
  }
HEDDLE_COMPLEX(cuFloatComplex, float, f)
HEDDLE_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
HEDDLE_COMPLEX_FUNCTION cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
HEDDLE_COMPLEX_FUNCTION cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
HEDDLE_COMPLEX_FUNCTION cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return {(float)z.x, (float)z.y}; }
