// Reading textures, and reading and writing surfaces, for clang without a CUDA toolkit.
#pragma once
#pragma clang system_header

#include "heddle-texture-types.h"

// An object or a reference, as the handle that an instruction takes.
template <class Reference> HEDDLE_DEVICE cudaTextureObject_t heddle_handle(Reference reference) {
  cudaTextureObject_t handle;
  asm("mov.b64 %0, %1;" : "=l"(handle) : "l"(reference));
  return handle;
}

// Makes a texel from the four words that an instruction gives.
template <class T> HEDDLE_DEVICE T heddle_from_channels(const unsigned (&words)[4]) {
  typedef typename heddle_texel<T>::Channel Channel;
  Channel channels[4];
  for (int index = 0; index < 4; index++) __builtin_memcpy(&channels[index], &words[index], sizeof(Channel));
  T texel;
  __builtin_memcpy(&texel, channels, sizeof texel);
  return texel;
}

template <class T, cudaTextureReadMode mode> struct heddle_read { typedef T type; };
template <class T> struct heddle_read<T, cudaReadModeNormalizedFloat> { typedef typename heddle_texel<T>::Scaled type; };

#define HEDDLE_LIST(...) __VA_ARGS__
#define HEDDLE_FETCH(instruction, ...)                                                                           \
  unsigned words[4];                                                                                             \
  asm(instruction : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "l"(texture), __VA_ARGS__); \
  return heddle_from_channels<T>(words);

#define HEDDLE_READ typename heddle_read<T, mode>::type
#define HEDDLE_TEXTURE(name, kind, place, parameters, arguments, ...)                                            \
  template <class T> HEDDLE_DEVICE T name(cudaTextureObject_t texture, HEDDLE_LIST parameters) {                 \
    HEDDLE_FETCH("tex." kind " {%0, %1, %2, %3}, [%4, " place "];", __VA_ARGS__)                                 \
  }                                                                                                              \
  template <class T> HEDDLE_DEVICE void name(T *result, cudaTextureObject_t texture, HEDDLE_LIST parameters) {   \
    *result = name<T>(texture, HEDDLE_LIST arguments);                                                           \
  }                                                                                                              \
  template <class T, int type, cudaTextureReadMode mode>                                                         \
  HEDDLE_DEVICE HEDDLE_READ name(texture<T, type, mode> reference, HEDDLE_LIST parameters) {                     \
    return name<HEDDLE_READ>(heddle_handle(reference), HEDDLE_LIST arguments);                                   \
  }

// A texture has one level of detail, so the forms that choose a level ignore their last arguments.
#define HEDDLE_LEVELLED(name, plain, parameters, arguments, ...)                                                 \
  template <class T> HEDDLE_DEVICE T name(cudaTextureObject_t texture, HEDDLE_LIST parameters, __VA_ARGS__) {    \
    return plain<T>(texture, HEDDLE_LIST arguments);                                                             \
  }
