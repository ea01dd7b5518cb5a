// Device, managed, pinned and registered memory.
#include "api/memory.h"

#include <map>

#include "api/streams.h"
#include "driver_api/mappings.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "pools/pools.h"
#include "managed_variables.h"
#include "support/arithmetic.h"
#include "support/threads.h"

namespace heddle {
namespace {

constexpr size_t pitch_alignment = 512;

struct Table {
  Mutex mutex;
  // By end address, so that upper_bound(p) is the only one that can hold p.
  std::map<const char*, OwnedAllocation> allocations;
  uint64_t last_serial = 0;

  OwnedAllocation first_overlap(const void* address, size_t bytes) {
    const char* begin = static_cast<const char*>(address);
    auto next = allocations.upper_bound(begin);
    return next != allocations.end() && next->second.begin < begin + bytes ? next->second : OwnedAllocation{};
  }
  void add(OwnedAllocation allocation) {
    allocation.serial = ++last_serial;
    allocations.emplace(allocation.begin + allocation.bytes, allocation);
  }
};

Table& table() { return immortal<Table>(); }

void allocate(void** result, size_t bytes, MemoryKind kind, unsigned flags = 0) {
  required(result) = nullptr;
  Context& context = active_context();
  require_capture_allows_call();
  if (bytes == 0) return;
  OwnedAllocation allocation = {{nullptr, bytes, kind, flags}, &context};
  if (!succeeds([&] { context.device.allocate(allocation); })) {
    empty_pools(context);
    context.device.allocate(allocation);
  }
  add_allocation(allocation);
  *result = allocation.begin;
}

// Waits for the device first, as CUDA does, since work in flight may still use the memory.
void release(const OwnedAllocation& allocation) {
  require_capture_allows_call();
  allocation.context->synchronize();
  if (allocation.lender) return allocation.lender->take_back(allocation, nullptr);
  remove_allocation(allocation);
  allocation.context->device.release(allocation);
}

bool is_host(const Allocation& allocation) {
  return allocation.kind == MemoryKind::pinned || allocation.kind == MemoryKind::registered;
}

OwnedAllocation host_allocation(const void* address) {
  const OwnedAllocation allocation = find_allocation(address);
  require(allocation && is_host(allocation));
  return allocation;
}

void require_managed(const void* address, size_t bytes) {
  const OwnedAllocation allocation = find_allocation(address);
  require(allocation && allocation.kind == MemoryKind::managed && allocation.holds(address, bytes));
}

bool takes_location(cudaMemoryAdvise advice) {
  return advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
}

int device_at(const cudaMemLocation& location) {
  require(location.type >= cudaMemLocationTypeDevice && location.type <= cudaMemLocationTypeHostNumaCurrent);
  return location.type == cudaMemLocationTypeDevice ? context_at(location.id).ordinal : cudaCpuDeviceId;
}

// The device's own number for a location. Logical devices are all the first real one.
int real_location(int device) { return device != cudaCpuDeviceId && context_at(device).logical ? 0 : device; }

}  // namespace

OwnedAllocation find_allocation(const void* address) {
  if (const OwnedAllocation variable = find_managed_variable(address)) return variable;
  Lock lock(table().mutex);
  return table().first_overlap(address, 1);
}

OwnedAllocation find_any_allocation(const void* address) {
  if (const OwnedAllocation known = find_allocation(address)) return known;
  if (const OwnedAllocation mapped = find_accessible_mappings(address)) return mapped;
  Context& context = current_context();
  return {context.device.find_foreign(address), &context};
}

void add_allocation(const OwnedAllocation& allocation) {
  Lock lock(table().mutex);
  table().add(allocation);
}

void remove_allocation(const OwnedAllocation& allocation) {
  Lock lock(table().mutex);
  require(table().allocations.erase(allocation.begin + allocation.bytes));
}

void release_allocations(Context& context) {
  Lock lock(table().mutex);
  for (auto entry = table().allocations.begin(); entry != table().allocations.end();) {
    if (entry->second.context == &context) {
      if (!entry->second.lender) context.device.release(entry->second);
      entry = table().allocations.erase(entry);
    } else {
      ++entry;
    }
  }
}

void api::cudaMalloc(void** result, size_t bytes) { allocate(result, bytes, MemoryKind::device); }

void api::cudaMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  require(width <= SIZE_MAX - pitch_alignment, cudaErrorMemoryAllocation);
  required(pitch) = round_up(width, pitch_alignment);
  api::cudaMalloc(result, saturating_multiply_add(*pitch, height));
}

void api::cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  required(result) = {nullptr, 0, extent.width, extent.height};
  api::cudaMallocPitch(&result->ptr, &result->pitch, extent.width,
                       saturating_multiply_add(extent.height, extent.depth));
}

