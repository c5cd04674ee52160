// The types of the runtime's calls that Heddle does not support, so that a program which mentions them builds.
#pragma once

typedef struct { char reserved[64]; } cudaIpcMemHandle_t, cudaIpcEventHandle_t;
typedef struct cudaMipmappedArray *cudaMipmappedArray_t;

enum cudaDeviceP2PAttr { cudaDevP2PAttrPerformanceRank = 1, cudaDevP2PAttrAccessSupported, cudaDevP2PAttrNativeAtomicSupported };
