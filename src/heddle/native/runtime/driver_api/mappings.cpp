// Virtual memory management: address ranges, physical memory, and the mappings between them.
#include "driver_api/mappings.h"

#include <map>

#include "driver_api/contexts.h"
#include "support/threads.h"
#include "virtual_memory.h"

namespace heddle {
namespace {

using Handle = CUmemGenericAllocationHandle;

struct Memory {
  Handle handle;
  Context& context;
  CUmemAllocationProp properties;
  std::unique_ptr<PhysicalMemory> physical;
  int references = 1;  // by the program; each mapping holds it too
};

struct Reservation {
  size_t bytes;
};

struct Mapping {
  size_t bytes;
  std::shared_ptr<Memory> memory;
  std::map<int, Access> access = {};  // by device

  Access widest() const {
    Access most = Access::none;
    for (const auto& entry : access) most = entry.second > most ? entry.second : most;
    return most;
  }
};

// By first address. They never overlap.
template <class Range>
struct Ranges : std::map<CUdeviceptr, Range> {
  auto containing(CUdeviceptr address) {
    auto after = this->upper_bound(address);
    if (after == this->begin()) return this->end();
    auto found = std::prev(after);
    return address - found->first < found->second.bytes ? found : this->end();
  }

  bool overlap(CUdeviceptr begin, size_t bytes) {
    auto next = this->lower_bound(begin);
    return containing(begin) != this->end() || (next != this->end() && next->first - begin < bytes);
  }
};

struct AddressSpace {
  Mutex mutex;
  Ranges<Reservation> reservations;
  Ranges<Mapping> mappings;
  std::map<Handle, std::shared_ptr<Memory>> handles;
  Handle last_handle = 0;

  const std::shared_ptr<Memory>& memory(Handle handle) {
    auto found = handles.find(handle);
    require(found != handles.end());
    return found->second;
  }

  Handle add(Context& context, const CUmemAllocationProp& properties,
             std::unique_ptr<PhysicalMemory> physical) {
    Lock lock(mutex);
    const Handle handle = ++last_handle;
    handles[handle].reset(new Memory{handle, context, properties, std::move(physical)});
    return handle;
  }

  Mapping& mapping(CUdeviceptr address) {
    auto found = mappings.containing(address);
    require(found != mappings.end());
    return found->second;
  }

  // Reservations that touch count as one.
  void require_reserved(CUdeviceptr begin, size_t bytes) {
    require(bytes);
    for (size_t covered = 0; covered < bytes;) {
      auto next = reservations.containing(begin + covered);
      require(next != reservations.end());
      covered = next->first + next->second.bytes - begin;
    }
  }

  // The mappings in a range, which must not cut any in two.
  std::vector<Ranges<Mapping>::iterator> whole_mappings(CUdeviceptr begin, size_t bytes) {
    require_reserved(begin, bytes);
    const auto first = mappings.lower_bound(begin), cut = mappings.containing(begin);
    require(cut == mappings.end() || cut == first);
    std::vector<Ranges<Mapping>::iterator> found;
    for (auto next = first; next != mappings.end() && next->first - begin < bytes; ++next) {
      require(next->second.bytes <= bytes - (next->first - begin));
      found.push_back(next);
    }
    return found;
  }
};

AddressSpace& space() { return immortal<AddressSpace>(); }

// For what belongs to no device in particular.
Context& any_context() { return thread_context().handle ? bound_context() : context_of_device(0); }

Context& context_at(const CUmemLocation& location) {
  if (location.type > CU_MEM_LOCATION_TYPE_DEVICE)
    fail(cudaErrorNotSupported, "mapped memory on the host is not offered");
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  return context_of_device(location.id);
}

VirtualMemory& memory_of(Context& context) {
  context.activate();
  return context.device.virtual_memory();
}

void require_file_handles(CUmemAllocationHandleType type) {
  if (type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) return;
  fail(cudaErrorNotSupported, "memory can be shared only by CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR");
}

OwnedAllocation as_allocation(CUdeviceptr begin, const Mapping& mapping) {
  return {{as_pointer(begin), mapping.bytes, MemoryKind::device, 0, mapping.widest() == Access::read},
          &mapping.memory->context};
}

}  // namespace

OwnedAllocation find_mapping(const void* address) {
  Lock lock(space().mutex);
  auto found = space().mappings.containing(CUdeviceptr(address));
  return found == space().mappings.end() ? OwnedAllocation{} : as_allocation(found->first, found->second);
}

OwnedAllocation find_accessible_mappings(const void* address) {
  Lock lock(space().mutex);
  auto next = space().mappings.containing(CUdeviceptr(address));
  if (next == space().mappings.end()) return {};
  const Access access = next->second.widest();
  require(access != Access::none);
  OwnedAllocation run = as_allocation(next->first, next->second);
  while (++next != space().mappings.end() && as_pointer(next->first) == run.begin + run.bytes &&
         next->second.widest() >= access) {
    run.bytes += next->second.bytes;
  }
  return run;
}

void api::cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                        CUmemAllocationGranularity_flags option) {
  require(unsigned(option) <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  required(bytes) = memory_of(context_at(required(properties).location)).granularity();
}

void api::cuMemAddressReserve(CUdeviceptr* result, size_t bytes, size_t alignment, CUdeviceptr hint,
                              unsigned long long flags) {
  VirtualMemory& memory = memory_of(any_context());
  require(result && bytes && bytes % memory.granularity() == 0 && !(alignment & (alignment - 1)) && !flags);
  *result = CUdeviceptr(memory.reserve(bytes, alignment, as_pointer(hint)));
  Lock lock(space().mutex);
  space().reservations[*result] = {bytes};
}

void api::cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  VirtualMemory& memory = any_context().device.virtual_memory();
  Lock lock(space().mutex);
  auto found = space().reservations.find(address);
  require(found != space().reservations.end() && found->second.bytes == bytes);
  require(!space().mappings.overlap(address, bytes));
  memory.free(as_pointer(address), bytes);
  space().reservations.erase(found);
}

