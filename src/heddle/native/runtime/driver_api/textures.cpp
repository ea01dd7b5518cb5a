// Arrays, textures and surfaces. A CUarray is a cudaArray_t, and the flags and modes are numbered alike.
#include <string.h>

#include "driver_api/contexts.h"

namespace heddle {
namespace {

constexpr struct {
  CUarray_format format;
  cudaChannelFormatKind kind;
  int bits;
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

cudaChannelFormatDesc as_channels(CUarray_format format, unsigned count) {
  require(count == 1 || count == 2 || count == 4);
  for (const auto& [known, kind, bits] : formats) {
    if (known == format)
      return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
  }
  fail(cudaErrorInvalidValue);
}

CUarray_format format_of(const cudaChannelFormatDesc& channels) {
  for (const auto& [format, kind, bits] : formats) {
    if (kind == channels.f && bits == channels.x) return format;
  }
  fail(cudaErrorInvalidValue);
}

Resource as_resource(CUarray array) { return resource<api::cudaFreeArray>(cudaArray_t(array)); }
Resource as_resource(CUmipmappedArray array) {
  return resource<api::cudaFreeMipmappedArray>(cudaMipmappedArray_t(array));
}

cudaResourceDesc translate(const CUDA_RESOURCE_DESC& given) {
  require(!given.flags);
  cudaResourceDesc result = {cudaResourceType(given.resType), {}};
  const auto& linear = given.res.linear;
  const auto& pitched = given.res.pitch2D;
  switch (given.resType) {
    case CU_RESOURCE_TYPE_ARRAY:
      result.res.array = {cudaArray_t(given.res.array.hArray)};
      return result;
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      result.res.mipmap = {cudaMipmappedArray_t(given.res.mipmap.hMipmappedArray)};
      return result;
    case CU_RESOURCE_TYPE_LINEAR:
      result.res.linear = {as_pointer(linear.devPtr), as_channels(linear.format, linear.numChannels),
                           linear.sizeInBytes};
      return result;
    case CU_RESOURCE_TYPE_PITCH2D:
      result.res.pitch2D = {as_pointer(pitched.devPtr), as_channels(pitched.format, pitched.numChannels),
                            pitched.width, pitched.height, pitched.pitchInBytes};
      return result;
  }
  fail(cudaErrorInvalidValue);
}

cudaChannelFormatDesc channels_of(const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeLinear) return resource.res.linear.desc;
  if (resource.resType == cudaResourceTypePitch2D) return resource.res.pitch2D.desc;
  cudaArray_t array = resource.res.array.array;
  if (resource.resType == cudaResourceTypeMipmappedArray)
    api::cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, 0);
  cudaChannelFormatDesc channels;
  api::cudaGetChannelDesc(&channels, array);
  return channels;
}

cudaTextureDesc translate(const CUDA_TEXTURE_DESC& given, const cudaChannelFormatDesc& channels) {
  cudaTextureDesc result = {};
  for (int axis = 0; axis < 3; axis++)
    result.addressMode[axis] = cudaTextureAddressMode(given.addressMode[axis]);
  result.filterMode = cudaTextureFilterMode(given.filterMode);
  // Unlike the runtime, the driver scales short integers unless it is told not to.
  const bool scalable = channels.f != cudaChannelFormatKindFloat && channels.x < 32;
  if (scalable && !(given.flags & CU_TRSF_READ_AS_INTEGER)) result.readMode = cudaReadModeNormalizedFloat;
  result.sRGB = bool(given.flags & CU_TRSF_SRGB);
  memcpy(result.borderColor, given.borderColor, sizeof result.borderColor);
  result.normalizedCoords = bool(given.flags & CU_TRSF_NORMALIZED_COORDINATES);
  result.maxAnisotropy = given.maxAnisotropy;
  result.mipmapFilterMode = cudaTextureFilterMode(given.mipmapFilterMode);
  result.mipmapLevelBias = given.mipmapLevelBias;
  result.minMipmapLevelClamp = given.minMipmapLevelClamp;
  result.maxMipmapLevelClamp = given.maxMipmapLevelClamp;
  result.disableTrilinearOptimization = bool(given.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION);
  result.seamlessCubemap = bool(given.flags & CU_TRSF_SEAMLESS_CUBEMAP);
  return result;
}

}  // namespace

void api::cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  const CUDA_ARRAY3D_DESCRIPTOR flat = {required(shape).Width, shape->Height,      0,
                                        shape->Format,         shape->NumChannels, 0};
  api::cuArray3DCreate(array, &flat);
}

void api::cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  bound_context();
  require(array && shape && shape->Width);
  const cudaChannelFormatDesc channels = as_channels(shape->Format, shape->NumChannels);
  cudaArray_t created;
  api::cudaMalloc3DArray(&created, &channels, {shape->Width, shape->Height, shape->Depth}, shape->Flags);
  give_to_current_context(as_resource(*array = CUarray(created)));
}

void api::cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR whole;
  api::cuArray3DGetDescriptor(&whole, array);
  require(!whole.Depth);
  required(shape) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
}

void api::cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  cudaChannelFormatDesc channels;
  cudaExtent extent;
  unsigned flags;
  api::cudaArrayGetInfo(&channels, &extent, &flags, cudaArray_t(array));
  required(shape) = {
      extent.width, extent.height, extent.depth, format_of(channels), channels.z ? 4u : channels.y ? 2u : 1u,
      flags};
}

void api::cuArrayDestroy(CUarray array) {
  require(array, cudaErrorInvalidResourceHandle);
  api::cudaFreeArray(cudaArray_t(array));
  disown(as_resource(array));
}

void api::cuMipmappedArrayCreate(CUmipmappedArray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                 unsigned levels) {
  bound_context();
  require(array && shape && shape->Width);
  const cudaChannelFormatDesc channels = as_channels(shape->Format, shape->NumChannels);
  cudaMipmappedArray_t created;
  api::cudaMallocMipmappedArray(&created, &channels, {shape->Width, shape->Height, shape->Depth}, levels,
                                shape->Flags);
  give_to_current_context(as_resource(*array = CUmipmappedArray(created)));
}

void api::cuMipmappedArrayGetLevel(CUarray* result, CUmipmappedArray array, unsigned level) {
  cudaArray_t found;
  api::cudaGetMipmappedArrayLevel(&found, cudaMipmappedArray_t(array), level);
  required(result) = CUarray(found);
}

void api::cuMipmappedArrayDestroy(CUmipmappedArray array) {
  require(array, cudaErrorInvalidResourceHandle);
  api::cudaFreeMipmappedArray(cudaMipmappedArray_t(array));
  disown(as_resource(array));
}

void api::cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* texels,
                            const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  bound_context();
  if (view)
    fail(cudaErrorNotSupported, "the driver API offers no resource views; use cudaCreateTextureObject");
  const cudaResourceDesc resource = translate(required(texels));
  const cudaTextureDesc sampler = translate(required(sampling), channels_of(resource));
  api::cudaCreateTextureObject(texture, &resource, &sampler, nullptr);
}

void api::cuTexObjectDestroy(CUtexObject texture) {
  bound_context();
  api::cudaDestroyTextureObject(texture);
}

void api::cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* texels) {
  bound_context();
  const cudaResourceDesc resource = translate(required(texels));
  api::cudaCreateSurfaceObject(surface, &resource);
}

void api::cuSurfObjectDestroy(CUsurfObject surface) {
  bound_context();
  api::cudaDestroySurfaceObject(surface);
}

}  // namespace heddle
