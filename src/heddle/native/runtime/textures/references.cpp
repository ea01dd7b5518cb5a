// Texture and surface references. In device code a reference is a variable that holds an object's handle, and
// binding it stores one there.
#include "textures/references.h"

#include <string.h>

#include <map>

#include "api/memory.h"
#include "entry_points.h"
#include "modules.h"
#include "support/threads.h"
#include "textures/arrays.h"
#include "textures/objects.h"

namespace heddle {
namespace {

struct Declaration {
  bool is_texture;
  cudaTextureReadMode read_mode;
};

struct Binding {
  std::unique_ptr<Accessor> accessor;
  cudaResourceDesc resource;
  size_t offset;
  const textureReference* reference;  // null for a surface, and once unbound
  textureReference settings;          // as they were when the accessor was made
};

struct References {
  References() {
    at_reset([](Context& context) {
      Lock lock(immortal<References>().binding);
      immortal<References>().bindings.erase(&context);
    });
  }

  // Binding loads modules, so it must not hold up a library that registers under the loader's lock.
  Mutex binding, declaring;
  std::map<const void*, Declaration> declarations;
  std::map<Context*, std::map<const void*, Binding>> bindings;
};

References& references() { return immortal<References>(); }

std::atomic<bool> any_texture_was_bound;  // Launches of other programs pay for nothing more than this.

void declare(void** module, const void* shadow, const char* name, Declaration declaration) {
  api::__cudaRegisterVar(module, shadow, nullptr, name, 0, sizeof(uint64_t), 0, 0);
  Lock lock(references().declaring);
  references().declarations.emplace(shadow, declaration);
}

Declaration declaration_of(const void* shadow, bool is_texture) {
  Lock lock(references().declaring);
  const auto found = references().declarations.find(shadow);
  require(found != references().declarations.end() && found->second.is_texture == is_texture,
          is_texture ? cudaErrorInvalidTexture : cudaErrorInvalidSurface);
  return found->second;
}

// Kernels that were launched before keep the old binding, so this waits for them.
void publish(Context& context, const void* shadow, uint64_t handle) {
  if (!has_variable(context, shadow)) return;  // It is static, and no kernel uses it.
  context.device.synchronize();
  api::cudaMemcpyToSymbol(shadow, &handle, sizeof handle, 0, cudaMemcpyHostToDevice);
  context.device.synchronize();
}

cudaTextureDesc sampling_of(const textureReference& reference, const cudaResourceDesc& resource) {
  cudaTextureDesc sampling = {};
  sampling.readMode = declaration_of(&reference, true).read_mode;
  sampling.sRGB = reference.sRGB;
  if (resource.resType == cudaResourceTypeLinear) return sampling;  // Nothing else applies to tex1Dfetch.
  memcpy(sampling.addressMode, reference.addressMode, sizeof sampling.addressMode);
  sampling.filterMode = reference.filterMode;
  sampling.normalizedCoords = reference.normalized;
  sampling.maxAnisotropy = reference.maxAnisotropy;
  sampling.mipmapFilterMode = reference.mipmapFilterMode;
  sampling.mipmapLevelBias = reference.mipmapLevelBias;
  sampling.minMipmapLevelClamp = reference.minMipmapLevelClamp;
  sampling.maxMipmapLevelClamp = reference.maxMipmapLevelClamp;
  sampling.disableTrilinearOptimization = reference.disableTrilinearOptimization;
  return sampling;
}

Binding publish_texture(Context& context, const textureReference* reference, const cudaResourceDesc& resource,
                        size_t offset) {
  auto accessor = create_texture(context, resource, sampling_of(*reference, resource));
  publish(context, reference, accessor->handle);
  return {std::move(accessor), resource, offset, reference, *reference};
}

void bind_texture(const textureReference* reference, const cudaResourceDesc& resource, size_t offset = 0) {
  declaration_of(reference, true);
  Context& context = active_context();
  Lock lock(references().binding);
  Binding binding = publish_texture(context, reference, resource, offset);
  references().bindings[&context][reference] = std::move(binding);
  any_texture_was_bound = true;
}

// A texture starts at an aligned address, and the program adds the distance from there to its indices.
size_t misalignment(const void* memory, size_t* result) {
  const size_t offset = uintptr_t(memory) % current_context().device.attribute(cudaDevAttrTextureAlignment);
  require(result || !offset);
  if (result) *result = offset;
  return offset;
}

void* before(const void* memory, size_t offset) {
  return reinterpret_cast<void*>(uintptr_t(memory) - offset);
}

cudaResourceDesc resource_of(cudaArray_const_t array, const cudaChannelFormatDesc& format) {
  require_valid(format);
  require(texel_bytes(format) == find_array(array)->texel_bytes(), cudaErrorInvalidChannelDescriptor);
  return {cudaResourceTypeArray, {{const_cast<cudaArray_t>(array)}}};
}

bool is_freed(const cudaResourceDesc& resource) {
  try {
    if (resource.resType == cudaResourceTypeArray) return !find_array(resource.res.array.array);
    if (resource.resType == cudaResourceTypeMipmappedArray) return !find_array(resource.res.mipmap.mipmap);
    return !find_any_allocation(resource.res.linear.devPtr);
  } catch (const Failure&) {
    return true;
  }
}

}  // namespace

void refresh_texture_references(Context& context) {
  if (!any_texture_was_bound.load(std::memory_order_relaxed)) return;
  Lock lock(references().binding);
  for (auto& [shadow, binding] : references().bindings[&context]) {
    const textureReference* reference = binding.reference;
    if (!reference || !memcmp(reference, &binding.settings, sizeof *reference)) continue;
    binding.settings = *reference;
    if (!is_freed(binding.resource))
      binding = publish_texture(context, reference, binding.resource, binding.offset);
  }
}

void api::__cudaRegisterTexture(void** module, const textureReference* shadow, char*, const char* name, int,
                                int read_mode, int) {
  declare(module, shadow, name, {true, cudaTextureReadMode(read_mode)});
}

void api::__cudaRegisterSurface(void** module, const surfaceReference* shadow, char*, const char* name, int,
                                int) {
  declare(module, shadow, name, {false, cudaReadModeElementType});
}

void api::cudaBindTexture(size_t* result, const textureReference* reference, const void* memory,
                          const cudaChannelFormatDesc* format, size_t bytes) {
  // The size defaults to UINT_MAX, which means as much as there is.
  if (bytes == UINT_MAX) {
    require_valid(required(format));
    const OwnedAllocation allocation = find_any_allocation(memory);
    require(bool(allocation));
    const size_t most = current_context().device.attribute(cudaDevAttrMaxTexture1DLinearWidth);
    bytes = lesser(allocation.begin + allocation.bytes - static_cast<const char*>(memory),
                   most * texel_bytes(*format));
  }
  const size_t offset = misalignment(memory, result);
  cudaResourceDesc resource = {cudaResourceTypeLinear, {}};
  resource.res.linear = {before(memory, offset), required(format), saturating_multiply_add(bytes, 1, offset)};
  bind_texture(reference, resource, offset);
}

void api::cudaBindTexture2D(size_t* result, const textureReference* reference, const void* memory,
                            const cudaChannelFormatDesc* format, size_t width, size_t height, size_t pitch) {
  require_valid(required(format));
  const size_t offset = misalignment(memory, result);
  cudaResourceDesc resource = {cudaResourceTypePitch2D, {}};
  resource.res.pitch2D = {before(memory, offset), *format, width + offset / texel_bytes(*format), height,
                          pitch};
  bind_texture(reference, resource, offset);
}

void api::cudaBindTextureToArray(const textureReference* reference, cudaArray_const_t array,
                                 const cudaChannelFormatDesc* format) {
  bind_texture(reference, resource_of(array, required(format)));
}

void api::cudaBindTextureToMipmappedArray(const textureReference* reference, cudaMipmappedArray_const_t array,
                                          const cudaChannelFormatDesc* format) {
  require(texel_bytes(required(format)) == find_array(array)->texel_bytes(),
          cudaErrorInvalidChannelDescriptor);
  cudaResourceDesc resource = {cudaResourceTypeMipmappedArray, {}};
  resource.res.mipmap = {const_cast<cudaMipmappedArray_t>(array)};
  bind_texture(reference, resource);
}

// The accessor stays until the next binding, so this need not wait for the kernels that use it.
void api::cudaUnbindTexture(const textureReference* reference) {
  declaration_of(reference, true);
  Context& context = active_context();
  Lock lock(references().binding);
  references().bindings[&context][reference].reference = nullptr;
}

void api::cudaGetTextureAlignmentOffset(size_t* offset, const textureReference* reference) {
  declaration_of(reference, true);
  Context& context = active_context();
  Lock lock(references().binding);
  const Binding& binding = references().bindings[&context][reference];
  require(binding.reference, cudaErrorInvalidTextureBinding);
  required(offset) = binding.offset;
}

void api::cudaGetTextureReference(const textureReference** reference, const void* symbol) {
  declaration_of(symbol, true);
  required(reference) = static_cast<const textureReference*>(symbol);
}

void api::cudaBindSurfaceToArray(const surfaceReference* reference, cudaArray_const_t array,
                                 const cudaChannelFormatDesc* format) {
  declaration_of(reference, false);
  Context& context = active_context();
  Lock lock(references().binding);
  auto accessor = create_surface(context, resource_of(array, required(format)));
  publish(context, reference, accessor->handle);
  references().bindings[&context][reference].accessor = std::move(accessor);
}

void api::cudaGetSurfaceReference(const surfaceReference** reference, const void* symbol) {
  declaration_of(symbol, false);
  required(reference) = static_cast<const surfaceReference*>(symbol);
}

}  // namespace heddle
