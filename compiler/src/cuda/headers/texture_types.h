// The types that describe textures and surfaces. Plain C and C++ may include this too.
#pragma once

#include <stddef.h>

#include "heddle-vectors.h"

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
typedef struct cudaArray *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;

enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat, cudaChannelFormatKindNone };
enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeMipmappedArray, cudaResourceTypeLinear, cudaResourceTypePitch2D };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum { cudaArrayDefault, cudaArrayLayered, cudaArraySurfaceLoadStore, cudaArrayCubemap = 4, cudaArrayTextureGather = 8 };
enum {
  cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D, cudaTextureTypeCubemap = 0xc,
  cudaTextureType1DLayered = 0xf1, cudaTextureType2DLayered, cudaTextureTypeCubemapLayered = 0xfc,
  cudaSurfaceType1D = 1, cudaSurfaceType2D, cudaSurfaceType3D, cudaSurfaceTypeCubemap = 0xc,
  cudaSurfaceType1DLayered = 0xf1, cudaSurfaceType2DLayered, cudaSurfaceTypeCubemapLayered = 0xfc
};

// The bits of each channel.
struct cudaChannelFormatDesc { int x, y, z, w; enum cudaChannelFormatKind f; };

struct cudaResourceDesc {
  enum cudaResourceType resType;
  union {
    struct { cudaArray_t array; } array;
    struct { struct cudaMipmappedArray *mipmap; } mipmap;
    struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
    struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
  } res;
};

struct cudaTextureDesc {
  enum cudaTextureAddressMode addressMode[3];
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  enum cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization, seamlessCubemap;
};

// The host's side of a reference, as before CUDA 12.
struct textureReference {
  int normalized;
  enum cudaTextureFilterMode filterMode;
  enum cudaTextureAddressMode addressMode[3];
  struct cudaChannelFormatDesc channelDesc;
  int sRGB;
  enum cudaTextureReadMode heddleReadMode;
};
struct surfaceReference { struct cudaChannelFormatDesc channelDesc; };

HEDDLE_MAKER struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind) {
  struct cudaChannelFormatDesc made = {x, y, z, w, kind};
  return made;
}

#ifdef __cplusplus
extern "C++" {
// A texel's channels: their type, how many there are, and the floats that they are read as.
template <class T> struct heddle_texel { typedef T Channel; typedef float Scaled; enum { count = 1 }; };
#define HEDDLE_TEXEL(name, channels) \
  template <> struct heddle_texel<name##channels> { typedef decltype(name##channels::x) Channel; typedef float##channels Scaled; enum { count = channels }; };
#define HEDDLE_TEXELS(name) HEDDLE_TEXEL(name, 1) HEDDLE_TEXEL(name, 2) HEDDLE_TEXEL(name, 4)
HEDDLE_TEXELS(char) HEDDLE_TEXELS(uchar) HEDDLE_TEXELS(short) HEDDLE_TEXELS(ushort) HEDDLE_TEXELS(int) HEDDLE_TEXELS(uint) HEDDLE_TEXELS(float)

template <class T> constexpr cudaChannelFormatDesc heddle_channels(T *, int) { return {0, 0, 0, 0, cudaChannelFormatKindNone}; }
#define HEDDLE_CHANNELS(T, kind)                                                                                       \
  constexpr cudaChannelFormatDesc heddle_channels(T *, int count) {                                                    \
    return {8 * sizeof(T), 8 * (int)sizeof(T) * (count > 1), 8 * (int)sizeof(T) * (count > 2), 8 * (int)sizeof(T) * (count > 2), cudaChannelFormatKind##kind}; \
  }
HEDDLE_CHANNELS(char, Signed) HEDDLE_CHANNELS(signed char, Signed) HEDDLE_CHANNELS(short, Signed) HEDDLE_CHANNELS(int, Signed)
HEDDLE_CHANNELS(unsigned char, Unsigned) HEDDLE_CHANNELS(unsigned short, Unsigned) HEDDLE_CHANNELS(unsigned, Unsigned) HEDDLE_CHANNELS(float, Float)

template <class T> constexpr cudaChannelFormatDesc cudaCreateChannelDesc() {
  return heddle_channels((typename heddle_texel<T>::Channel *)0, heddle_texel<T>::count);
}
constexpr cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
constexpr cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
constexpr cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
constexpr cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }

#ifdef __CUDA__
#define HEDDLE_REFERENCE(kind) __attribute__((device_builtin_##kind##_type))
#else
#define HEDDLE_REFERENCE(kind)
#endif

template <class T, int type = cudaTextureType1D, cudaTextureReadMode mode = cudaReadModeElementType>
struct HEDDLE_REFERENCE(texture) texture : textureReference {
  constexpr texture(int normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint, cudaTextureAddressMode address = cudaAddressModeClamp,
                    cudaChannelFormatDesc channels = cudaCreateChannelDesc<T>())
      : textureReference{normalized, filter, {address, address, address}, channels, 0, mode} {}
};
template <class T, int type = cudaSurfaceType1D> struct HEDDLE_REFERENCE(surface) surface : surfaceReference {};
}
#endif
