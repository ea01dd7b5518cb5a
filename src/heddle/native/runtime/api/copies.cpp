// Copies and fills: linear, pitched, between devices, and to and from variables.
//
// Which of them block follows "API synchronization behavior" in the CUDA Runtime API reference.
#include "api/copies.h"

#include "api/memory.h"
#include "api/streams.h"
#include "entry_points.h"
#include "modules.h"
#include "support/arithmetic.h"
#include "textures/arrays.h"

namespace heddle {
namespace {

bool is_empty(const Box& box) { return !box.width || !box.height || !box.depth; }

Region linear(const void* begin, size_t bytes) { return pitched(begin, bytes, 1); }

Region placed(const cudaPitchedPtr& memory, const cudaPos& at, const Box& box, cudaError_t too_narrow) {
  require(saturating_multiply_add(at.x, 1, box.width) <= memory.pitch || box.height * box.depth <= 1,
          too_narrow);
  require(box.height <= memory.ysize || (box.depth <= 1 && !memory.ysize),
          box.depth > 1 ? too_narrow : cudaErrorInvalidValue);
  require(saturating_multiply_add(at.y, 1, box.height) <= memory.ysize || (box.depth <= 1 && at.z == 0));
  const size_t pitch =
      box.height * box.depth <= 1 && !at.y && !at.z ? greater(memory.pitch, box.width) : memory.pitch;
  Region region = pitched(memory.ptr, pitch, greater(memory.ysize, box.height));
  region.begin += at.x + at.y * region.row_pitch + at.z * region.slice_pitch;
  return region;
}

// Returns the allocation that holds the whole box, or none for pageable host memory.
OwnedAllocation check_region(const Region& region, const Box& box, bool on_device) {
  if (region.array) return {{static_cast<char*>(region.array), 0, MemoryKind::device}, nullptr};
  require(region.begin);
  const OwnedAllocation allocation =
      on_device ? find_any_allocation(region.begin) : find_allocation(region.begin);
  const size_t slice = saturating_multiply_add(box.height - 1, region.row_pitch, box.width);
  const size_t span = saturating_multiply_add(box.depth - 1, region.slice_pitch, slice);
  require(allocation ? allocation.holds(region.begin, span) : !on_device && span <= PTRDIFF_MAX);
  return allocation;
}

bool host_can_see(const OwnedAllocation& allocation) {
  return !allocation || allocation.kind != MemoryKind::device;
}

void copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, const Box& box,
             cudaMemcpyKind kind, Ordering ordering) {
  require(!box.height || (box.width <= to_pitch && box.width <= from_pitch),
          box.height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
  copy(pitched(to, to_pitch, box.height), pitched(from, from_pitch, box.height), box, kind, ordering);
}

// If an array takes part, the width and the array's own x count its texels rather than bytes.
void copy_3d(const cudaMemcpy3DParms& p, Ordering ordering) {
  require(!(p.dstArray && p.dstPtr.ptr) && !(p.srcArray && p.srcPtr.ptr));
  const auto target = p.dstArray ? find_array(p.dstArray) : nullptr;
  const auto source = p.srcArray ? find_array(p.srcArray) : nullptr;
  const size_t unit = target ? target->texel_bytes() : source ? source->texel_bytes() : 1;
  require(!source || source->texel_bytes() == unit);
  const Box box = {saturating_multiply_add(p.extent.width, unit), p.extent.height, p.extent.depth};
  const cudaError_t too_narrow = target || source ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue;
  auto side = [&](const ArrayObject* array, const cudaPitchedPtr& memory, const cudaPos& at) {
    return array ? array->region({saturating_multiply_add(at.x, unit), at.y, at.z}, box)
                 : placed(memory, at, box, too_narrow);
  };
  copy(side(target.get(), p.dstPtr, p.dstPos), side(source.get(), p.srcPtr, p.srcPos), box, p.kind, ordering);
}

// The blocking form is ordered with the work of both devices, and a stream belongs to only one.
template <class Submit>
void between_devices(int to_device, int from_device, Ordering ordering, Submit submit) {
  Context &target = context_at(to_device), &source = context_at(from_device);
  if (ordering.blocking) {
    source.synchronize();
    target.synchronize();
  }
  submit();
  if (ordering.blocking) api::cudaStreamSynchronize(ordering.stream);
}

void copy_between_devices(void* to, int to_device, const void* from, int from_device, size_t bytes,
                          Ordering ordering) {
  between_devices(to_device, from_device, ordering, [&] {
    copy(linear(to, bytes), linear(from, bytes), {bytes}, cudaMemcpyDeviceToDevice, ordering);
  });
}

void copy_between_devices(const cudaMemcpy3DPeerParms& p, Ordering ordering) {
  between_devices(p.dstDevice, p.srcDevice, ordering, [&] {
    copy_3d(
        {p.srcArray, p.srcPos, p.srcPtr, p.dstArray, p.dstPos, p.dstPtr, p.extent, cudaMemcpyDeviceToDevice},
        ordering);
  });
}

Region part_of_variable(const void* symbol, size_t offset, size_t bytes) {
  if (!bytes) return {};
  const Allocation variable = find_variable(active_context(), symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  return linear(variable.begin + offset, bytes);
}

void copy_to_variable(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                      Ordering ordering) {
  const Region to = part_of_variable(symbol, offset, bytes);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
  copy(to, linear(from, bytes), {bytes}, kind == cudaMemcpyDefault ? cudaMemcpyHostToDevice : kind, ordering);
}

void copy_from_variable(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                        Ordering ordering) {
  const Region from = part_of_variable(symbol, offset, bytes);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
  copy(linear(to, bytes), from, {bytes}, kind == cudaMemcpyDefault ? cudaMemcpyDeviceToHost : kind, ordering);
}

void fill(const Region& region, const Box& box, int value, Ordering ordering, unsigned element_bytes = 1) {
  const auto handle = find_stream(ordering.stream);
  if (is_empty(box)) return;
  require(box.height <= 1 || box.width <= region.row_pitch);
  const OwnedAllocation target = check_region(region, box, true);
  require(!target.read_only);
  handle->stream->fill(region, box, {unsigned(value) & (~0u >> (32 - 8 * element_bytes)), element_bytes});
  if (ordering.blocking && host_can_see(target)) handle->stream->synchronize();
}

void fill_3d(const cudaPitchedPtr& memory, int value, const cudaExtent& extent, Ordering ordering) {
  require(extent.depth <= 1 || extent.height <= memory.ysize);
  fill(pitched(memory.ptr, memory.pitch, memory.ysize), {extent.width, extent.height, extent.depth}, value,
       ordering);
}

}  // namespace

Region pitched(const void* begin, size_t row_pitch, size_t rows) {
  return {static_cast<char*>(const_cast<void*>(begin)), row_pitch, saturating_multiply_add(row_pitch, rows)};
}

void copy(const Region& to, const Region& from, const Box& box, cudaMemcpyKind kind, Ordering ordering) {
  const auto handle = find_stream(ordering.stream);
  if (is_empty(box)) return;
  require(unsigned(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  require(kind == cudaMemcpyDefault || ((to_device || !to.array) && (from_device || !from.array)),
          cudaErrorInvalidMemcpyDirection);
  const OwnedAllocation target = check_region(to, box, to_device),
                        source = check_region(from, box, from_device);
  require(!target.read_only);
  handle->stream->copy({to, from, box, !source});
  if ((!target && !handle->records) || (ordering.blocking && (host_can_see(target) || host_can_see(source))))
    handle->stream->synchronize();
}

void fill_elements(const Elements& elements, unsigned value, Ordering ordering) {
  const auto& [begin, pitch, bytes, width, height] = elements;
  require(bytes == 1 || bytes == 2 || bytes == 4);
  require(uintptr_t(begin) % bytes == 0 && (height <= 1 || pitch % bytes == 0));
  fill(pitched(begin, pitch, height), {saturating_multiply_add(width, bytes), height}, value, ordering,
       bytes);
}

void api::cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  copy(linear(to, bytes), linear(from, bytes), {bytes}, kind, blocking);
}

void api::cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                          cudaStream_t stream) {
  copy(linear(to, bytes), linear(from, bytes), {bytes}, kind, in(stream));
}

void api::cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, cudaMemcpyKind kind) {
  copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind, blocking);
}

