// CUDA's runtime API, as Heddle implements it.
#pragma once
#pragma GCC system_header

// Programs test these to learn which headers they have.
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#define __HOST_DEFINES_H__
#define CUDART_VERSION 12090
#define CUDARTAPI
#define CUDART_CB

#ifndef __CUDA__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#endif

#include "heddle-runtime-types.h"
#include "heddle-runtime-refused.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "heddle-runtime-calls.h"

const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);

// Clang turns `<<< >>>` into calls of these. The second is named only in the pass for the device.
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared HEDDLE_DEFAULT(0), void *stream HEDDLE_DEFAULT(0));
cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared HEDDLE_DEFAULT(0), cudaStream_t stream HEDDLE_DEFAULT(0));

#ifdef __cplusplus
}
#endif
