// Devices, launches, errors, streams and events.
#include <cooperative_groups.h>

#include <thread>
#include <vector>

#include "check.h"

__global__ void add(int *to, int amount) { atomicAdd(to, amount); }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void last_shared(int *out, int words) {
  extern __shared__ int shared[];
  shared[words - 1] = 7;
  *out = shared[words - 1];
}
__global__ void rotate(int *ring) {
  int own = ring[blockIdx.x];
  cooperative_groups::this_grid().sync();
  ring[(blockIdx.x + 1) % gridDim.x] = own;
}
__global__ void insist(int value) { assert(value == 1); }

static void devices() {
  int value, other;
  unsigned flags;
  cudaDeviceProp properties;
  OK(cudaGetDeviceCount(&value)); GIVES(value, 1); INVALID(cudaGetDeviceCount(0));
  OK(cudaGetDevice(&value)); GIVES(value, 0); INVALID(cudaGetDevice(0));
  OK(cudaSetDevice(0)); BAD_DEVICE(cudaSetDevice(1));
  OK(cudaGetDeviceProperties(&properties, 0)); BAD_DEVICE(cudaGetDeviceProperties(&properties, -1)); INVALID(cudaGetDeviceProperties(0, 0));
  OK(cudaGetDeviceProperties(&properties, 0));
  HOLDS(properties.totalGlobalMem == 1ull << 31 && properties.sharedMemPerMultiprocessor == 96 << 10 && properties.maxThreadsPerMultiProcessor == 2048);
  OK(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0)); GIVES(value, 32); INVALID(cudaDeviceGetAttribute(&value, (cudaDeviceAttr)0, 0));
  OK(cudaChooseDevice(&value, &properties)); INVALID(cudaChooseDevice(0, &properties));
  OK(cudaSetDeviceFlags(cudaDeviceMapHost)); INVALID(cudaSetDeviceFlags(1 << 20));
  OK(cudaGetDeviceFlags(&flags)); GIVES(flags, cudaDeviceMapHost); INVALID(cudaGetDeviceFlags(0));
  BAD_DEVICE(cudaDeviceCanAccessPeer(&value, 0, 1));
  OK(cudaDeviceGetStreamPriorityRange(&value, &other)); HOLDS(value == 0 && other == 0);
  OK(cudaRuntimeGetVersion(&value)); GIVES(value, CUDART_VERSION); INVALID(cudaRuntimeGetVersion(0)); INVALID(cudaDriverGetVersion(0));
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1)); INVALID(cudaDeviceSetCacheConfig((cudaFuncCache)7));
  OK(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeFourByte)); INVALID(cudaDeviceSetSharedMemConfig((cudaSharedMemConfig)3));
  OK(cudaThreadSetCacheConfig(cudaFuncCachePreferL1)); INVALID(cudaThreadSetCacheConfig((cudaFuncCache)7));
  cudaSharedMemConfig banks;
  OK(cudaDeviceGetSharedMemConfig(&banks)); GIVES(banks, cudaSharedMemBankSizeFourByte);
  INVALID(cudaDeviceGetSharedMemConfig(0)); INVALID(cudaDeviceGetCacheConfig(0));
  size_t limit;
  void *function;
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096)); OK(cudaDeviceGetLimit(&limit, cudaLimitStackSize)); GIVES(limit, 4096);
  GIVES(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 1), cudaErrorUnsupportedLimit); INVALID(cudaDeviceGetLimit(0, cudaLimitStackSize));
  OK(cudaGetDriverEntryPoint("cuInit", &function, 0)); HOLDS(function); INVALID(cudaGetDriverEntryPoint(0, &function, 0));
  OK(cudaProfilerStart()); OK(cudaProfilerStop());
  INVALID(cudaPeekAtLastError()); INVALID(cudaGetLastError()); OK(cudaGetLastError());
  HOLDS(!strcmp(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation") && !strcmp(cudaGetErrorString(cudaSuccess), "no error"));
}

static void launches(int *cell) {
  int two = 2, blocks, threads, words = 16 << 10;
  void *arguments[] = {&cell, &two};
  cudaFuncAttributes attributes;
  *cell = 0;
  OK(cudaLaunchKernel(add, 2, 3, arguments)); GIVES(cudaLaunchKernel(devices, 1, 1, arguments), cudaErrorInvalidDeviceFunction);
  cudaLaunchConfig_t config = {1, 1};
  OK(cudaLaunchKernelEx(&config, add, cell, 'd')); INVALID(cudaLaunchKernelExC(0, (void *)add, arguments));
  OK(cudaDeviceSynchronize()); GIVES(*cell, 112);
  add<<<1, 1025>>>(cell, 1); GIVES(cudaGetLastError(), cudaErrorInvalidConfiguration);
  add<<<0, 1>>>(cell, 1); GIVES(cudaGetLastError(), cudaErrorInvalidConfiguration);
  bounded<<<1, 65>>>(); GIVES(cudaGetLastError(), cudaErrorLaunchOutOfResources);
  OK(cudaFuncGetAttributes(&attributes, bounded)); GIVES(attributes.maxThreadsPerBlock, 64);
  GIVES(cudaFuncGetAttributes(&attributes, devices), cudaErrorInvalidDeviceFunction);
  OK(cudaFuncSetCacheConfig(add, cudaFuncCachePreferL1)); GIVES(cudaFuncSetCacheConfig(devices, cudaFuncCachePreferL1), cudaErrorInvalidDeviceFunction);
  GIVES(cudaFuncSetSharedMemConfig((void *)devices, cudaSharedMemBankSizeDefault), cudaErrorInvalidDeviceFunction);

  last_shared<<<1, 1, 4 * words>>>(cell, words); INVALID(cudaGetLastError());
  INVALID(cudaFuncSetAttribute(last_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  OK(cudaFuncSetAttribute(last_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 4 * words));
  last_shared<<<1, 1, 4 * words>>>(cell, words); OK(cudaThreadSynchronize()); GIVES(*cell, 7);

  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0)); GIVES(blocks, 8);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 40000)); GIVES(blocks, 2);
  INVALID(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, (void *)add, 0, 0, 0));
  GIVES(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, devices, 32, 0), cudaErrorInvalidDeviceFunction);
  OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add)); HOLDS(blocks == 2 && threads == 1024);

  for (int index = 0; index < 5; index++) cell[index] = index;
  OK(cudaLaunchCooperativeKernel(rotate, 5, 64, arguments)); OK(cudaDeviceSynchronize());
  for (int index = 0; index < 5; index++) GIVES(cell[index], (index + 4) % 5);
  GIVES(cudaLaunchCooperativeKernel(rotate, 33, 64, arguments), cudaErrorCooperativeLaunchTooLarge);
}