void api::cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                            size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind, in(stream));
}

void api::cudaMemcpy3D(const cudaMemcpy3DParms* p) { copy_3d(required(p), blocking); }
void api::cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  copy_3d(required(p), in(stream));
}

void api::cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  copy_between_devices(to, to_device, from, from_device, bytes, blocking);
}

void api::cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                              cudaStream_t stream) {
  copy_between_devices(to, to_device, from, from_device, bytes, in(stream));
}

void api::cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) { copy_between_devices(required(p), blocking); }
void api::cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  copy_between_devices(required(p), in(stream));
}

void api::cudaGetSymbolAddress(void** address, const void* symbol) {
  required(address) = find_variable(active_context(), symbol).begin;
}
void api::cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  required(bytes) = find_variable(active_context(), symbol).bytes;
}

void api::cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                             cudaMemcpyKind kind) {
  copy_to_variable(symbol, from, bytes, offset, kind, blocking);
}

void api::cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                  cudaMemcpyKind kind, cudaStream_t stream) {
  copy_to_variable(symbol, from, bytes, offset, kind, in(stream));
}

void api::cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  copy_from_variable(to, symbol, bytes, offset, kind, blocking);
}

void api::cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  copy_from_variable(to, symbol, bytes, offset, kind, in(stream));
}

void api::cudaMemset(void* to, int value, size_t bytes) { fill(linear(to, bytes), {bytes}, value, blocking); }

void api::cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  fill(linear(to, bytes), {bytes}, value, in(stream));
}

void api::cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  fill(pitched(to, pitch, height), {width, height}, value, blocking);
}

void api::cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                            cudaStream_t stream) {
  fill(pitched(to, pitch, height), {width, height}, value, in(stream));
}

void api::cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  fill_3d(to, value, extent, blocking);
}

void api::cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  fill_3d(to, value, extent, in(stream));
}

}  // namespace heddle
