// Arrays: memory whose layout suits textures. To a copy, one looks like plain rows, and the session does the tiling.

struct cudaArray {
  char *memory;
  struct cudaChannelFormatDesc channels;
  // As it was asked for, and with no side of 0.
  struct cudaExtent asked, size;
  size_t pitch;
  unsigned flags;
};

// The arrays that have not been freed, as a search tree.
static void *arrays;
static pthread_mutex_t arrays_lock = PTHREAD_MUTEX_INITIALIZER;

static int is_array(cudaArray_const_t array) {
  pthread_mutex_lock(&arrays_lock);
  int is_found = tfind(array, &arrays, by_address) != 0;
  pthread_mutex_unlock(&arrays_lock);
  return is_found;
}

// 1, 2 or 4 channels of one size. Otherwise 0.
static int count_channels(struct cudaChannelFormatDesc it) {
  int is_known = it.f < cudaChannelFormatKindNone && (it.x == 32 || it.x == 16 || (it.x == 8 && it.f != cudaChannelFormatKindFloat));
  if (!is_known || it.z != it.w) return 0;
  return it.y == it.x ? (it.z == it.x ? 4 : it.z == 0 ? 2 : 0) : it.y == 0 && it.z == 0;
}

static size_t texel_bytes(cudaArray_const_t array) { return is_array(array) ? count_channels(array->channels) * array->channels.x / 8 : 0; }

// Says whether the box lies in the array. `at.x` and the width count bytes.
static int find_in_array(Rows *rows, cudaArray_const_t array, struct cudaPos at, struct cudaExtent size) {
  if (!is_array(array)) return 0;
  *rows = rows_at(make_cudaPitchedPtr(array->memory, array->pitch, 0, array->size.height), at);
  size_t width = array->size.width * texel_bytes(array), height = array->size.height, depth = array->size.depth;
  return at.x <= width && size.width <= width - at.x && at.y <= height && size.height <= height - at.y && at.z <= depth && size.depth <= depth - at.z;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels, struct cudaExtent extent, unsigned flags) {
  enum { MOST_SIDE = 1 << 15, MOST_LINE = 1 << 16 };
  REQUIRE(array && channels && flags < 16);
  if (!count_channels(*channels)) return noted(cudaErrorInvalidChannelDescriptor);
  REQUIRE(extent.width && extent.width <= (extent.height || extent.depth ? MOST_SIDE : MOST_LINE) && extent.height <= MOST_SIDE && extent.depth <= MOST_SIDE);
  REQUIRE(flags & cudaArrayLayered ? extent.depth : extent.height || !extent.depth);
  REQUIRE(!(flags & cudaArrayCubemap) || (extent.width == extent.height && extent.depth % 6 == 0 && (flags & cudaArrayLayered || extent.depth == 6)));
  struct cudaArray made = {0, *channels, extent, {extent.width, extent.height ?: 1, extent.depth ?: 1}, 0, flags};
  made.pitch = (extent.width * count_channels(*channels) * channels->x / 8 + 15) / 16 * 16;
  TRY(noted(heddleAllocateArray(&made.memory, made.pitch, made.size.height * made.size.depth)));
  if (!(*array = malloc(sizeof made))) return heddleFreeArray(made.memory), noted(cudaErrorMemoryAllocation);
  **array = made;
  pthread_mutex_lock(&arrays_lock);
  tsearch(*array, &arrays, by_address);
  pthread_mutex_unlock(&arrays_lock);
  return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels, size_t width, size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, channels, make_cudaExtent(width, height, 0), flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  if (!array) return cudaSuccess;
  REQUIRE(is_array(array));
  cudaError_t error = heddleFreeArray(array->memory);
  pthread_mutex_lock(&arrays_lock);
  tdelete(array, &arrays, by_address);
  pthread_mutex_unlock(&arrays_lock);
  free(array);
  return noted(error);
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent, unsigned *flags, cudaArray_t array) {
  REQUIRE(is_array(array));
  if (channels) *channels = array->channels;
  if (extent) *extent = array->asked;
  if (flags) *flags = array->flags;
  return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *channels, cudaArray_const_t array) { return cudaArrayGetInfo(channels, 0, 0, (cudaArray_t)array); }

// Copies a rectangle between an array and plain memory. `x` and `width` count bytes.
static cudaError_t copy_rectangle(int is_upload, cudaArray_const_t array, size_t x, size_t y, const void *memory, size_t pitch, size_t width, size_t height,
                                  enum cudaMemcpyKind kind, cudaStream_t stream) {
  struct cudaExtent size = {width, height, 1};
  Rows ends[2] = {{(char *)memory, pitch}};
  REQUIRE(find_in_array(&ends[1], array, make_cudaPos(x, y, 0), size));
  return noted(heddleCopy(IN_STREAM(stream), ends[is_upload], ends[!is_upload], size, kind));
}

// Copies a range that may go on from row to row: the rest of its first row, the whole rows, and what is left.
static cudaError_t copy_range(int is_upload, cudaArray_const_t array, size_t x, size_t y, const char *memory, size_t bytes, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
  REQUIRE(is_array(array));
  size_t row = array->size.width * texel_bytes(array);
  REQUIRE(x < row && y < array->size.height && bytes <= (array->size.height - y) * row - x);
  while (bytes) {
    size_t width = bytes < row - x ? bytes : row - x, height = width == row ? bytes / row : 1;
    TRY(copy_rectangle(is_upload, array, x, y, memory, width, width, height, kind, stream));
    x = 0, y += height, memory += width * height, bytes -= width * height;
  }
  return cudaSuccess;
}

#define WITH_AND_WITHOUT_STREAM(name, body, ...)                                                              \
  cudaError_t name##Async(__VA_ARGS__, enum cudaMemcpyKind kind, cudaStream_t stream) { return body; }        \
  cudaError_t name(__VA_ARGS__, enum cudaMemcpyKind kind) {                                                   \
    cudaStream_t stream = 0;                                                                                  \
    return body;                                                                                              \
  }
WITH_AND_WITHOUT_STREAM(cudaMemcpyToArray, copy_range(1, to, x, y, from, bytes, kind, stream), cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes)
WITH_AND_WITHOUT_STREAM(cudaMemcpyFromArray, copy_range(0, from, x, y, to, bytes, kind, stream), void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes)
WITH_AND_WITHOUT_STREAM(cudaMemcpy2DToArray, copy_rectangle(1, to, x, y, from, pitch, width, height, kind, stream),
                        cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height)
WITH_AND_WITHOUT_STREAM(cudaMemcpy2DFromArray, copy_rectangle(0, from, x, y, to, pitch, width, height, kind, stream),
                        void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height)

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height,
                                     enum cudaMemcpyKind kind) {
  Rows source;
  REQUIRE(find_in_array(&source, from, make_cudaPos(x, y, 0), make_cudaExtent(width, height, 1)));
  return cudaMemcpy2DToArray(to, to_x, to_y, source.pointer, source.pitch, width, height, kind);
}
