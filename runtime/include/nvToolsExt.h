// NVTX marks parts of a program for a profiler. With no profiler attached, as here, its calls do nothing.
#pragma once

typedef unsigned long long nvtxRangeId_t;

// What NVTX gives when nothing keeps count of the ranges.
#define NVTX_NO_PUSH_POP_TRACKING (-2)

static __inline__ void nvtxMarkA(const char *name) {}
static __inline__ int nvtxRangePushA(const char *name) { return NVTX_NO_PUSH_POP_TRACKING; }
static __inline__ int nvtxRangePop(void) { return NVTX_NO_PUSH_POP_TRACKING; }
static __inline__ nvtxRangeId_t nvtxRangeStartA(const char *name) { return 0; }
static __inline__ void nvtxRangeEnd(nvtxRangeId_t range) {}

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
