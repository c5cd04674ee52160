// The runtime's calls that keep a thread's own state, or that take structs.

static __thread cudaError_t last_error;

// The driver needs `cuInit` first, unless the runtime has been called.
static int is_initialised;

// Gives `error`, and keeps it for `cudaGetLastError`.
static cudaError_t noted(int error) {
  is_initialised = 1;
  if (error) last_error = error;
  return error;
}

#define REQUIRE(condition) \
  if (!(condition)) return noted(cudaErrorInvalidValue)

cudaError_t cudaPeekAtLastError(void) { return last_error; }

// A kernel's fault lasts until the device is reset.
cudaError_t cudaGetLastError(void) {
  cudaError_t error = last_error;
  int is_sticky = error == cudaErrorIllegalAddress || error == cudaErrorLaunchTimeout || error == cudaErrorAssert ||
                  (error >= cudaErrorHardwareStackError && error <= cudaErrorLaunchFailure);
  if (!is_sticky) last_error = cudaSuccess;
  return error;
}

cudaError_t cudaDeviceReset(void) { return last_error = heddleReset(); }

cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }

cudaError_t cudaRuntimeGetVersion(int *version) {
  REQUIRE(version);
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags, enum cudaDriverEntryPointQueryResult *status) {
  cuInit(0);
  return noted(cuGetProcAddress_v2(name, function, CUDART_VERSION, flags, (CUdriverProcAddressQueryResult *)status));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  REQUIRE(properties);
  int value;
  *properties = (struct cudaDeviceProp){0};
  TRY(noted(heddleName(properties->name, sizeof properties->name, device)));
  TRY(noted(heddleTotalMemory(&properties->totalGlobalMem, device)));
#define GET(attribute, field)                             \
  TRY(cudaDeviceGetAttribute(&value, attribute, device)); \
  properties->field = value;
  HEDDLE_EACH_PROPERTY(GET)
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = 0;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
  REQUIRE(attributes);
  int values[10];
  for (int attribute = 0; attribute < 10; attribute++) TRY(noted(heddleFunctionAttribute(&values[attribute], attribute, function)));
  *attributes = (struct cudaFuncAttributes){values[1], values[2], values[3], values[0], values[4], values[5], values[6], values[7], values[8], values[9]};
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function, void **arguments) {
  REQUIRE(config);
  int is_cooperative = 0;
  for (const cudaLaunchAttribute *it = config->attrs; it < config->attrs + config->numAttrs; it++) {
    if (it->id == cudaLaunchAttributeClusterDimension) return noted(heddleRefuse("error: Heddle does not support clusters of blocks"));
    is_cooperative |= it->id == cudaLaunchAttributeCooperative && it->val.cooperative;
  }
  return (is_cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel)(function, config->gridDim, config->blockDim, arguments,
                                                                           config->dynamicSmemBytes, config->stream);
}

// Rectangles and boxes.

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pointer, struct cudaExtent extent) {
  size_t rows;
  REQUIRE(pointer);
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows)) return noted(cudaErrorMemoryAllocation);
  pointer->xsize = extent.width, pointer->ysize = extent.height;
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

static Rows rows_at(struct cudaPitchedPtr box, struct cudaPos at) {
  return (Rows){(char *)box.ptr + (at.z * box.ysize + at.y) * box.pitch + at.x, box.pitch, box.ysize * box.pitch};
}

static size_t texel_bytes(cudaArray_const_t array);
static int find_in_array(Rows *rows, cudaArray_const_t array, struct cudaPos at, struct cudaExtent size);

// With an array at either end, widths and that end's `x` count texels.
static cudaError_t copy_box(Target target, const struct cudaMemcpy3DParms *copy) {
  REQUIRE(copy);
  Rows ends[] = {rows_at(copy->dstPtr, copy->dstPos), rows_at(copy->srcPtr, copy->srcPos)};
  cudaArray_t arrays[] = {copy->dstArray, copy->srcArray};
  struct cudaPos places[] = {copy->dstPos, copy->srcPos};
  struct cudaExtent size = copy->extent;
  for (int end = 0; end < 2; end++) {
    if (!arrays[end]) continue;
    size_t bytes = texel_bytes(arrays[end]);
    size.width = copy->extent.width * bytes, places[end].x *= bytes;
    REQUIRE(find_in_array(&ends[end], arrays[end], places[end], size));
  }
  return noted(heddleCopy(target, ends[0], ends[1], size, copy->kind));
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) { return copy_box(IN_STREAM(stream), copy); }

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) { return cudaMemcpy3DAsync(copy, 0); }

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
                              enum cudaMemcpyKind kind, cudaStream_t stream) {
  return noted(heddleCopy(IN_STREAM(stream), (Rows){to, to_pitch}, (Rows){(char *)from, from_pitch}, make_cudaExtent(width, height, 1), kind));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, 0);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent, cudaStream_t stream) {
  return noted(heddleFill(IN_STREAM(stream), rows_at(to, make_cudaPos(0, 0, 0)), value, 1, extent));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent) { return cudaMemset3DAsync(to, value, extent, 0); }

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return cudaMemset3DAsync(make_cudaPitchedPtr(to, pitch, width, height), value, make_cudaExtent(width, height, 1), stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) { return cudaMemset2DAsync(to, pitch, value, width, height, 0); }

// Graphs.

static cudaError_t launch_node(Target target, const struct cudaKernelNodeParams *launch) {
  REQUIRE(launch);
  return noted(heddleLaunch(target, launch->func, launch->gridDim, launch->blockDim, launch->sharedMemBytes, launch->kernelParams, launch->extra));
}

#define NODE_PARAMETERS cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *follows, size_t count

cudaError_t cudaGraphAddKernelNode(NODE_PARAMETERS, const struct cudaKernelNodeParams *launch) { return launch_node(NEW_NODE, launch); }

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams *launch) {
  return launch_node((Target){TO_NODE, 0, node}, launch);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, const struct cudaKernelNodeParams *launch) {
  return launch_node(EXECUTABLE_NODE, launch);
}

cudaError_t cudaGraphAddMemcpyNode(NODE_PARAMETERS, const struct cudaMemcpy3DParms *copy) { return copy_box(NEW_NODE, copy); }

cudaError_t cudaGraphAddMemcpyNode1D(NODE_PARAMETERS, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
  return noted(heddleCopy(NEW_NODE, (Rows){to, bytes}, (Rows){(char *)from, bytes}, make_cudaExtent(bytes, 1, 1), kind));
}

cudaError_t cudaGraphAddMemsetNode(NODE_PARAMETERS, const struct cudaMemsetParams *fill) {
  REQUIRE(fill);
  size_t width = fill->width * fill->elementSize;
  Rows to = {fill->dst, fill->height == 1 ? width : fill->pitch};
  return noted(heddleFill(NEW_NODE, to, fill->value, fill->elementSize, make_cudaExtent(width, fill->height, 1)));
}

cudaError_t cudaGraphAddHostNode(NODE_PARAMETERS, const struct cudaHostNodeParams *call) {
  REQUIRE(call);
  return noted(heddleHost(NEW_NODE, call->fn, call->userData));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *result) {
  REQUIRE(result);
  cudaError_t error = noted(heddleUpdate(executable, graph));
  *result = (cudaGraphExecUpdateResultInfo){error == cudaErrorGraphExecUpdateFailure ? cudaGraphExecUpdateErrorTopologyChanged : error != 0};
  return error;
}
