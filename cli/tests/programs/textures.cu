// Arrays, textures and surfaces, through the runtime and the driver.
#include <cuda.h>

#include "check.h"

enum { WIDTH = 5, HEIGHT = 3, ROW = WIDTH * sizeof(float) };
const cudaMemcpyKind ANY = cudaMemcpyDefault;
const cudaChannelFormatDesc FLOATS = cudaCreateChannelDesc<float>();
float picture[HEIGHT][WIDTH], back[HEIGHT][WIDTH];
__managed__ float seen[4];

texture<float, 2> plane;
texture<uchar2, 1, cudaReadModeNormalizedFloat> bytes;
surface<void, 2> canvas;

template <class Read> __global__ void look(Read read) { seen[0] = read(); }
#define SEES(expression, wanted)                                  \
  do {                                                            \
    look<<<1, 1>>>([=] __device__() -> float { return expression; }); \
    OK(cudaDeviceSynchronize());                                  \
    GIVES(seen[0] * 256, (wanted) * 256);                         \
  } while (0)

cudaTextureObject_t sampled(cudaArray_t array, cudaTextureAddressMode mode, cudaTextureFilterMode filter, int is_normalised) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureDesc sampling = {{mode, mode, mode}, filter};
  sampling.normalizedCoords = is_normalised, sampling.borderColor[0] = -1;
  cudaTextureObject_t made;
  OK(cudaCreateTextureObject(&made, &resource, &sampling, 0));
  return made;
}

void copies(cudaArray_t array) {
  cudaArray_t other;
  cudaExtent extent;
  cudaChannelFormatDesc channels;
  OK(cudaMallocArray(&other, &FLOATS, WIDTH, HEIGHT));
  OK(cudaArrayGetInfo(0, &extent, 0, other));
  OK(cudaGetChannelDesc(&channels, other));
  HOLDS(extent.height == HEIGHT && extent.depth == 0 && channels.x == 32);
  OK(cudaMemcpyToArray(other, 8, 0, picture, 2 * ROW, ANY));
  OK(cudaMemcpy2DArrayToArray(other, 16, 2, array, 4, 1, 4, 1));
  OK(cudaMemcpy2DFromArray(back, ROW, other, 0, 0, ROW, HEIGHT, ANY));
  HOLDS(back[0][3] == 1 && back[2][1] == 14 && back[2][4] == 11);
  OK(cudaMemcpyFromArray(back, array, 16, 1, 8, ANY));
  HOLDS(back[0][0] == 14 && back[0][1] == 20);

  INVALID(cudaMallocArray(0, &FLOATS, 1));
  INVALID(cudaMalloc3DArray(&other, &FLOATS, {4, 5, 6}, cudaArrayCubemap));
  INVALID(cudaMemcpyToArray(array, 0, 1, picture, sizeof picture, ANY));
  INVALID(cudaMemcpyToArrayAsync(array, ROW, 0, picture, 4, ANY));
  INVALID(cudaMemcpyFromArray(back, array, 0, HEIGHT, 4, ANY));
  INVALID(cudaMemcpyFromArrayAsync(back, 0, 0, 0, 4, ANY));
  INVALID(cudaMemcpy2DToArray(array, 4, 0, picture, ROW, ROW, 1, ANY));
  INVALID(cudaMemcpy2DToArrayAsync(array, 0, 1, picture, ROW, ROW, HEIGHT, ANY));
  INVALID(cudaMemcpy2DFromArray(back, ROW, array, 4, 0, ROW, 1, ANY));
  INVALID(cudaMemcpy2DFromArrayAsync(back, ROW, 0, 0, 0, ROW, 1, ANY));
  OK(cudaFreeArray(other));
  INVALID(cudaMemcpy2DArrayToArray(array, 0, 0, other, 0, 0, 4, 1));
  INVALID(cudaFreeArray(other));
  INVALID(cudaArrayGetInfo(0, &extent, 0, other));
  INVALID(cudaGetChannelDesc(&channels, other));
}

void objects(cudaArray_t array) {
  auto clamped = sampled(array, cudaAddressModeClamp, cudaFilterModeLinear, 0);
  auto wrapped = sampled(array, cudaAddressModeWrap, cudaFilterModePoint, 1);
  auto bordered = sampled(array, cudaAddressModeBorder, cudaFilterModePoint, 0);
  SEES(tex2D<float>(clamped, 1.75f, 1), 6.25);
  SEES(tex2D<float>(clamped, 9, -3), 4);
  SEES(tex2D<float>(wrapped, -0.1f, 1.5f), 14);
  SEES(tex2D<float>(bordered, 5, 0), -1);
  SEES(tex2Dgather<float4>(clamped, 2, 1).x + 100 * tex2Dgather<float4>(clamped, 2, 1).z, 211);
  OK(cudaDestroyTextureObject(wrapped));
  INVALID(cudaDestroyTextureObject(wrapped));
  INVALID(cudaCreateTextureObject(&wrapped, 0, 0, 0));
}