static void streams(int *cell) {
  cudaStream_t stream, other;
  cudaEvent_t start, end, untimed;
  unsigned flags;
  int priority;
  float milliseconds;
  OK(cudaStreamCreate(&stream)); INVALID(cudaStreamCreate(0)); INVALID(cudaStreamCreateWithFlags(&other, 8));
  OK(cudaStreamCreateWithPriority(&other, cudaStreamNonBlocking, -1));
  INVALID(cudaStreamCreateWithPriority(0, 0, 0));
  OK(cudaStreamGetFlags(other, &flags)); GIVES(flags, cudaStreamNonBlocking);
  OK(cudaStreamGetPriority(other, &priority)); GIVES(priority, 0);
  OK(cudaEventCreate(&start)); OK(cudaEventCreate(&end)); INVALID(cudaEventCreate(0));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming)); INVALID(cudaEventCreateWithFlags(&untimed, 64));
  BAD_HANDLE(cudaEventElapsedTime(&milliseconds, start, end));

  *cell = 1;
  OK(cudaEventRecord(start, stream));
  add<<<1, 2, 0, stream>>>(cell, 1);
  OK(cudaLaunchHostFunc(stream, [](void *cell) { *(int *)cell *= 10; }, cell)); INVALID(cudaLaunchHostFunc(stream, 0, cell));
  OK(cudaEventRecord(end, stream)); OK(cudaEventRecord(untimed)); OK(cudaStreamWaitEvent(other, end));
  cudaStreamCallback_t callback = [](cudaStream_t, cudaError_t status, void *cell) { *(int *)cell += status + cudaDeviceSynchronize(); };
  OK(cudaStreamAddCallback(other, callback, cell, 0)); INVALID(cudaStreamAddCallback(other, callback, cell, 1));
  OK(cudaStreamSynchronize(other)); OK(cudaStreamQuery(other)); GIVES(*cell, 30 + cudaErrorNotPermitted);
  OK(cudaEventSynchronize(end)); OK(cudaEventQuery(end));
  OK(cudaEventElapsedTime(&milliseconds, start, end)); HOLDS(milliseconds > 0);
  BAD_HANDLE(cudaEventElapsedTime(&milliseconds, start, untimed));

  OK(cudaEventDestroy(end)); BAD_HANDLE(cudaEventDestroy(end)); BAD_HANDLE(cudaEventRecord(end)); BAD_HANDLE(cudaEventQuery(end));
  BAD_HANDLE(cudaEventSynchronize(end)); BAD_HANDLE(cudaStreamWaitEvent(stream, end));
  OK(cudaStreamDestroy(other)); BAD_HANDLE(cudaStreamDestroy(other)); BAD_HANDLE(cudaStreamDestroy(0));
  BAD_HANDLE(cudaStreamSynchronize(other)); BAD_HANDLE(cudaStreamQuery(other));
  BAD_HANDLE(cudaStreamGetFlags(other, &flags)); BAD_HANDLE(cudaStreamGetPriority(other, &priority));
}

