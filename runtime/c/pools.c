// Memory pools. Freed memory always goes straight back to the device, so a pool holds only its settings.

struct CUmemPoolHandle_st {
  // By attribute, up to the threshold.
  uint64_t settings[cudaMemPoolAttrReleaseThreshold + 1];
};

#define NEW_POOL {{0, 1, 1, 1, 0}}
static struct CUmemPoolHandle_st default_pool = NEW_POOL;

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
  REQUIRE(pool);
  *pool = &default_pool;
  return noted(device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
  REQUIRE(pool && properties && properties->allocType == cudaMemAllocationTypePinned);
  if (properties->handleTypes || properties->maxSize || properties->location.type != cudaMemLocationTypeDevice)
    return noted(heddleRefuse("error: Heddle does not support a pool that is shared, limited or on the host"));
  if (!(*pool = malloc(sizeof **pool))) return noted(cudaErrorMemoryAllocation);
  **pool = (struct CUmemPoolHandle_st)NEW_POOL;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  REQUIRE(pool && pool != &default_pool);
  free(pool);
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
  REQUIRE(pool && value && attribute >= 1 && attribute <= cudaMemPoolAttrReleaseThreshold);
  pool->settings[attribute] = attribute == cudaMemPoolAttrReleaseThreshold ? *(uint64_t *)value : *(int *)value;
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value) {
  REQUIRE(pool && value && attribute >= 1 && attribute <= cudaMemPoolAttrUsedMemHigh);
  if (attribute > cudaMemPoolAttrReleaseThreshold) return noted(heddleRefuse("error: Heddle does not count the memory in a pool"));
  if (attribute == cudaMemPoolAttrReleaseThreshold) *(uint64_t *)value = pool->settings[attribute];
  else *(int *)value = pool->settings[attribute];
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
  REQUIRE(pool);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  REQUIRE(pool);
  return cudaMallocAsync(pointer, bytes, stream);
}