#define HEDDLE_SAMPLED(name, geometry, Gradient, place, parameters, arguments, ...)                              \
  HEDDLE_TEXTURE(name, geometry ".v4.u32.f32", place, parameters, arguments, __VA_ARGS__)                        \
  HEDDLE_LEVELLED(name##Lod, name, parameters, arguments, float)                                                 \
  HEDDLE_LEVELLED(name##Grad, name, parameters, arguments, Gradient, Gradient)

HEDDLE_TEXTURE(tex1Dfetch, "1d.v4.u32.s32", "{%5}", (int x), (x), "r"(x))
HEDDLE_SAMPLED(tex1D, "1d", float, "{%5}", (float x), (x), "f"(x))
HEDDLE_SAMPLED(tex2D, "2d", float2, "{%5, %6}", (float x, float y), (x, y), "f"(x), "f"(y))
HEDDLE_SAMPLED(tex3D, "3d", float4, "{%5, %6, %7, %7}", (float x, float y, float z), (x, y, z), "f"(x), "f"(y), "f"(z))
HEDDLE_SAMPLED(tex1DLayered, "a1d", float, "{%6, %5}", (float x, int layer), (x, layer), "f"(x), "r"(layer))
HEDDLE_SAMPLED(tex2DLayered, "a2d", float2, "{%7, %5, %6, %6}", (float x, float y, int layer), (x, y, layer), "f"(x), "f"(y), "r"(layer))
HEDDLE_SAMPLED(texCubemap, "cube", float4, "{%5, %6, %7, %7}", (float x, float y, float z), (x, y, z), "f"(x), "f"(y), "f"(z))
HEDDLE_SAMPLED(texCubemapLayered, "acube", float4, "{%8, %5, %6, %7}", (float x, float y, float z, int layer), (x, y, z, layer), "f"(x), "f"(y), "f"(z), "r"(layer))

#define HEDDLE_GATHER(channel) { HEDDLE_FETCH("tld4." channel ".2d.v4.u32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];", "f"(x), "f"(y)) }
template <class T> HEDDLE_DEVICE T tex2Dgather(cudaTextureObject_t texture, float x, float y, int channel = 0) {
  if (channel == 0) HEDDLE_GATHER("r")
  if (channel == 1) HEDDLE_GATHER("g")
  if (channel == 2) HEDDLE_GATHER("b")
  HEDDLE_GATHER("a")
}
template <class T> HEDDLE_DEVICE void tex2Dgather(T *result, cudaTextureObject_t texture, float x, float y, int channel = 0) {
  *result = tex2Dgather<T>(texture, x, y, channel);
}

// Surfaces move bytes, whatever their type. Every instruction is given four words and three coordinates.
#define HEDDLE_SURFACE_ACCESS(ACCESS, geometry, place)                                                           \
  if (beyond == cudaBoundaryModeZero) { HEDDLE_SURFACE_SIZES(ACCESS, geometry, place, ".zero") }                 \
  else if (beyond == cudaBoundaryModeClamp) { HEDDLE_SURFACE_SIZES(ACCESS, geometry, place, ".clamp") }          \
  else { HEDDLE_SURFACE_SIZES(ACCESS, geometry, place, ".trap") }
#define HEDDLE_SURFACE_SIZES(ACCESS, geometry, place, beyond)                                                    \
  static_assert(sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0, "a surface's element has 1, 2, 4, 8 or 16 bytes"); \
  if (sizeof(T) == 1) ACCESS(geometry ".b8" beyond, "{%0}", place);                                              \
  if (sizeof(T) == 2) ACCESS(geometry ".b16" beyond, "{%0}", place);                                             \
  if (sizeof(T) == 4) ACCESS(geometry ".b32" beyond, "{%0}", place);                                             \
  if (sizeof(T) == 8) ACCESS(geometry ".v2.b32" beyond, "{%0, %1}", place);                                      \
  if (sizeof(T) == 16) ACCESS(geometry ".v4.b32" beyond, "{%0, %1, %2, %3}", place);
#define HEDDLE_SURFACE_WORDS(size) size(words[0]), size(words[1]), size(words[2]), size(words[3])
#define HEDDLE_SURFACE_PLACE "l"(surface), "r"(at.x), "r"(at.y), "r"(at.z)
#define HEDDLE_SULD(kind, data, place) asm volatile("suld.b." kind " " data ", [%4, " place "];" : HEDDLE_SURFACE_WORDS("=r") : HEDDLE_SURFACE_PLACE : "memory")
#define HEDDLE_SUST(kind, data, place) asm volatile("sust.b." kind " [%4, " place "], " data ";" : : HEDDLE_SURFACE_WORDS("r"), HEDDLE_SURFACE_PLACE : "memory")

#define HEDDLE_BEYOND cudaSurfaceBoundaryMode beyond = cudaBoundaryModeTrap
#define HEDDLE_SURFACE(name, geometry, place, parameters, arguments, ...)                                        \
  template <class T> HEDDLE_DEVICE T name##read(cudaSurfaceObject_t surface, HEDDLE_LIST parameters, HEDDLE_BEYOND) { \
    unsigned words[4];                                                                                           \
    int3 at = {__VA_ARGS__};                                                                                     \
    HEDDLE_SURFACE_ACCESS(HEDDLE_SULD, geometry, place)                                                          \
    T value;                                                                                                     \
    __builtin_memcpy(&value, words, sizeof value);                                                               \
    return value;                                                                                                \
  }                                                                                                              \
  template <class T> HEDDLE_DEVICE void name##write(T value, cudaSurfaceObject_t surface, HEDDLE_LIST parameters, HEDDLE_BEYOND) { \
    unsigned words[4] = {};                                                                                      \
    int3 at = {__VA_ARGS__};                                                                                     \
    __builtin_memcpy(words, &value, sizeof value);                                                               \
    HEDDLE_SURFACE_ACCESS(HEDDLE_SUST, geometry, place)                                                          \
  }                                                                                                              \
  template <class T> HEDDLE_DEVICE void name##read(T *result, cudaSurfaceObject_t surface, HEDDLE_LIST parameters, HEDDLE_BEYOND) { \
    *result = name##read<T>(surface, HEDDLE_LIST arguments, beyond);                                             \
  }                                                                                                              \
  template <class T, int type> HEDDLE_DEVICE T name##read(surface<void, type> reference, HEDDLE_LIST parameters, HEDDLE_BEYOND) { \
    return name##read<T>(heddle_handle(reference), HEDDLE_LIST arguments, beyond);                               \
  }                                                                                                              \
  template <class T, int type> HEDDLE_DEVICE void name##read(T *result, surface<void, type> reference, HEDDLE_LIST parameters, HEDDLE_BEYOND) { \
    *result = name##read<T>(reference, HEDDLE_LIST arguments, beyond);                                           \
  }                                                                                                              \
  template <class T, int type> HEDDLE_DEVICE void name##write(T value, surface<void, type> reference, HEDDLE_LIST parameters, HEDDLE_BEYOND) { \
    name##write(value, heddle_handle(reference), HEDDLE_LIST arguments, beyond);                                 \
  }

HEDDLE_SURFACE(surf1D, "1d", "{%5}", (int x), (x), x)
HEDDLE_SURFACE(surf2D, "2d", "{%5, %6}", (int x, int y), (x, y), x, y)
HEDDLE_SURFACE(surf3D, "3d", "{%5, %6, %7, %7}", (int x, int y, int z), (x, y, z), x, y, z)
HEDDLE_SURFACE(surf1DLayered, "a1d", "{%6, %5}", (int x, int layer), (x, layer), x, layer)
HEDDLE_SURFACE(surf2DLayered, "a2d", "{%7, %5, %6, %6}", (int x, int y, int layer), (x, y, layer), x, y, layer)
HEDDLE_SURFACE(surfCubemap, "a2d", "{%7, %5, %6, %6}", (int x, int y, int face), (x, y, face), x, y, face)
HEDDLE_SURFACE(surfCubemapLayered, "a2d", "{%7, %5, %6, %6}", (int x, int y, int face), (x, y, face), x, y, face)
