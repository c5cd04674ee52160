// CUDA's runtime API, with the overloads that C++ adds to it.
#pragma once
#pragma GCC system_header
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"

#ifdef __cplusplus
template <class T> cudaError_t cudaMalloc(T **pointer, size_t bytes) { return cudaMalloc((void **)pointer, bytes); }
template <class T> cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) {
  return cudaMallocPitch((void **)pointer, pitch, width, height);
}
template <class T> cudaError_t cudaMallocManaged(T **pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void **)pointer, bytes, flags);
}
template <class T> cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) { return cudaHostAlloc((void **)pointer, bytes, flags); }
template <class T> cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) { return cudaHostAlloc((void **)pointer, bytes, flags); }
template <class T> cudaError_t cudaHostGetDevicePointer(T **device, void *host, unsigned flags) {
  return cudaHostGetDevicePointer((void **)device, host, flags);
}
template <class T> cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t stream) { return cudaMallocAsync((void **)pointer, bytes, stream); }
template <class T> cudaError_t cudaMallocFromPoolAsync(T **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void **)pointer, bytes, pool, stream);
}
template <class T> cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void **)pointer, bytes, pool, stream);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

// A variable is known by the address of its stand-in on the host.
template <class T>
cudaError_t cudaMemcpyToSymbol(const T &variable, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbolAsync((const void *)&variable, from, bytes, offset, kind, 0);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void *to, const T &variable, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbolAsync(to, (const void *)&variable, bytes, offset, kind, 0);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T &variable, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void *)&variable, from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &variable, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                      cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, (const void *)&variable, bytes, offset, kind, stream);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **pointer, const T &variable) { return cudaGetSymbolAddress(pointer, (const void *)&variable); }
template <class T> cudaError_t cudaGetSymbolSize(size_t *bytes, const T &variable) { return cudaGetSymbolSize(bytes, (const void *)&variable); }

// So is a reference to a texture or a surface.
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &texture, const void *memory, const cudaChannelFormatDesc &channels,
                                   size_t bytes = -1u) {
  return cudaBindTexture(offset, &texture, memory, &channels, bytes);
}
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &texture, const void *memory, size_t bytes = -1u) {
  return cudaBindTexture(offset, texture, memory, texture.channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &texture, const void *memory, const cudaChannelFormatDesc &channels,
                                     size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, &texture, memory, &channels, width, height, pitch);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &texture, const void *memory, size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, texture, memory, texture.channelDesc, width, height, pitch);
}
inline cudaError_t cudaBindTextureToArray(const textureReference &texture, cudaArray_const_t array, const cudaChannelFormatDesc &channels) {
  return cudaBindTextureToArray(&texture, array, &channels);
}
inline cudaError_t cudaBindTextureToArray(const textureReference &texture, cudaArray_const_t array) { return cudaBindTextureToArray(&texture, array, 0); }
inline cudaError_t cudaUnbindTexture(const textureReference &texture) { return cudaUnbindTexture(&texture); }
inline cudaError_t cudaBindSurfaceToArray(const surfaceReference &surface, cudaArray_const_t array, const cudaChannelFormatDesc &channels) {
  return cudaBindSurfaceToArray(&surface, array, &channels);
}
inline cudaError_t cudaBindSurfaceToArray(const surfaceReference &surface, cudaArray_const_t array) { return cudaBindSurfaceToArray(&surface, array, 0); }

// A kernel is known by the address of its function on the host.
template <class F> cudaError_t cudaLaunchKernel(F *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class F> cudaError_t cudaLaunchCooperativeKernel(F *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0) {
  return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...), Arguments &&...arguments) {
  return [&](Parameters... values) {
    void *pointers[] = {(void *)&values..., nullptr};
    return cudaLaunchKernelExC(config, (const void *)kernel, pointers);
  }(static_cast<Arguments &&>(arguments)...);
}
template <class F> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, F *kernel) { return cudaFuncGetAttributes(attributes, (const void *)kernel); }
template <class F> cudaError_t cudaFuncSetAttribute(F *kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
template <class F> cudaError_t cudaFuncSetCacheConfig(F *kernel, cudaFuncCache preference) { return cudaFuncSetCacheConfig((const void *)kernel, preference); }
template <class F> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, F kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}

// The largest block with which a core holds the most threads, and the grid that then fills the GPU.
template <class F, class Shared>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, F kernel, Shared shared_of_block, int limit = 0) {
  cudaFuncAttributes attributes;
  int cores, most = 0;
  if (!grid || !block) return cudaErrorInvalidValue;
  if (cudaError_t error = cudaFuncGetAttributes(&attributes, (const void *)kernel)) return error;
  cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, 0);
  if (limit == 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
  *grid = *block = 0;
  for (int threads = limit, blocks; threads > 0; threads = (threads - 1) / 32 * 32) {
    if (cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_of_block(threads))) return error;
    if (blocks * threads > most) most = blocks * threads, *grid = blocks * cores, *block = threads;
  }
  return cudaSuccess;
}
template <class F> cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, F kernel, size_t shared = 0, int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, [=](int) { return shared; }, limit);
}

// The forms of CUDA 11, and of CUDA 13.
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, cudaGraphNode_t *, char *, size_t) {
  return cudaGraphInstantiateWithFlags(executable, graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphNode_t *node, cudaGraphExecUpdateResult *result) {
  cudaGraphExecUpdateResultInfo info = {};
  cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
  if (node) *node = info.errorNode;
  if (result) *result = info.result;
  return error;
}
inline cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, cudaMemLocation to, unsigned, cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(pointer, bytes, to.id, stream);
}
inline cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation place) {
  return cudaMemAdvise(pointer, bytes, advice, place.id);
}
#endif