static float time_in(cudaStream_t for_kernel, cudaStream_t for_fill, int *cell) {
  cudaEvent_t start, end;
  float milliseconds;
  OK(cudaEventCreate(&start)); OK(cudaEventCreate(&end)); OK(cudaEventRecordWithFlags(start)); INVALID(cudaEventRecordWithFlags(start, 0, 4));
  add<<<1, 1, 0, for_kernel>>>(cell, 1);
  OK(cudaMemsetAsync(cell + 1, 0, 128, for_fill));
  OK(cudaEventRecord(end)); OK(cudaEventElapsedTime(&milliseconds, start, end));
  return milliseconds;
}

// A transfer hides behind a kernel of another stream, unless that is the default one.
static void overlap(int *cell) {
  cudaStream_t one, two;
  OK(cudaStreamCreate(&one)); OK(cudaStreamCreate(&two));
  float in_turn = time_in(one, one, cell);
  HOLDS(time_in(one, two, cell) < in_turn && time_in(0, two, cell) == in_turn);
}

// Each thread has its own last error.
static void threads(int *cell) {
  std::vector<std::thread> all;
  *cell = 0;
  for (int index = 0; index < 4; index++)
    all.emplace_back([=] {
      for (int turn = 0; turn < 20; turn++) add<<<1, 1>>>(cell, index);
      OK(cudaGetLastError());
    });
  for (auto &thread : all) thread.join();
  OK(cudaDeviceSynchronize()); GIVES(*cell, 120);
}

static void faults(int *cell) {
  add<<<1, 1>>>((int *)((char *)cell + 1), 1);
  GIVES(cudaDeviceSynchronize(), cudaErrorMisalignedAddress); GIVES(cudaMalloc(&cell, 4), cudaErrorMisalignedAddress);
  GIVES(cudaGetLastError(), cudaErrorMisalignedAddress); GIVES(cudaGetLastError(), cudaErrorMisalignedAddress);
  OK(cudaDeviceReset()); OK(cudaGetLastError()); INVALID(cudaFree(cell));
  insist<<<1, 1>>>(2); GIVES(cudaThreadSynchronize(), cudaErrorAssert); OK(cudaThreadExit());
  int on_host;
  add<<<1, 1>>>(&on_host, 1); GIVES(cudaDeviceSynchronize(), cudaErrorIllegalAddress); OK(cudaDeviceReset());
}

int main() {
  int *cell;
  OK(cudaMallocManaged(&cell, 256));
  devices(), launches(cell), streams(cell), overlap(cell), threads(cell), faults(cell);
  for (int turn = 0; turn < 2; turn++) GIVES(cudaDeviceEnablePeerAccess(1, 0), cudaErrorNotSupported);
  puts("passed");
}
