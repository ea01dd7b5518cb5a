#include "cuda/textures.h"

#include <string.h>

namespace heddle::cuda {
namespace {

TexelFormat describe(const cudaChannelFormatDesc& format) {
  const unsigned size = __builtin_ctz(format.x / 8);
  const unsigned code = format.f == cudaChannelFormatKindFloat    ? format_half * size
                        : format.f == cudaChannelFormatKindSigned ? format_signed_8 + size
                                                                  : format_unsigned_8 + size;
  return {code, channel_count(format)};
}

class CudaArray final : public Array {
 public:
  CudaArray(PrimaryContext& context, const ArrayShape& shape) : Array(shape), context_(context) {
    const ArrayDescription description = {shape.extent, describe(shape.format), shape.flags};
    check(shape.levels ? context_->cuMipmappedArrayCreate(&handle, &description, shape.levels)
                       : context_->cuArray3DCreate(&handle, &description));
  }
  ~CudaArray() override {
    const Driver& bound = context_.quietly();
    (shape.levels ? bound.cuMipmappedArrayDestroy : bound.cuArrayDestroy)(handle);
  }

  Region region(unsigned level, const cudaPos& at) override {
    ArrayHandle plain = handle;
    if (shape.levels) check(context_->cuMipmappedArrayGetLevel(&plain, handle, level));
    return {nullptr, 0, 0, plain, at};
  }

  ArrayHandle handle;

 private:
  PrimaryContext& context_;
};

class CudaAccessor final : public Accessor {
 public:
  using Destroy = Result (*Driver::*)(uint64_t);

  CudaAccessor(PrimaryContext& context, uint64_t made, Destroy destroy)
      : context_(context), destroy_(destroy) {
    handle = made;
  }
  ~CudaAccessor() override { (context_.quietly().*destroy_)(handle); }

 private:
  PrimaryContext& context_;
  const Destroy destroy_;
};

ResourceDescription describe(const Texels& texels) {
  ResourceDescription resource = {};
  if (texels.all_levels) {
    resource.type = cudaResourceTypeMipmappedArray;
    resource.handle_or_address = static_cast<CudaArray*>(texels.array)->handle;
  } else if (texels.array) {
    resource.type = cudaResourceTypeArray;
    resource.handle_or_address = texels.array->region(texels.level, {}).array;
  } else {
    resource.type = texels.height ? cudaResourceTypePitch2D : cudaResourceTypeLinear;
    resource.handle_or_address = texels.memory;
    resource.format = describe(texels.format);
    resource.width_or_bytes = texels.width * (texels.height ? 1 : texel_bytes(texels.format));
    resource.height = texels.height;
    resource.pitch = texels.pitch;
  }
  return resource;
}

SamplingDescription describe(const cudaTextureDesc& sampling) {
  SamplingDescription result = {};
  memcpy(result.address_modes, sampling.addressMode, sizeof result.address_modes);
  result.filter = sampling.filterMode;
  result.flags = (sampling.readMode == cudaReadModeElementType ? sample_as_integer : 0) |
                 (sampling.normalizedCoords ? sample_normalised_coordinates : 0) |
                 (sampling.sRGB ? sample_srgb : 0) |
                 (sampling.disableTrilinearOptimization ? sample_exact_trilinear : 0) |
                 (sampling.seamlessCubemap ? sample_seamless_cubemap : 0);
  result.max_anisotropy = sampling.maxAnisotropy;
  result.level_filter = sampling.mipmapFilterMode;
  result.level_bias = sampling.mipmapLevelBias;
  result.lowest_level = sampling.minMipmapLevelClamp;
  result.highest_level = sampling.maxMipmapLevelClamp;
  memcpy(result.border, sampling.borderColor, sizeof result.border);
  return result;
}

}  // namespace

std::unique_ptr<Array> create_array(PrimaryContext& context, const ArrayShape& shape) {
  return std::make_unique<CudaArray>(context, shape);
}

std::unique_ptr<Accessor> create_texture(PrimaryContext& context, const Texels& texels,
                                         const cudaTextureDesc& sampling, const cudaResourceViewDesc* view) {
  const ResourceDescription resource = describe(texels);
  const SamplingDescription sampler = describe(sampling);
  const ViewDescription viewed = {view ? *view : cudaResourceViewDesc{}, {}};
  uint64_t handle;
  check(context->cuTexObjectCreate(&handle, &resource, &sampler, view ? &viewed : nullptr));
  return std::make_unique<CudaAccessor>(context, handle, &Driver::cuTexObjectDestroy);
}

std::unique_ptr<Accessor> create_surface(PrimaryContext& context, Array& array, unsigned level) {
  const ResourceDescription resource = describe(Texels{array.shape.format, &array, level});
  uint64_t handle;
  check(context->cuSurfObjectCreate(&handle, &resource));
  return std::make_unique<CudaAccessor>(context, handle, &Driver::cuSurfObjectDestroy);
}

}  // namespace heddle::cuda
