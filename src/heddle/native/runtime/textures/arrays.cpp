// Allocating, describing and freeing arrays.
#include "textures/arrays.h"

#include "api/handles.h"
#include "entry_points.h"

namespace heddle {
namespace {

struct Tables {
  Tables() {
    at_reset([](Context& context) {
      immortal<Tables>().plain.remove_all(context);
      immortal<Tables>().mipmapped.remove_all(context);
    });
  }

  HandleTable<cudaArray_t, ArrayObject> plain;  // levels too
  HandleTable<cudaMipmappedArray_t, ArrayObject> mipmapped;
};

Tables& tables() { return immortal<Tables>(); }

// The table under cudaMalloc3DArray in the Runtime API reference.
bool is_within_limits(Device& device, const ArrayShape& shape) {
  const auto [width, height, depth] = shape.extent;
  // The attributes for each further dimension follow the first.
  auto fits = [&](cudaDeviceAttr attribute, std::initializer_list<size_t> sizes) {
    for (size_t size : sizes) {
      if (!size || size > size_t(device.attribute(attribute))) return false;
      attribute = cudaDeviceAttr(attribute + 1);
    }
    return true;
  };
  const bool is_layered = shape.flags & cudaArrayLayered;
  if (shape.flags & cudaArrayTextureGather)
    return !shape.is_stack() && !depth && fits(cudaDevAttrMaxTexture2DGatherWidth, {width, height});
  if (shape.flags & cudaArrayCubemap) {
    if (width != height || depth % 6) return false;
    return is_layered ? fits(cudaDevAttrMaxTextureCubemapLayeredWidth, {width, depth})
                      : depth == 6 && fits(cudaDevAttrMaxTextureCubemapWidth, {width});
  }
  if (is_layered) {
    return height ? fits(cudaDevAttrMaxTexture2DLayeredWidth, {width, height, depth})
                  : fits(cudaDevAttrMaxTexture1DLayeredWidth, {width, depth});
  }
  if (depth) {
    return fits(cudaDevAttrMaxTexture3DWidth, {width, height, depth}) ||
           fits(cudaDevAttrMaxTexture3DWidthAlt, {width, height, depth});
  }
  if (height)
    return fits(shape.levels ? cudaDevAttrMaxTexture2DMipmappedWidth : cudaDevAttrMaxTexture2DWidth,
                {width, height});
  return fits(shape.levels ? cudaDevAttrMaxTexture1DMipmappedWidth : cudaDevAttrMaxTexture1DWidth, {width});
}

std::shared_ptr<ArrayObject> allocate(const ArrayShape& shape) {
  constexpr unsigned known =
      cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap | cudaArrayTextureGather;
  Context& context = active_context();
  require_valid(shape.format);
  require(!(shape.flags & ~known) && is_within_limits(context.device, shape));
  return std::make_shared<ArrayObject>(ArrayObject{context, context.device.create_array(shape)});
}

}  // namespace

Region ArrayObject::region(const cudaPos& at, const Box& box) const {
  auto holds = [](size_t size, size_t first, size_t count) { return first <= size && count <= size - first; };
  const auto [width, height, depth] = size();
  require(holds(width * texel_bytes(), at.x, box.width) && holds(height, at.y, box.height) &&
          holds(depth, at.z, box.depth));
  return array->region(level, at);
}

std::shared_ptr<ArrayObject> find_array(cudaArray_const_t handle) {
  return tables().plain.find(const_cast<cudaArray_t>(handle));
}

std::shared_ptr<ArrayObject> find_array(cudaMipmappedArray_const_t handle) {
  return tables().mipmapped.find(const_cast<cudaMipmappedArray_t>(handle));
}

void require_valid(const cudaChannelFormatDesc& format) {
  const auto [x, y, z, w, kind] = format;
  const bool has_size = x == 16 || x == 32 || (x == 8 && kind != cudaChannelFormatKindFloat);
  const bool has_count = z == w && (z ? z == x && y == x : !y || y == x);
  require(unsigned(kind) <= cudaChannelFormatKindFloat && has_size && has_count,
          cudaErrorInvalidChannelDescriptor);
}

cudaChannelFormatDesc api::cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

void api::cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t handle) {
  required(format) = find_array(handle)->array->shape.format;
}

void api::cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                           cudaArray_t handle) {
  const auto object = find_array(handle);
  const ArrayShape& shape = object->array->shape;
  if (format) *format = shape.format;
  if (extent) *extent = shape.extent_of(object->level);
  if (flags) *flags = shape.flags;
}

void api::cudaMallocArray(cudaArray_t* result, const cudaChannelFormatDesc* format, size_t width,
                          size_t height, unsigned flags) {
  api::cudaMalloc3DArray(result, format, {width, height, 0}, flags);
}

void api::cudaMalloc3DArray(cudaArray_t* result, const cudaChannelFormatDesc* format, cudaExtent extent,
                            unsigned flags) {
  required(result) = nullptr;
  *result = tables().plain.add(allocate({required(format), extent, flags, 0}));
}

void api::cudaMallocMipmappedArray(cudaMipmappedArray_t* result, const cudaChannelFormatDesc* format,
                                   cudaExtent extent, unsigned levels, unsigned flags) {
  required(result) = nullptr;
  ArrayShape shape = {required(format), extent, flags, 1};
  const size_t longest = greater(greater(extent.width, extent.height), shape.is_stack() ? 0 : extent.depth);
  while (shape.levels < lesser(levels, 32) && longest >> shape.levels) shape.levels++;
  const auto whole = allocate(shape);
  for (unsigned level = 0; level < shape.levels; level++) {
    whole->levels.push_back(
        tables().plain.add(std::make_shared<ArrayObject>(ArrayObject{whole->context, whole->array, level})));
  }
  *result = tables().mipmapped.add(whole);
}

void api::cudaGetMipmappedArrayLevel(cudaArray_t* result, cudaMipmappedArray_const_t handle, unsigned level) {
  const auto whole = find_array(handle);
  require(level < whole->levels.size());
  required(result) = whole->levels[level];
}

// These wait for the device first, since work in flight may still use the array.
void api::cudaFreeArray(cudaArray_t handle) {
  if (!handle) return;
  const auto object = find_array(handle);
  require(!object->array->shape.levels);
  object->context.device.synchronize();
  require(tables().plain.remove(handle), cudaErrorInvalidResourceHandle);
}

void api::cudaFreeMipmappedArray(cudaMipmappedArray_t handle) {
  if (!handle) return;
  const auto whole = find_array(handle);
  whole->context.device.synchronize();
  require(tables().mipmapped.remove(handle), cudaErrorInvalidResourceHandle);
  for (cudaArray_t level : whole->levels) tables().plain.remove(level);
}

}  // namespace heddle