void layers(unsigned flags) {
  float faces[6][2][2];
  for (int index = 0; index < 24; index++) (&faces[0][0][0])[index] = index;
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(faces, 8, 2, 2), copy.extent = {2, 2, 6}, copy.kind = ANY;
  OK(cudaMalloc3DArray(&copy.dstArray, &FLOATS, copy.extent, flags));
  OK(cudaMemcpy3D(&copy));
  auto texture = sampled(copy.dstArray, cudaAddressModeClamp, cudaFilterModeLinear, 0);
  if (flags == cudaArrayLayered) SEES(tex2DLayered<float>(texture, 1, 0.5f, 4), 16.5);
  if (flags == cudaArrayCubemap) SEES(texCubemap<float>(texture, 1, -2, -1), 15);
  if (flags == 0) SEES(tex3D<float>(texture, 0.5f, 1.5f, 2), 8);
}

void references(cudaArray_t array) {
  plane.filterMode = cudaFilterModeLinear;
  OK(cudaBindTextureToArray(plane, array));
  SEES(tex2D(plane, 3, 2.5f), 22.5);
  unsigned char *memory, given[] = {0, 0, 255, 51};
  OK(cudaMalloc(&memory, 4));
  OK(cudaMemcpy(memory, given, 4, ANY));
  OK(cudaBindTexture(0, bytes, memory, 4));
  SEES(tex1Dfetch(bytes, 1).x + 5 * tex1Dfetch(bytes, 1).y + tex1Dfetch(bytes, 2).x, 2);
  OK(cudaUnbindTexture(bytes));
  INVALID(cudaBindTexture(0, &bytes, memory, 0));
  INVALID(cudaBindTexture2D(0, &plane, memory, &FLOATS, 1, 1, 0));
  BAD_HANDLE(cudaBindTextureToArray(&plane, 0, &FLOATS));
  GIVES(cudaUnbindTexture((textureReference *)0), cudaErrorInvalidTexture);
}

void surfaces(cudaArray_t array) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaSurfaceObject_t surface;
  OK(cudaCreateSurfaceObject(&surface, &resource));
  OK(cudaBindSurfaceToArray(canvas, array));
  SEES((surf2Dwrite(50.f, surface, 16, 1), surf2Dwrite(60.f, surface, ROW, 0, cudaBoundaryModeZero), 0), 0);
  SEES(surf2Dread<float>(canvas, 400, 1, cudaBoundaryModeClamp) + surf2Dread<float>(surface, -4, 0, cudaBoundaryModeZero), 50);
  SEES(tex2D(plane, 4.5f, 1.5f), 50);
  INVALID(cudaCreateSurfaceObject(&surface, 0));
  INVALID(cudaDestroySurfaceObject(surface + 4));
  BAD_HANDLE(cudaBindSurfaceToArray(&canvas, 0, &FLOATS));
  look<<<1, 1>>>([=] __device__() { return surf2Dread<float>(surface, 0, HEIGHT); });
  HOLDS(cudaDeviceSynchronize() != cudaSuccess);
}

void driver() {
  CUDA_ARRAY_DESCRIPTOR shape = {WIDTH, HEIGHT, CU_AD_FORMAT_FLOAT, 1};
  CUDA_MEMCPY2D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = picture, copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.WidthInBytes = ROW, copy.Height = HEIGHT;
  // The runtime has initialised the driver.
  OK(cuArrayCreate(&copy.dstArray, &shape));
  OK(cuMemcpy2D(&copy));
  CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = copy.dstArray;
  CUDA_TEXTURE_DESC sampling = {};
  CUtexObject texture;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, 0));
  SEES(tex2D<float>(texture, 3, 2), 23);
  OK(cuTexObjectDestroy(texture));

  copy.dstY = 1;
  INVALID(cuMemcpy2D(&copy));
  INVALID(cuMemcpy2DUnaligned(&copy));
  INVALID(cuMemcpy2DAsync(&copy, 0));
  OK(cuArrayDestroy(copy.dstArray));
  INVALID(cuArrayDestroy(copy.dstArray));
  shape.NumChannels = 3;
  INVALID(cuArrayCreate(&copy.dstArray, &shape));
  INVALID(cuArray3DCreate(&copy.dstArray, 0));
  INVALID(cuTexObjectCreate(&texture, &resource, 0, 0));
  INVALID(cuTexObjectDestroy(texture));
  INVALID(cuSurfObjectCreate(&texture, 0));
  INVALID(cuSurfObjectDestroy(texture));
}

int main() {
  for (int index = 0; index < HEIGHT * WIDTH; index++) picture[index / WIDTH][index % WIDTH] = index / WIDTH * 10 + index % WIDTH;
  cudaArray_t array;
  OK(cudaMallocArray(&array, &FLOATS, WIDTH, HEIGHT, cudaArraySurfaceLoadStore));
  OK(cudaMemcpy2DToArray(array, 0, 0, picture, ROW, ROW, HEIGHT, ANY));
  copies(array), objects(array), references(array), driver();
  layers(0), layers(cudaArrayLayered), layers(cudaArrayCubemap);
  surfaces(array);
  puts("passed");
}
