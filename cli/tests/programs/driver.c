// The driver API, from plain C, with PTX as text.
#include <cuda.h>
#include <string.h>

#include "check.h"

static const char PTX[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n"
    ".global .u32 scale = 3;\n"
    ".entry times(.param .u32 extra, .param .u64 cell) {\n"
    "  .reg .b32 a, b, c; .reg .b64 p;\n"
    "  ld.param.u32 c, [extra]; ld.param.u64 p, [cell]; ld.global.u32 a, [p]; ld.global.u32 b, [scale];\n"
    "  mad.lo.u32 a, a, b, c; st.global.u32 [p], a; ret;\n"
    "}\n";

static CUdeviceptr cell;
static CUfunction times;
static CUcontext context;

static int cell_value(void) {
  int value;
  OK(cuMemcpyDtoH(&value, cell, 4));
  return value;
}

static void devices(void) {
  int value, minor;
  size_t bytes;
  char name[4];
  const char *text;
  void *function;
  CUcontext current;
  GIVES(cuDeviceGetCount(&value), CUDA_ERROR_NOT_INITIALIZED); INVALID(cuInit(1)); OK(cuInit(0));
  OK(cuDriverGetVersion(&value)); GIVES(value, CUDA_VERSION); INVALID(cuDriverGetVersion(0));
  OK(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &text)); HOLDS(!strcmp(text, "CUDA_ERROR_NOT_FOUND")); INVALID(cuGetErrorString(12345, &text));
  OK(cuGetProcAddress("cuInit", &function, 12000, 0, 0)); OK(((CUresult(*)(unsigned))function)(0));
  INVALID(cuGetErrorName(12345, &text)); BAD_DEVICE(cuDevicePrimaryCtxRetain(&current, 1));
  OK(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text)); HOLDS(!strcmp(text, "out of memory"));
  CUdriverProcAddressQueryResult status;
  OK(cuGetProcAddress_v2("cuNothing", &function, 12000, 0, &status)); HOLDS(!function && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  INVALID(cuGetProcAddress(0, &function, 12000, 0, 0)); INVALID(cuGetProcAddress_v2("cuInit", 0, 12000, 0, 0));
  OK(cuDeviceGetCount(&value)); GIVES(value, 1); OK(cuDeviceGet(&value, 0)); BAD_DEVICE(cuDeviceGet(&value, 1));
  OK(cuDeviceGetName(name, 4, 0)); HOLDS(!strcmp(name, "Hed")); INVALID(cuDeviceGetName(name, 0, 0));
  OK(cuDeviceTotalMem(&bytes, 0)); GIVES(bytes, 1ull << 31); BAD_DEVICE(cuDeviceTotalMem(&bytes, 1));
  OK(cuDeviceComputeCapability(&value, &minor, 0)); GIVES(10 * value + minor, 75); BAD_DEVICE(cuDeviceComputeCapability(&value, &minor, 1));
  INVALID(cuDeviceGetAttribute(&value, 0, 0)); BAD_DEVICE(cuDeviceCanAccessPeer(&value, 0, 1));
  GIVES(cuCtxPopCurrent(0), CUDA_ERROR_INVALID_CONTEXT); BAD_DEVICE(cuCtxCreate(&context, 0, 1)); OK(cuCtxCreate(&context, 0, 0));
  OK(cuCtxPopCurrent(&current)); OK(cuCtxGetCurrent(&current)); HOLDS(!current); INVALID(cuCtxGetCurrent(0));
  INVALID(cuCtxPushCurrent(0)); GIVES(cuCtxSetCurrent((CUcontext)name), CUDA_ERROR_INVALID_CONTEXT); INVALID(cuCtxDestroy(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0)); OK(cuCtxSetCurrent(context)); OK(cuCtxGetDevice(&value)); INVALID(cuCtxGetDevice(0));
  unsigned flags;
  OK(cuDevicePrimaryCtxGetState(0, &flags, &value)); GIVES(value, 1); BAD_DEVICE(cuDevicePrimaryCtxGetState(1, &flags, &value));
  BAD_DEVICE(cuCtxCreate_v4(&current, 0, 0, 1)); GIVES(cuCtxSetLimit(9, 1), CUDA_ERROR_UNSUPPORTED_LIMIT); INVALID(cuCtxGetLimit(0, CU_LIMIT_STACK_SIZE));
  OK(cuStreamGetCtx(0, &current)); HOLDS(current == context); INVALID(cuStreamGetCtx(0, 0)); BAD_HANDLE(cuStreamGetCtx_v2((CUstream)8, &current, 0));
  BAD_HANDLE(cuStreamGetFlags((CUstream)8, &flags)); BAD_HANDLE(cuStreamGetPriority((CUstream)8, &value));
  INVALID(cuStreamAddCallback(0, 0, 0, 0)); INVALID(cuStreamIsCapturing(0, 0));
  BAD_DEVICE(cuDevicePrimaryCtxRelease(1)); BAD_DEVICE(cuDevicePrimaryCtxReset(1));
}

