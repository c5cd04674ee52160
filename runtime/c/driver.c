// The driver's calls that keep a thread's own state, or that take structs.

#define EXPECT(condition)                                 \
  if (!is_initialised) return CUDA_ERROR_NOT_INITIALIZED; \
  if (!(condition)) return CUDA_ERROR_INVALID_VALUE

// The runtime has codes of its own for some of the driver's errors.
static CUresult for_driver(int error) {
  if (error == cudaErrorInvalidDeviceFunction) return CUDA_ERROR_INVALID_HANDLE;
  return error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidPitchValue ? CUDA_ERROR_INVALID_VALUE : error;
}

CUresult cuInit(unsigned flags) {
  is_initialised |= flags == 0;
  return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) { return version ? *version = CUDA_VERSION, CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult cuGetErrorName(CUresult error, const char **name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  *name = 0;
#define NAME(code) if (error == code) *name = #code;
  HEDDLE_EACH_RESULT(NAME)
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  TRY(cuGetErrorName(error, text));
  *text = cudaGetErrorString((cudaError_t)error);
  return CUDA_SUCCESS;
}

// Two calls gained a parameter, so the caller's version says which form it means.
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
  Dl_info self;
  if (!name || !function || !dladdr(&is_initialised, &self)) return CUDA_ERROR_INVALID_VALUE;
  if (version >= 12000 && !strcmp(name, "cuGetProcAddress")) name = "cuGetProcAddress_v2";
  if (version >= 12050 && !strcmp(name, "cuStreamGetCtx")) name = "cuStreamGetCtx_v2";
  *function = strncmp(name, "cu", 2) ? 0 : dlsym(dlopen(self.dli_fname, RTLD_LAZY), name);
  return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags, CUdriverProcAddressQueryResult *status) {
  CUresult result = cuGetProcAddress(name, function, version, flags);
  if (status) *status = result ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : CU_GET_PROC_ADDRESS_SUCCESS;
  return result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result;
}

// Only NVIDIA's own runtime asks for these tables, which are not documented.
CUresult cuGetExportTable(const void **table, const CUuuid *identity) {
  return heddleRefuse("error: this program is linked to NVIDIA's CUDA runtime, which works only with NVIDIA's driver; build it again with `heddle cc`");
}

CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
  TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

// Contexts. They are all the one that the runtime uses, so a thread counts only how many it has pushed.

static struct CUctx_st { char unused; } the_context;
static __thread unsigned pushed;

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  EXPECT(context);
  *context = &the_context;
  return device == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device) {
  TRY(cuDevicePrimaryCtxRetain(context, device));
  return cuCtxPushCurrent(*context);
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device) {
  EXPECT(!parameters || !(parameters->execAffinityParams || parameters->cigParams));
  return cuCtxCreate(context, flags, device);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active) {
  EXPECT(flags && is_active);
  *is_active = 1;
  return device == 0 ? for_driver(cudaGetDeviceFlags(flags)) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  unsigned flags;
  TRY(cuStreamGetFlags(stream, &flags));
  return cuDevicePrimaryCtxRetain(context, 0);
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext *context, CUgreenCtx *green) {
  if (green) *green = 0;
  return cuStreamGetCtx(stream, context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  EXPECT(context);
  return context == &the_context ? pushed++, CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  EXPECT(1);
  if (!pushed) return CUDA_ERROR_INVALID_CONTEXT;
  if (context) *context = &the_context;
  return pushed--, CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  EXPECT(1);
  if (context && context != &the_context) return CUDA_ERROR_INVALID_CONTEXT;
  pushed += (context != 0) - (pushed != 0);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  EXPECT(context);
  *context = pushed ? &the_context : 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context) {
  EXPECT(context);
  return context == &the_context ? cuCtxSetCurrent(0) : CUDA_ERROR_INVALID_CONTEXT;
}

// Modules and launches.

CUresult cuModuleLoad(CUmodule *module, const char *path) {
  EXPECT(path);
  FILE *file = fopen(path, "rb");
  if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
  char *text = 0;
  size_t room = 0;
  CUresult result = getdelim(&text, &room, 0, file) < 0 ? CUDA_ERROR_INVALID_IMAGE : cuModuleLoadData(module, text);
  fclose(file);
  free(text);
  return result;
}

// Nothing is compiled yet, so the logs are empty.
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
  EXPECT(count == 0 || (options && values));
  for (unsigned index = 0; index < count; index++)
    if ((options[index] == CU_JIT_INFO_LOG_BUFFER || options[index] == CU_JIT_ERROR_LOG_BUFFER) && values[index]) *(char *)values[index] = 0;
  return cuModuleLoadData(module, image);
}

