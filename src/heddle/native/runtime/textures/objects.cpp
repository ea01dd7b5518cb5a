// Texture objects and surface objects.
#include "textures/objects.h"

#include <map>

#include "api/memory.h"
#include "entry_points.h"
#include "support/threads.h"
#include "textures/arrays.h"

namespace heddle {
namespace {

struct Object {
  Context& context;
  std::unique_ptr<Accessor> accessor;
  cudaResourceDesc resource;
  cudaTextureDesc sampling = {};
  cudaResourceViewDesc view = {};
};

// Kernels use the handles, so the devices choose them, and two cards may choose the same.
class ObjectTable {
 public:
  uint64_t add(Object object) {
    const uint64_t handle = object.accessor->handle;
    Lock lock(mutex_);
    objects_.emplace(Key{handle, object.context.ordinal}, std::make_shared<Object>(std::move(object)));
    return handle;
  }

  std::shared_ptr<Object> find_or_null(uint64_t handle) {
    const int current = current_context().ordinal;
    Lock lock(mutex_);
    auto found = objects_.find({handle, current});
    if (found == objects_.end()) found = objects_.lower_bound({handle, 0});
    return found != objects_.end() && found->first.first == handle ? found->second : nullptr;
  }

  std::shared_ptr<Object> find(uint64_t handle) {
    std::shared_ptr<Object> object = find_or_null(handle);
    require(object != nullptr);
    return object;
  }

  // Programs destroy an object while their kernel still runs, or destroy it twice, and get away with both on
  // a card.
  void destroy(uint64_t handle) {
    const auto object = find_or_null(handle);
    if (!object) return;
    object->context.device.synchronize();
    Lock lock(mutex_);
    objects_.erase({handle, object->context.ordinal});
  }

  void remove_all(const Context& context) {
    Lock lock(mutex_);
    for (auto entry = objects_.begin(); entry != objects_.end();)
      entry = &entry->second->context == &context ? objects_.erase(entry) : std::next(entry);
  }

 private:
  using Key = std::pair<uint64_t, int>;
  Mutex mutex_;
  std::map<Key, std::shared_ptr<Object>> objects_;
};

struct ObjectTables {
  ObjectTables() {
    at_reset([](Context& context) {
      immortal<ObjectTables>().textures.remove_all(context);
      immortal<ObjectTables>().surfaces.remove_all(context);
    });
  }

