// CUDA's vector types. Plain C and C++ may include this too.
#pragma once

#ifdef __CUDA__
#define HEDDLE_MAKER HEDDLE_BOTH
#define HEDDLE_MEMBER HEDDLE_BOTH
#else
#define HEDDLE_MAKER static __inline__
#define HEDDLE_MEMBER
#endif

#define HEDDLE_VECTORS(name, T)                                                                                     \
  typedef struct name##1 { T x; } name##1;                                                                          \
  typedef struct __attribute__((aligned(2 * sizeof(T)))) name##2 { T x, y; } name##2;                               \
  typedef struct name##3 { T x, y, z; } name##3;                                                                    \
  typedef struct __attribute__((aligned(sizeof(T) > 4 ? 16 : 4 * sizeof(T)))) name##4 { T x, y, z, w; } name##4;    \
  HEDDLE_MAKER name##1 make_##name##1(T x) { name##1 made = {x}; return made; }                                     \
  HEDDLE_MAKER name##2 make_##name##2(T x, T y) { name##2 made = {x, y}; return made; }                             \
  HEDDLE_MAKER name##3 make_##name##3(T x, T y, T z) { name##3 made = {x, y, z}; return made; }                     \
  HEDDLE_MAKER name##4 make_##name##4(T x, T y, T z, T w) { name##4 made = {x, y, z, w}; return made; }
HEDDLE_VECTORS(char, signed char)
HEDDLE_VECTORS(uchar, unsigned char)
HEDDLE_VECTORS(short, short)
HEDDLE_VECTORS(ushort, unsigned short)
HEDDLE_VECTORS(int, int)
HEDDLE_VECTORS(uint, unsigned)
HEDDLE_VECTORS(long, long)
HEDDLE_VECTORS(ulong, unsigned long)
HEDDLE_VECTORS(longlong, long long)
HEDDLE_VECTORS(ulonglong, unsigned long long)
HEDDLE_VECTORS(float, float)
HEDDLE_VECTORS(double, double)

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  HEDDLE_MEMBER constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  HEDDLE_MEMBER constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  HEDDLE_MEMBER constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