static void memory(void) {
  unsigned char host[8], *pinned;
  size_t pitch, available, total;
  CUdeviceptr a, b;
  OK(cuMemAlloc(&a, 8)); INVALID(cuMemAlloc(&b, 0)); OK(cuMemAllocAsync(&b, 8, 0)); OK(cuMemGetInfo(&available, &total)); INVALID(cuMemGetInfo(0, 0));
  OK(cuMemsetD32(a, 0x04030201, 2)); OK(cuMemsetD16(a + 2, 0x0605, 1)); OK(cuMemsetD8(a + 7, 9, 1));
  INVALID(cuMemsetD32Async(a + 2, 0, 1, 0)); INVALID(cuMemsetD16Async(a, 0, 5, 0)); INVALID(cuMemsetD8Async(a, 0, 9, 0));
  OK(cuMemcpyDtoD(b, a, 8)); OK(cuMemcpy((CUdeviceptr)host, b, 8)); HOLDS(!memcmp(host, "\1\2\5\6\1\2\3\11", 8));
  INVALID(cuMemcpyAsync(a, b, 9, 0)); INVALID(cuMemcpyDtoDAsync(a, (CUdeviceptr)host, 1, 0)); INVALID(cuMemcpyHtoDAsync(a, 0, 1, 0));
  INVALID(cuMemcpyDtoHAsync(host, a + 4, 8, 0)); INVALID(cuMemcpy3D(0));
  INVALID(cuMemcpy(a, b, 9)); INVALID(cuMemcpyHtoD(a, host, 9)); INVALID(cuMemcpyDtoH(host, 0, 1)); INVALID(cuMemcpyDtoD(a + 1, b, 8));
  INVALID(cuMemsetD8(a, 0, 9)); INVALID(cuMemsetD16(a + 1, 0, 1)); INVALID(cuMemsetD32(a, 0, 3));
  GIVES(cuMemAllocAsync(&b, 1ull << 40, 0), CUDA_ERROR_OUT_OF_MEMORY); INVALID(cuMemAllocHost(0, 4));
  OK(cuMemFree(a)); INVALID(cuMemFree(a)); OK(cuMemFreeAsync(b, 0)); INVALID(cuMemFreeAsync(b, 0));
  GIVES(cuMemAllocPitch(&a, &pitch, 1 << 20, 1 << 20, 4), CUDA_ERROR_OUT_OF_MEMORY); INVALID(cuMemAllocManaged(&a, 4, 0));
  OK(cuMemAllocHost((void **)&pinned, 4)); INVALID(cuMemHostAlloc((void **)&pinned, 4, 64));
  OK(cuMemHostGetDevicePointer(&a, pinned, 0)); INVALID(cuMemHostGetDevicePointer(&a, host, 0)); OK(cuMemFreeHost(pinned)); INVALID(cuMemFreeHost(host));
  OK(cuMemHostRegister(host, 8, 0)); GIVES(cuMemHostRegister(host, 8, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  OK(cuMemHostUnregister(host)); GIVES(cuMemHostUnregister(host), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

static void launches(void) {
  CUmodule module, twin;
  CUdeviceptr scale;
  size_t bytes;
  int one = 1, ten = 10, value;
  GIVES(cuModuleLoad(&module, "none.ptx"), CUDA_ERROR_FILE_NOT_FOUND); GIVES(cuModuleLoadData(&module, "\177ELF"), CUDA_ERROR_NO_BINARY_FOR_GPU);
  OK(cuModuleLoadData(&module, PTX)); OK(cuModuleLoadDataEx(&twin, PTX, 0, 0, 0)); INVALID(cuModuleLoadDataEx(&twin, PTX, 1, 0, 0));
  OK(cuModuleGetFunction(&times, module, "times")); GIVES(cuModuleGetFunction(&times, module, "time"), CUDA_ERROR_NOT_FOUND);
  GIVES(cuModuleGetGlobal(&scale, 0, module, "times"), CUDA_ERROR_NOT_FOUND);
  // Each module has its own variables.
  OK(cuModuleGetGlobal(&scale, &bytes, twin, "scale")); GIVES(bytes, 4); OK(cuMemcpyHtoD(scale, &ten, 4));
  OK(cuModuleUnload(twin)); BAD_HANDLE(cuModuleUnload(twin));

  OK(cuMemAlloc(&cell, 4)); OK(cuMemcpyHtoD(cell, &one, 4));
  void *arguments[] = {&one, &cell};
  OK(cuLaunchKernel(times, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0)); GIVES(cell_value(), 4);
  struct { int extra; CUdeviceptr cell; } packed = {2, cell};
  bytes = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(times, 1, 1, 1, 1, 1, 1, 0, 0, 0, extra)); OK(cuCtxSynchronize()); GIVES(cell_value(), 14);
  INVALID(cuLaunchKernel(times, 1, 1, 1, 1, 1, 1, 0, 0, arguments, extra)); INVALID(cuLaunchKernel(times, 0, 1, 1, 1, 1, 1, 0, 0, arguments, 0));
  BAD_HANDLE(cuLaunchKernel(0, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0));
  GIVES(cuLaunchCooperativeKernel(times, 65, 1, 1, 1, 1, 1, 0, 0, arguments), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
  OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, times)); GIVES(value, 1024); INVALID(cuFuncGetAttribute(&value, 99, times));
  OK(cuOccupancyMaxPotentialBlockSize(&one, &value, times, 0, 0, 256)); HOLDS(one == 8 && value == 256);
  BAD_HANDLE(cuOccupancyMaxPotentialBlockSize(&one, &value, 0, 0, 0, 0));
  INVALID(cuFuncSetAttribute(times, CU_FUNC_ATTRIBUTE_NUM_REGS, 1)); INVALID(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, times, 0, 0));
}

static void streams_and_graphs(void) {
  CUstream stream;
  CUevent event;
  CUgraph graph;
  CUgraphExec executable;
  CUgraphNode launch_node, copy_node;
  int extra = 0, first = 0, second = 0;
  float milliseconds;
  void *arguments[] = {&extra, &cell};
  CUDA_KERNEL_NODE_PARAMS launch = {times, 1, 1, 1, 1, 1, 1, 0, arguments};
  CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = cell, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = &first, .WidthInBytes = 4, 1, 1};
  OK(cuStreamCreate(&stream, 0)); INVALID(cuStreamCreateWithPriority(&stream, 8, 0)); OK(cuEventCreate(&event, 0)); INVALID(cuEventCreate(0, 0));
  OK(cuGraphCreate(&graph, 0)); INVALID(cuGraphCreate(&graph, 1));
  OK(cuGraphAddKernelNode(&launch_node, graph, 0, 0, &launch)); OK(cuGraphAddMemcpyNode(&copy_node, graph, &launch_node, 1, &copy, context));
  OK(cuGraphInstantiate(&executable, graph, 0)); OK(cuGraphLaunch(executable, stream));
  extra = 4, copy.dstHost = &second;
  OK(cuGraphExecKernelNodeSetParams(executable, launch_node, &launch)); OK(cuGraphExecMemcpyNodeSetParams(executable, copy_node, &copy, context));
  INVALID(cuGraphExecKernelNodeSetParams(executable, copy_node, &launch)); INVALID(cuGraphExecMemcpyNodeSetParams(executable, launch_node, &copy, context));
  OK(cuGraphLaunch(executable, stream)); OK(cuStreamSynchronize(stream)); HOLDS(first == 42 && second == 130);
  OK(cuGraphExecDestroy(executable)); INVALID(cuGraphLaunch(executable, stream)); OK(cuGraphDestroy(graph)); INVALID(cuGraphInstantiateWithFlags(&executable, graph, 0));
  GIVES(cuStreamBeginCapture(0, 0), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED); GIVES(cuStreamEndCapture(stream, &graph), CUDA_ERROR_ILLEGAL_STATE);
  BAD_HANDLE(cuEventElapsedTime(&milliseconds, event, event)); OK(cuEventRecord(event, stream)); INVALID(cuLaunchHostFunc(stream, 0, 0));
  OK(cuEventDestroy(event)); BAD_HANDLE(cuEventQuery(event)); BAD_HANDLE(cuEventSynchronize(event)); BAD_HANDLE(cuStreamWaitEvent(stream, event, 0));
  OK(cuStreamDestroy(stream)); BAD_HANDLE(cuStreamQuery(stream)); BAD_HANDLE(cuStreamSynchronize(stream)); BAD_HANDLE(cuStreamDestroy(stream));
  INVALID(cuStreamCreate(&stream, 8)); BAD_HANDLE(cuEventRecord(event, 0)); BAD_HANDLE(cuEventDestroy(event));
  INVALID(cuGraphAddKernelNode(&launch_node, graph, 0, 0, &launch)); INVALID(cuGraphAddMemcpyNode(&copy_node, graph, 0, 0, &copy, context));
  INVALID(cuGraphInstantiate(&executable, graph, 0)); INVALID(cuGraphDestroy(graph)); INVALID(cuGraphExecDestroy(executable));

  cell += 2;
  OK(cuLaunchKernel(times, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0)); GIVES(cuCtxSynchronize(), CUDA_ERROR_MISALIGNED_ADDRESS);
}

int main(void) {
  const void *table;
  devices(), memory(), launches(), streams_and_graphs();
  GIVES(cuGetExportTable(&table, 0), CUDA_ERROR_NOT_SUPPORTED);
  puts("passed");
}
