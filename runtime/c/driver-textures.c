// The driver's calls for arrays, textures and surfaces.

static struct cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
  int is_signed = format >= CU_AD_FORMAT_SIGNED_INT8, is_float = format >= CU_AD_FORMAT_HALF;
  int bits = is_float ? format : 8 << ((format - 1 + is_signed) & 3);
  return cudaCreateChannelDesc(count ? bits : 0, count > 1 ? bits : 0, count > 2 ? bits : 0, count == 4 ? bits : 0,
                               is_float ? cudaChannelFormatKindFloat : is_signed ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned);
}

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
  EXPECT(shape);
  struct cudaChannelFormatDesc channels = channels_of(shape->Format, shape->NumChannels);
  EXPECT(count_channels(channels));
  return for_driver(cudaMalloc3DArray((cudaArray_t *)array, &channels, make_cudaExtent(shape->Width, shape->Height, shape->Depth), shape->Flags));
}

CUresult cuArrayCreate(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape) {
  return cuArray3DCreate(array, shape ? &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0, shape->Format, shape->NumChannels} : 0);
}

CUresult cuArrayDestroy(CUarray array) { return for_driver(cudaFreeArray((cudaArray_t)array)); }

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *given, const CUDA_TEXTURE_DESC *settings, const struct CUDA_RESOURCE_VIEW_DESC_st *view) {
  EXPECT(given && settings);
  __auto_type rows = given->res.pitch2D;
  struct cudaResourceDesc resource = {(enum cudaResourceType)given->resType,
                                      {.pitch2D = {(void *)rows.devPtr, channels_of(rows.format, rows.numChannels), rows.width, rows.height, rows.pitchInBytes}}};
  struct cudaChannelFormatDesc channels = resource.res.pitch2D.desc;
  if (given->resType == CU_RESOURCE_TYPE_ARRAY) TRY(cudaGetChannelDesc(&channels, resource.res.array.array));
  unsigned flags = settings->flags;
  struct cudaTextureDesc sampling = {
      .filterMode = (enum cudaTextureFilterMode)settings->filterMode,
      .readMode = !(flags & CU_TRSF_READ_AS_INTEGER) && channels.x < 32,
      .sRGB = flags & CU_TRSF_SRGB,
      .normalizedCoords = flags & CU_TRSF_NORMALIZED_COORDINATES,
      .seamlessCubemap = flags & CU_TRSF_SEAMLESS_CUBEMAP,
  };
  memcpy(sampling.addressMode, settings->addressMode, sizeof sampling.addressMode);
  memcpy(sampling.borderColor, settings->borderColor, sizeof sampling.borderColor);
  return for_driver(cudaCreateTextureObject(texture, &resource, &sampling, (const void *)view));
}

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource) {
  EXPECT(resource && resource->resType == CU_RESOURCE_TYPE_ARRAY);
  return cuTexObjectCreate(surface, resource, &(CUDA_TEXTURE_DESC){.flags = CU_TRSF_READ_AS_INTEGER}, 0);
}

CUresult cuTexObjectDestroy(CUtexObject texture) { return for_driver(cudaDestroyTextureObject(texture)); }

CUresult cuSurfObjectDestroy(CUsurfObject surface) { return cuTexObjectDestroy(surface); }
