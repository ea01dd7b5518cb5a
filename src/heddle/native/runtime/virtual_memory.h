// The part of a device that keeps addresses and memory apart, for cuMemMap and its kin.
//
// As in device.h, the API has checked all ranges. The devices of a process share one address space, so any of
// them may reserve, and one may grant itself access to what another has mapped.
#pragma once

#include <stddef.h>

#include <memory>

namespace heddle {

enum class Access { none = 0, read = 1, read_write = 3 };

// Memory with no address. It outlives all its mappings.
class PhysicalMemory {
 public:
  virtual ~PhysicalMemory() = default;
  virtual void map(char* address, size_t bytes) = 0;  // all of it, with no access
  virtual void unmap(char* address, size_t bytes) = 0;
  virtual int export_file() = 0;  // a new descriptor
};

class VirtualMemory {
 public:
  virtual size_t granularity() = 0;
  virtual char* reserve(size_t bytes, size_t alignment, char* hint) = 0;
  virtual void free(char* address, size_t bytes) = 0;
  virtual std::unique_ptr<PhysicalMemory> create(size_t bytes, bool shareable) = 0;
  virtual std::unique_ptr<PhysicalMemory> import_file(int descriptor) = 0;
  // Of one whole mapping. `widest` is the most that any device then has, for those with one page table.
  virtual void set_access(char* address, size_t bytes, Access own, Access widest) = 0;

 protected:
  ~VirtualMemory() = default;
};

namespace cpu {
VirtualMemory& virtual_memory();
}
namespace cuda {
VirtualMemory* new_virtual_memory(int card);
}

}  // namespace heddle
