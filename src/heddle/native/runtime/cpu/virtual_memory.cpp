// On the CPU, physical memory is a file in memory, and mapping it is mmap.
#include "virtual_memory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "support/arithmetic.h"
#include "support/files.h"
#include "support/threads.h"

namespace heddle::cpu {
namespace {

void* map_nothing(void* address, size_t bytes, int flags) {
  return mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE | flags, -1, 0);
}

int duplicate(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  require(copy >= 0, cudaErrorOperatingSystem);
  return copy;
}

class MemoryFile final : public PhysicalMemory {
 public:
  explicit MemoryFile(int descriptor) : file(descriptor) {}

  void map(char* address, size_t bytes) override {
    struct stat status;  // Nothing else knows the size of imported memory.
    require(!fstat(file, &status) && bytes == uint64_t(status.st_size), cudaErrorNotSupported);
    require(mmap(address, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED,
            cudaErrorMemoryAllocation);
  }
  void unmap(char* address, size_t bytes) override { map_nothing(address, bytes, MAP_FIXED); }
  int export_file() override { return duplicate(file); }

  const File file;
};

class CpuVirtualMemory final : public VirtualMemory {
 public:
  size_t granularity() override { return 2 * MiB; }  // as on a card

  char* reserve(size_t bytes, size_t alignment, char* hint) override {
    alignment = greater(alignment, granularity());
    if (hint && uintptr_t(hint) % alignment == 0) {
      void* found = map_nothing(hint, bytes, 0);
      if (found == hint) return hint;
      if (found != MAP_FAILED) munmap(found, bytes);
    }
    char* padded = static_cast<char*>(map_nothing(nullptr, saturating_multiply_add(1, bytes, alignment), 0));
    require(padded != MAP_FAILED, cudaErrorMemoryAllocation);
    const size_t before = -uintptr_t(padded) % alignment;
    if (before) munmap(padded, before);
    munmap(padded + before + bytes, alignment - before);
    return padded + before;
  }

  void free(char* address, size_t bytes) override { munmap(address, bytes); }

  std::unique_ptr<PhysicalMemory> create(size_t bytes, bool) override {
    const uint64_t installed = uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    auto memory = std::make_unique<MemoryFile>(create_memory_file("heddle-memory"));
    require(bytes <= installed && !ftruncate(memory->file, bytes), cudaErrorMemoryAllocation);
    return memory;
  }

  std::unique_ptr<PhysicalMemory> import_file(int descriptor) override {
    struct stat status;
    require(!fstat(descriptor, &status) && S_ISREG(status.st_mode));
    return std::make_unique<MemoryFile>(duplicate(descriptor));
  }

  void set_access(char* address, size_t bytes, Access, Access widest) override {
    const int protection = widest == Access::none   ? PROT_NONE
                           : widest == Access::read ? PROT_READ
                                                    : PROT_READ | PROT_WRITE;
    require(!mprotect(address, bytes, protection), cudaErrorMemoryAllocation);
  }
};

}  // namespace

VirtualMemory& virtual_memory() { return immortal<CpuVirtualMemory>(); }

}  // namespace heddle::cpu