// Compression is a hint, and the properties of the handle say that it was not granted.
void api::cuMemCreate(Handle* result, size_t bytes, const CUmemAllocationProp* wanted,
                      unsigned long long flags) {
  CUmemAllocationProp properties = required(wanted);
  Context& context = context_at(properties.location);
  VirtualMemory& memory = memory_of(context);
  require(result && bytes && bytes % memory.granularity() == 0 && !flags);
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED);
  const bool shareable = properties.requestedHandleTypes != CU_MEM_HANDLE_TYPE_NONE;
  if (shareable) require_file_handles(properties.requestedHandleTypes);
  properties.allocFlags = {};
  *result = space().add(context, properties, memory.create(bytes, shareable));
}

void api::cuMemRelease(Handle handle) {
  Lock lock(space().mutex);
  if (--space().memory(handle)->references == 0) space().handles.erase(handle);
}

void api::cuMemRetainAllocationHandle(Handle* result, void* address) {
  Lock lock(space().mutex);
  const std::shared_ptr<Memory>& memory = space().mapping(CUdeviceptr(address)).memory;
  required(result) = memory->handle;
  memory->references++;
  space().handles[memory->handle] = memory;
}

void api::cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties, Handle handle) {
  Lock lock(space().mutex);
  required(properties) = space().memory(handle)->properties;
}

void api::cuMemExportToShareableHandle(void* result, Handle handle, CUmemAllocationHandleType type,
                                       unsigned long long flags) {
  require_file_handles(type);
  Lock lock(space().mutex);
  Memory& memory = *space().memory(handle);
  require(result && !flags && memory.properties.requestedHandleTypes == type);
  *static_cast<int*>(result) = memory.physical->export_file();
}

void api::cuMemImportFromShareableHandle(Handle* result, void* descriptor, CUmemAllocationHandleType type) {
  require_file_handles(type);
  require(result);
  Context& context = any_context();
  const CUmemAllocationProp properties = {
      CU_MEM_ALLOCATION_TYPE_PINNED, type, {CU_MEM_LOCATION_TYPE_DEVICE, context.ordinal}, nullptr, {}};
  *result = space().add(context, properties, memory_of(context).import_file(intptr_t(descriptor)));
}

void api::cuMemMap(CUdeviceptr address, size_t bytes, size_t offset, Handle handle,
                   unsigned long long flags) {
  Lock lock(space().mutex);
  const std::shared_ptr<Memory>& memory = space().memory(handle);
  require(bytes && (address | bytes | offset) % memory_of(memory->context).granularity() == 0 && !flags);
  space().require_reserved(address, bytes);
  require(!space().mappings.overlap(address, bytes));
  require(offset == 0, cudaErrorNotSupported);
  memory->physical->map(as_pointer(address), bytes);
  space().mappings[address] = {bytes, memory};
}

void api::cuMemUnmap(CUdeviceptr address, size_t bytes) {
  // Work in flight may still use the memory.
  if (const OwnedAllocation first = find_mapping(as_pointer(address))) first.context->finish_work();
  Lock lock(space().mutex);
  for (auto entry : space().whole_mappings(address, bytes)) {
    entry->second.memory->physical->unmap(as_pointer(entry->first), entry->second.bytes);
    space().mappings.erase(entry);
  }
}

void api::cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* grants, size_t count) {
  require(grants && count);
  Lock lock(space().mutex);
  const auto entries = space().whole_mappings(address, bytes);
  size_t mapped = 0;
  for (auto entry : entries) mapped += entry->second.bytes;
  require(mapped == bytes);
  for (const CUmemAccessDesc* grant = grants; grant < grants + count; grant++) {
    const Access access = Access(grant->flags);
    require(access == Access::none || access == Access::read || access == Access::read_write);
    Context& context = context_at(grant->location);
    for (auto entry : entries) {
      Mapping changed = entry->second;
      changed.access[context.ordinal] = access;
      memory_of(context).set_access(as_pointer(entry->first), changed.bytes, access, changed.widest());
      entry->second = changed;
    }
  }
}

void api::cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location, CUdeviceptr address) {
  const int ordinal = context_at(required(location)).ordinal;
  Lock lock(space().mutex);
  required(flags) = unsigned(space().mapping(address).access[ordinal]);
}

}  // namespace heddle
