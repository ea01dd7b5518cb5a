// Virtual memory on a card is the driver's own.
#include "virtual_memory.h"

#include <stdint.h>

#include "cuda/driver.h"

namespace heddle::cuda {
namespace {

constexpr int pinned_memory = 1, on_device = 1, posix_file = 1, minimum_granularity = 0;

class CardMemory final : public PhysicalMemory {
 public:
  explicit CardMemory(MemoryHandle handle) : handle_(handle) {}
  ~CardMemory() override { driver.cuMemRelease(handle_); }

  void map(char* address, size_t bytes) override { check(driver.cuMemMap(address, bytes, 0, handle_, 0)); }
  void unmap(char* address, size_t bytes) override { check(driver.cuMemUnmap(address, bytes)); }

  int export_file() override {
    int descriptor;
    check(driver.cuMemExportToShareableHandle(&descriptor, handle_, posix_file, 0));
    return descriptor;
  }

 private:
  const MemoryHandle handle_;
};

class CudaVirtualMemory final : public VirtualMemory {
 public:
  explicit CudaVirtualMemory(int card) : card_(card) {}

  size_t granularity() override {
    const MemoryProperties wanted = properties(false);
    size_t bytes;
    check(driver.cuMemGetAllocationGranularity(&bytes, &wanted, minimum_granularity));
    return bytes;
  }

  char* reserve(size_t bytes, size_t alignment, char* hint) override {
    char* address;
    check(driver.cuMemAddressReserve(&address, bytes, alignment, hint, 0));
    return address;
  }

  void free(char* address, size_t bytes) override { check(driver.cuMemAddressFree(address, bytes)); }

  std::unique_ptr<PhysicalMemory> create(size_t bytes, bool shareable) override {
    const MemoryProperties wanted = properties(shareable);
    MemoryHandle handle;
    check(driver.cuMemCreate(&handle, bytes, &wanted, 0));
    return std::make_unique<CardMemory>(handle);
  }

  std::unique_ptr<PhysicalMemory> import_file(int descriptor) override {
    MemoryHandle handle;
    check(driver.cuMemImportFromShareableHandle(&handle, descriptor, posix_file));
    return std::make_unique<CardMemory>(handle);
  }

  void set_access(char* address, size_t bytes, Access own, Access) override {
    const MemoryAccess access = {on_device, card_, int(own)};
    check(driver.cuMemSetAccess(address, bytes, &access, 1));
  }

 private:
  MemoryProperties properties(bool shareable) const {
    return {pinned_memory, shareable ? posix_file : 0, on_device, card_, nullptr, {}};
  }

  const int card_;
};

}  // namespace

VirtualMemory* new_virtual_memory(int card) { return new CudaVirtualMemory(card); }

}  // namespace heddle::cuda