void api::cudaMallocManaged(void** result, size_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  allocate(result, bytes, MemoryKind::managed, flags);
}

void api::cudaMallocHost(void** result, size_t bytes) {
  api::cudaHostAlloc(result, bytes, cudaHostAllocDefault);
}

void api::cudaHostAlloc(void** result, size_t bytes, unsigned flags) {
  require(!(flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)));
  allocate(result, bytes, MemoryKind::pinned, flags);
}

void api::cudaFree(void* address) {
  active_context();  // cudaFree(0) is the customary way to start a device.
  require_capture_allows_call();
  if (!address) return;
  const OwnedAllocation allocation = find_allocation(address);
  require(allocation.begin == address && !is_host(allocation));
  release(allocation);
}

void api::cudaFreeHost(void* address) {
  active_context();
  if (!address) return;
  const OwnedAllocation allocation = find_allocation(address);
  require(allocation.begin == address && allocation.kind == MemoryKind::pinned);
  release(allocation);
}

void api::cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  constexpr unsigned known =
      cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly;
  require(address && bytes && bytes <= UINTPTR_MAX - uintptr_t(address) && !(flags & ~known));
  OwnedAllocation allocation = {{static_cast<char*>(address), bytes, MemoryKind::registered, flags},
                                &active_context()};
  require_capture_allows_call();
  Lock lock(table().mutex);
  if (const OwnedAllocation other = table().first_overlap(address, bytes)) {
    fail(other.kind == MemoryKind::registered ? cudaErrorHostMemoryAlreadyRegistered : cudaErrorInvalidValue);
  }
  allocation.context->device.allocate(allocation);
  table().add(allocation);
}

void api::cudaHostUnregister(void* address) {
  require(address);
  const OwnedAllocation allocation = find_allocation(address);
  require(bool(allocation), cudaErrorHostMemoryNotRegistered);
  require(allocation.begin == address && allocation.kind == MemoryKind::registered);
  release(allocation);
}

void api::cudaHostGetDevicePointer(void** result, void* host, unsigned flags) {
  require(flags == 0);
  host_allocation(host);
  required(result) = active_context().device.device_address(host);
}

void api::cudaHostGetFlags(unsigned* flags, void* host) {
  required(flags) =
      host_allocation(host).flags | cudaHostAllocMapped;  // With unified addressing, all of it is.
}

void api::cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  require(attributes);
  void* address = const_cast<void*>(pointer);
  const OwnedAllocation allocation = find_any_allocation(address);
  if (!allocation) {
    *attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
  } else if (is_host(allocation)) {
    *attributes = {cudaMemoryTypeHost, allocation.context->ordinal,
                   allocation.context->device.device_address(address), address};
  } else if (allocation.kind == MemoryKind::managed) {
    *attributes = {cudaMemoryTypeManaged, allocation.context->ordinal, address, address};
  } else {
    *attributes = {cudaMemoryTypeDevice, allocation.context->ordinal, address, nullptr};
  }
}

void api::cudaMemGetInfo(size_t* free, size_t* total) {
  const MemoryUse use = active_context().device.memory_use();
  if (free) *free = use.free;
  if (total) *total = use.total;
}

void api::cudaMemPrefetchAsync(const void* address, size_t bytes, int device, cudaStream_t stream) {
  require_managed(address, bytes);
  const int location = real_location(device);
  find_stream(stream)->stream->prefetch(address, bytes, location);
}

void api::cudaMemPrefetchAsync_v2(const void* address, size_t bytes, cudaMemLocation location, unsigned flags,
                                  cudaStream_t stream) {
  require(flags == 0);
  api::cudaMemPrefetchAsync(address, bytes, device_at(location), stream);
}

void api::cudaMemAdvise_v2(const void* address, size_t bytes, cudaMemoryAdvise advice,
                           cudaMemLocation location) {
  api::cudaMemAdvise(address, bytes, advice, takes_location(advice) ? device_at(location) : 0);
}

void api::cudaMemAdvise(const void* address, size_t bytes, cudaMemoryAdvise advice, int device) {
  require_managed(address, bytes);
  require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
  active_context().device.advise(address, bytes, advice,
                                 takes_location(advice) ? real_location(device) : device);
}

// Attachment matters only where the host and the device cannot use managed memory at once, and on ours they
// can.
void api::cudaStreamAttachMemAsync(cudaStream_t stream, void* address, size_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle);
  require_managed(address, bytes);
  const auto handle = find_stream(stream);
  require_not_capturing(*handle);
  require(flags != cudaMemAttachSingle || handle->kind != StreamKind::legacy);
}

}  // namespace heddle