  ObjectTable textures, surfaces;
};

ObjectTables& object_tables() { return immortal<ObjectTables>(); }

Texels texels_of(Context& context, const ArrayObject& object, bool all_levels) {
  require(&object.context == &context, cudaErrorInvalidResourceHandle);
  return {object.array->shape.format, object.array.get(), object.level, all_levels};
}

Texels texels_of(Device& device, void* memory, const cudaChannelFormatDesc& format, size_t width,
                 size_t height, size_t pitch) {
  require_valid(format);
  require(memory && uintptr_t(memory) % device.attribute(cudaDevAttrTextureAlignment) == 0);
  require(bool(find_any_allocation(memory)));
  return {format, nullptr, 0, false, static_cast<char*>(memory), width, height, pitch};
}

Texels checked_texels(Context& context, const cudaResourceDesc& resource) {
  Device& device = context.device;
  auto limit = [&](cudaDeviceAttr attribute) { return size_t(device.attribute(attribute)); };
  switch (resource.resType) {
    case cudaResourceTypeArray:
      return texels_of(context, *find_array(resource.res.array.array), false);
    case cudaResourceTypeMipmappedArray:
      return texels_of(context, *find_array(resource.res.mipmap.mipmap), true);
    case cudaResourceTypeLinear: {
      const auto& linear = resource.res.linear;
      Texels texels = texels_of(device, linear.devPtr, linear.desc, 0, 0, 0);
      texels.width = linear.sizeInBytes / texel_bytes(linear.desc);
      require(texels.width <= limit(cudaDevAttrMaxTexture1DLinearWidth));
      return texels;
    }
    case cudaResourceTypePitch2D: {
      const auto [memory, format, width, height, pitch] = resource.res.pitch2D;
      const Texels texels = texels_of(device, memory, format, width, height, pitch);
      require(width && width <= limit(cudaDevAttrMaxTexture2DLinearWidth));
      require(height && height <= limit(cudaDevAttrMaxTexture2DLinearHeight));
      require(pitch <= limit(cudaDevAttrMaxTexture2DLinearPitch) &&
              pitch % limit(cudaDevAttrTexturePitchAlignment) == 0);
      return texels;
    }
  }
  fail(cudaErrorInvalidValue);
}

void check_view(const Texels& texels, const cudaResourceViewDesc& view) {
  require(texels.array && unsigned(view.format) <= cudaResViewFormatFloat4);
  const ArrayShape& shape = texels.array->shape;
  const cudaExtent extent = shape.extent_of(texels.level);
  require(texel_bytes(viewed_format(texels.format, &view)) == texel_bytes(texels.format));
  require(view.width == extent.width && view.height == extent.height && view.depth == extent.depth);
  require(view.firstMipmapLevel <= view.lastMipmapLevel &&
          view.lastMipmapLevel < (texels.all_levels ? shape.levels : 1));
  require(view.firstLayer <= view.lastLayer &&
          view.lastLayer < (shape.flags & cudaArrayLayered ? extent.depth : 1));
}

void check_sampling(const cudaTextureDesc& sampling, const cudaChannelFormatDesc& format) {
  for (cudaTextureAddressMode mode : sampling.addressMode) require(unsigned(mode) <= cudaAddressModeBorder);
  require(unsigned(sampling.filterMode) <= cudaFilterModeLinear &&
          unsigned(sampling.mipmapFilterMode) <= cudaFilterModeLinear &&
          unsigned(sampling.readMode) <= cudaReadModeNormalizedFloat);
  const bool is_integer = format.f != cudaChannelFormatKindFloat;
  const bool can_normalise = is_integer && format.x <= 16,
             normalises = sampling.readMode == cudaReadModeNormalizedFloat;
  require(!is_integer || (can_normalise && normalises) || sampling.filterMode == cudaFilterModePoint,
          cudaErrorInvalidFilterSetting);
  require(can_normalise || !normalises, cudaErrorInvalidNormSetting);
}

}  // namespace

std::unique_ptr<Accessor> create_texture(Context& context, const cudaResourceDesc& resource,
                                         const cudaTextureDesc& sampling, const cudaResourceViewDesc* view) {
  const Texels texels = checked_texels(context, resource);
  if (view) check_view(texels, *view);
  check_sampling(sampling, viewed_format(texels.format, view));
  return context.device.create_texture(texels, sampling, view);
}

std::unique_ptr<Accessor> create_surface(Context& context, const cudaResourceDesc& resource) {
  require(resource.resType == cudaResourceTypeArray);
  const Texels texels = checked_texels(context, resource);
  return context.device.create_surface(*texels.array, texels.level);
}

void api::cudaCreateTextureObject(cudaTextureObject_t* result, const cudaResourceDesc* resource,
                                  const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  require(result && resource && sampling);
  Context& context = active_context();
  Object object = {context, create_texture(context, *resource, *sampling, view), *resource, *sampling};
  if (view) object.view = *view;
  *result = object_tables().textures.add(std::move(object));
}

void api::cudaDestroyTextureObject(cudaTextureObject_t handle) { object_tables().textures.destroy(handle); }

void api::cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t handle) {
  required(resource) = object_tables().textures.find(handle)->resource;
}

void api::cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t handle) {
  required(sampling) = object_tables().textures.find(handle)->sampling;
}

void api::cudaGetTextureObjectResourceViewDesc(cudaResourceViewDesc* view, cudaTextureObject_t handle) {
  required(view) = object_tables().textures.find(handle)->view;
}

void api::cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* format,
                                               int device) {
  require_valid(required(format));
  required(width) = context_at(device).device.attribute(cudaDevAttrMaxTexture1DLinearWidth);
}

void api::cudaCreateSurfaceObject(cudaSurfaceObject_t* result, const cudaResourceDesc* resource) {
  require(result && resource);
  Context& context = active_context();
  *result = object_tables().surfaces.add({context, create_surface(context, *resource), *resource});
}

void api::cudaDestroySurfaceObject(cudaSurfaceObject_t handle) { object_tables().surfaces.destroy(handle); }

void api::cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
  required(resource) = object_tables().surfaces.find(handle)->resource;
}

}  // namespace heddle