// The largest block with which a core holds the most threads, and the grid that then fills the GPU.
CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function, CUoccupancyB2DSize shared_of_block, size_t shared_bytes, int limit) {
  EXPECT(grid && block);
  int cores, threads, blocks, most = *grid = *block = 0;
  TRY(cuDeviceGetAttribute(&cores, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  TRY(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
  for (threads = limit && limit < threads ? limit : threads; threads > 0; threads = (threads - 1) / 32 * 32) {
    TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared_of_block ? shared_of_block(threads) : shared_bytes));
    if (blocks * threads > most) most = blocks * threads, *grid = blocks * cores, *block = threads;
  }
  return CUDA_SUCCESS;
}

#define LAUNCH_PARAMETERS                                                                                                       \
  CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
      unsigned shared_bytes, CUstream stream, void **arguments

CUresult cuLaunchKernel(LAUNCH_PARAMETERS, void **extra) {
  EXPECT(1);
  return for_driver(heddleLaunch(IN_STREAM(stream), function, (dim3){grid_x, grid_y, grid_z}, (dim3){block_x, block_y, block_z}, shared_bytes, arguments, extra));
}

CUresult cuLaunchCooperativeKernel(LAUNCH_PARAMETERS) {
  EXPECT(1);
  return for_driver(cudaLaunchCooperativeKernel(function, (dim3){grid_x, grid_y, grid_z}, (dim3){block_x, block_y, block_z}, arguments, shared_bytes, stream));
}

static CUresult driver_launch_node(Target target, const CUDA_KERNEL_NODE_PARAMS *it) {
  EXPECT(it);
  dim3 grid = {it->gridDimX, it->gridDimY, it->gridDimZ}, block = {it->blockDimX, it->blockDimY, it->blockDimZ};
  return for_driver(heddleLaunch(target, it->func, grid, block, it->sharedMemBytes, it->kernelParams, it->extra));
}

CUresult cuGraphAddKernelNode(NODE_PARAMETERS, const CUDA_KERNEL_NODE_PARAMS *launch) { return driver_launch_node(NEW_NODE, launch); }

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch) {
  return driver_launch_node(EXECUTABLE_NODE, launch);
}

// Copies.

#define ROWS(copy, end)                                                                                              \
  rows_at(make_cudaPitchedPtr(copy->end##MemoryType == CU_MEMORYTYPE_HOST ? (void *)copy->end##Host : (void *)copy->end##Device, \
                              copy->end##Pitch ? copy->end##Pitch : copy->WidthInBytes, 0, copy->end##Height),       \
          make_cudaPos(copy->end##XInBytes, copy->end##Y, copy->end##Z))

#define FIND_IF_ARRAY(rows, end) \
  (copy->end##MemoryType != CU_MEMORYTYPE_ARRAY || find_in_array(&rows, (cudaArray_t)copy->end##Array, make_cudaPos(copy->end##XInBytes, copy->end##Y, copy->end##Z), size))

static CUresult driver_copy(Target target, const CUDA_MEMCPY3D *copy) {
  EXPECT(copy);
  struct cudaExtent size = {copy->WidthInBytes, copy->Height, copy->Depth};
  Rows to = ROWS(copy, dst), from = ROWS(copy, src);
  EXPECT(FIND_IF_ARRAY(to, dst) && FIND_IF_ARRAY(from, src));
  return for_driver(heddleCopy(target, to, from, size, cudaMemcpyDefault));
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *copy) { return driver_copy(IN_STREAM(0), copy); }

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream) {
  EXPECT(copy);
#define END(it) .it##XInBytes = copy->it##XInBytes, .it##Y = copy->it##Y, .it##MemoryType = copy->it##MemoryType, .it##Host = copy->it##Host, \
                .it##Device = copy->it##Device, .it##Array = copy->it##Array, .it##Pitch = copy->it##Pitch
  return driver_copy(IN_STREAM(stream), &(CUDA_MEMCPY3D){END(src), END(dst), .WidthInBytes = copy->WidthInBytes, .Height = copy->Height, .Depth = 1});
#undef END
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *copy) { return cuMemcpy2DAsync(copy, 0); }

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *copy) { return cuMemcpy2D(copy); }

CUresult cuGraphAddMemcpyNode(NODE_PARAMETERS, const CUDA_MEMCPY3D *copy, CUcontext context) { return driver_copy(NEW_NODE, copy); }

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D *copy, CUcontext context) {
  return driver_copy(EXECUTABLE_NODE, copy);
}
