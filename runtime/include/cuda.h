// CUDA's driver API, as Heddle implements it.
#pragma once
#pragma GCC system_header
#define __cuda_cuda_h__
#define CUDA_VERSION 12090
#define CUDAAPI
#define CUDA_CB

#include <stdlib.h>

#include "heddle-driver-types.h"
#include "heddle-driver-refused.h"

#ifdef __cplusplus
extern "C" {
#endif
#include "heddle-driver-calls.h"
#ifdef __cplusplus
}

// The form of CUDA 13.
inline CUresult cuCtxCreate(CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device) {
  return cuCtxCreate_v4(context, parameters, flags, device);
}
#endif

#define cuGetProcAddress cuGetProcAddress_v2
