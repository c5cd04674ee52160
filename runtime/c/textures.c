// Texture and surface objects, and the older references. Each becomes a `Texture`, from which the session makes a descriptor.

static cudaError_t describe(Texture *made, const struct cudaResourceDesc *resource, const struct cudaTextureDesc *sampling) {
  REQUIRE(resource && sampling);
  if (sampling->sRGB || sampling->seamlessCubemap) return noted(heddleRefuse("error: Heddle's textures have neither sRGB nor seamless cube maps"));
  struct cudaChannelFormatDesc channels = resource->res.linear.desc;
  cudaArray_const_t array = resource->res.array.array;
  __auto_type rows = resource->res.pitch2D;
  if (resource->resType == cudaResourceTypeArray) {
    if (!is_array(array)) return noted(cudaErrorInvalidResourceHandle);
    channels = array->channels;
  }
  if (!count_channels(channels)) return noted(cudaErrorInvalidChannelDescriptor);
  size_t count = count_channels(channels), bytes = channels.x / 8;
  switch (resource->resType) {
    case cudaResourceTypeArray: *made = (Texture){array->memory, {array->size.width, array->size.height, array->size.depth}, array->pitch}; break;
    case cudaResourceTypePitch2D: REQUIRE(rows.pitchInBytes); *made = (Texture){rows.devPtr, {rows.width, rows.height, 1}, rows.pitchInBytes}; break;
    case cudaResourceTypeLinear: *made = (Texture){rows.devPtr, {resource->res.linear.sizeInBytes / (count * bytes), 1, 1}}; break;
    default: return noted(cudaErrorInvalidValue);
  }
  made->channel_bytes = bytes, made->channels = count, made->kind = channels.f, made->read_mode = sampling->readMode;

  // Plain memory is only ever fetched from, and gives zero beyond its ends. A cube map's faces are clamped.
  int is_plain = resource->resType == cudaResourceTypeLinear;
  int is_cube = resource->resType == cudaResourceTypeArray && array->flags & cudaArrayCubemap;
  for (int axis = 0; axis < 3; axis++) made->addressing[axis] = is_plain ? cudaAddressModeBorder : is_cube ? cudaAddressModeClamp : sampling->addressMode[axis];
  if (is_plain) return cudaSuccess;
  made->filter = sampling->filterMode, made->is_normalised = is_cube || sampling->normalizedCoords;
  for (int channel = 0; channel < 4; channel++) made->border[channel] = sampling->borderColor[channel];
  return cudaSuccess;
}

static struct cudaResourceDesc of_array(cudaArray_const_t array) { return (struct cudaResourceDesc){cudaResourceTypeArray, {.array = {(cudaArray_t)array}}}; }

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const struct cudaResourceDesc *resource, const struct cudaTextureDesc *sampling,
                                    const struct cudaResourceViewDesc *view) {
  Texture made;
  if (view) return noted(heddleRefuse("error: Heddle's textures have no resource views"));
  TRY(describe(&made, resource, sampling));
  return noted(heddleCreateTexture(texture, &made));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const struct cudaResourceDesc *resource) {
  REQUIRE(resource && resource->resType == cudaResourceTypeArray);
  return cudaCreateTextureObject(surface, resource, &(struct cudaTextureDesc){0}, 0);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { return noted(heddleDestroyTexture(texture)); }

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return cudaDestroyTextureObject(surface); }

// A reference's settings are read when it is bound.
static cudaError_t bind_reference(size_t *offset, const struct textureReference *texture, struct cudaResourceDesc resource) {
  Texture made;
  if (!texture) return noted(cudaErrorInvalidTexture);
  const enum cudaTextureAddressMode *modes = texture->addressMode;
  struct cudaTextureDesc sampling = {{modes[0], modes[1], modes[2]}, texture->filterMode, texture->heddleReadMode, texture->sRGB, {0}, texture->normalized};
  TRY(describe(&made, &resource, &sampling));
  if (offset) *offset = 0;
  return noted(heddleBindTexture(texture, &made));
}

cudaError_t cudaBindTexture(size_t *offset, const struct textureReference *texture, const void *memory, const struct cudaChannelFormatDesc *channels,
                            size_t bytes) {
  REQUIRE(channels);
  return bind_reference(offset, texture, (struct cudaResourceDesc){cudaResourceTypeLinear, {.linear = {(void *)memory, *channels, bytes}}});
}

cudaError_t cudaBindTexture2D(size_t *offset, const struct textureReference *texture, const void *memory, const struct cudaChannelFormatDesc *channels,
                              size_t width, size_t height, size_t pitch) {
  REQUIRE(channels);
  return bind_reference(offset, texture, (struct cudaResourceDesc){cudaResourceTypePitch2D, {.pitch2D = {(void *)memory, *channels, width, height, pitch}}});
}

cudaError_t cudaBindTextureToArray(const struct textureReference *texture, cudaArray_const_t array, const struct cudaChannelFormatDesc *channels) {
  return bind_reference(0, texture, of_array(array));
}

cudaError_t cudaUnbindTexture(const struct textureReference *texture) { return noted(heddleBindTexture(texture, 0)); }

cudaError_t cudaBindSurfaceToArray(const struct surfaceReference *surface, cudaArray_const_t array, const struct cudaChannelFormatDesc *channels) {
  Texture made;
  struct cudaResourceDesc resource = of_array(array);
  TRY(describe(&made, &resource, &(struct cudaTextureDesc){0}));
  return noted(heddleBindTexture(surface, &made));
}
