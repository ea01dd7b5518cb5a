// Allocation, and questions about pointers.
#include "api/memory.h"

#include <string.h>

#include "driver_api/contexts.h"
#include "driver_api/mappings.h"

namespace heddle {
namespace {

void free_allocation(const Resource& owned) {
  const OwnedAllocation memory = find_allocation(owned.handle);
  if (memory.serial != owned.serial) return;  // The runtime API freed it, and this is another.
  if (memory.kind == MemoryKind::registered) return api::cudaHostUnregister(memory.begin);
  memory.kind == MemoryKind::pinned ? api::cudaFreeHost(memory.begin) : api::cudaFree(memory.begin);
}

Resource as_resource(const OwnedAllocation& memory) { return {free_allocation, memory.begin, memory.serial}; }

// Runs one of the runtime's allocators for the current context.
template <class Result, class Allocator, class... Arguments>
void allocate(Result* result, Allocator allocator, Arguments... arguments) {
  bound_context();
  require(result);
  void* address;
  allocator(&address, arguments...);
  if (address) give_to_current_context(as_resource(find_allocation(address)));
  *result = Result(address);
}

void release(void (*releaser)(void*), void* address) {
  require_initialized();
  if (!address) return;
  const Resource owned = as_resource(find_allocation(address));
  if (owned.handle == address) disown(owned);
  releaser(address);
}

template <class T>
bool store(void* to, T value, bool exists = true) {
  memcpy(to, &value, sizeof value);
  return exists;
}

// Always writes something, which is what cuPointerGetAttributes gives where the attribute does not exist.
bool read_attribute(void* to, CUpointer_attribute attribute, char* address, const OwnedAllocation& memory) {
  const bool on_host = memory && (memory.kind == MemoryKind::pinned || memory.kind == MemoryKind::registered);
  const bool managed = memory && memory.kind == MemoryKind::managed;
  require(to);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return store(to, memory ? owner_of(as_resource(memory), *memory.context) : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store<unsigned>(to, on_host ? CU_MEMORYTYPE_HOST : memory ? CU_MEMORYTYPE_DEVICE : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store(to, on_host ? memory.context->device.device_address(address) : memory ? address : nullptr);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store(to, on_host || managed || !memory ? address : nullptr, on_host || managed);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
      return store<unsigned>(to, 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      // Memory of another origin has no serial number, and is known by its address.
      return store<uint64_t>(to, memory.serial ? memory.serial : uintptr_t(memory.begin));
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store<unsigned>(to, managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store<int>(to, memory ? memory.context->ordinal : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store(to, memory.begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store(to, memory.bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return store<unsigned>(to, bool(memory));
  }
  fail(cudaErrorInvalidValue);
}

OwnedAllocation allocation_at(CUdeviceptr address) {
  require_initialized();
  const OwnedAllocation mapping = find_mapping(as_pointer(address));
  return mapping ? mapping : find_any_allocation(as_pointer(address));
}

}  // namespace

void api::cuMemGetInfo(size_t* free, size_t* total) {
  bound_context();
  api::cudaMemGetInfo(free, total);
}

void api::cuMemAlloc(CUdeviceptr* result, size_t bytes) {
  bound_context();
  require(bytes);
  allocate(result, api::cudaMalloc, bytes);
}

void api::cuMemAllocPitch(CUdeviceptr* result, size_t* pitch, size_t width, size_t height, unsigned element) {
  bound_context();
  require(width && height && (element == 4 || element == 8 || element == 16));
  allocate(result, api::cudaMallocPitch, pitch, width, height);
}

void api::cuMemAllocManaged(CUdeviceptr* result, size_t bytes, unsigned flags) {
  bound_context();
  require(bytes);
  allocate(result, api::cudaMallocManaged, bytes, flags);
}

void api::cuMemAllocHost(void** result, size_t bytes) { allocate(result, api::cudaMallocHost, bytes); }
void api::cuMemHostAlloc(void** result, size_t bytes, unsigned flags) {
  allocate(result, api::cudaHostAlloc, bytes, flags);
}

void api::cuMemHostRegister(void* address, size_t bytes, unsigned flags) {
  bound_context();
  api::cudaHostRegister(address, bytes, flags);
  give_to_current_context(as_resource(find_allocation(address)));
}

void api::cuMemFree(CUdeviceptr address) { release(api::cudaFree, as_pointer(address)); }
void api::cuMemFreeHost(void* address) { release(api::cudaFreeHost, address); }
void api::cuMemHostUnregister(void* address) {
  release(api::cudaHostUnregister, &required(static_cast<char*>(address)));
}

void api::cuMemHostGetDevicePointer(CUdeviceptr* result, void* host, unsigned flags) {
  bound_context();
  void* address;
  api::cudaHostGetDevicePointer(&address, host, flags);
  required(result) = CUdeviceptr(address);
}

void api::cuMemHostGetFlags(unsigned* flags, void* host) {
  bound_context();
  api::cudaHostGetFlags(flags, host);
}

void api::cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  bound_context();
  const OwnedAllocation memory = allocation_at(address);
  require(bool(memory), cudaErrorSymbolNotFound);
  if (base) *base = CUdeviceptr(memory.begin);
  if (bytes) *bytes = memory.bytes;
}

void api::cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  const OwnedAllocation memory = allocation_at(address);
  require(memory && read_attribute(value, attribute, as_pointer(address), memory));
}

void api::cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                 CUdeviceptr address) {
  const OwnedAllocation memory = allocation_at(address);
  require(count && attributes && values);
  for (unsigned i = 0; i < count; i++) read_attribute(values[i], attributes[i], as_pointer(address), memory);
}

void api::cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice device, CUstream stream) {
  api::cudaMemPrefetchAsync(as_pointer(address), bytes, device, usable(stream));
}

void api::cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice device) {
  require_initialized();
  api::cudaMemAdvise(as_pointer(address), bytes, cudaMemoryAdvise(advice), device);
}

void api::cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t bytes, unsigned flags) {
  api::cudaStreamAttachMemAsync(usable(stream), as_pointer(address), bytes, flags);
}

// Pools

void api::cuMemAllocAsync(CUdeviceptr* result, size_t bytes, CUstream stream) {
  void* address;
  require(result);
  api::cudaMallocAsync(&address, bytes, usable(stream));
  *result = CUdeviceptr(address);
}

void api::cuMemAllocFromPoolAsync(CUdeviceptr* result, size_t bytes, CUmemoryPool pool, CUstream stream) {
  void* address;
  require(result);
  api::cudaMallocFromPoolAsync(&address, bytes, pool, usable(stream));
  *result = CUdeviceptr(address);
}

void api::cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  api::cudaFreeAsync(as_pointer(address), usable(stream));
}
void api::cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  api::cudaDeviceGetDefaultMemPool(pool, context_of_device(device).ordinal);
}
void api::cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  api::cudaDeviceGetMemPool(pool, context_of_device(device).ordinal);
}
void api::cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  api::cudaDeviceSetMemPool(context_of_device(device).ordinal, pool);
}

void api::cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* given) {
  require_initialized();
  cudaMemPoolProps properties;
  static_assert(sizeof properties == sizeof *given);
  memcpy(&properties, &required(given), sizeof properties);
  api::cudaMemPoolCreate(pool, &properties);
}

void api::cuMemPoolDestroy(CUmemoryPool pool) { api::cudaMemPoolDestroy(pool); }
void api::cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) { api::cudaMemPoolTrimTo(pool, bytes); }
void api::cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  api::cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(attribute), value);
}
void api::cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  api::cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(attribute), value);
}

}  // namespace heddle
