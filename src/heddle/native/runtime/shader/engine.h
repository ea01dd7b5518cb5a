// What the parts of one device share.
#pragma once

#include "shader/reports.h"

namespace heddle::shader {

// The card that it presents itself as: compute capability 8.0 (CUDA C++ Programming Guide, "Technical
// Specifications per Compute Capability"). What workgroup memory cannot hold is spilled.
namespace capability {
constexpr int major_version = 8, minor_version = 0;
constexpr int threads_per_block = 1024, threads_per_multiprocessor = 2048;
constexpr int blocks_per_multiprocessor = 32;
constexpr int registers = 64 * KiB;
constexpr int shared_bytes_per_block = 48 * KiB, shared_bytes_per_multiprocessor = 164 * KiB;
constexpr int reserved_shared_bytes = KiB;
}  // namespace capability

// Device memory that is made at first use. All launches share it, since they run one after another.
class Workspace {
 public:
  Workspace(Memory& memory, size_t bytes) : bytes(bytes), memory_(memory) {}

  char* get() {
    Lock lock(mutex_);
    return address_ ? address_ : address_ = memory_.allocate(bytes, Placement::device);
  }
  void forget() { address_ = nullptr; }

  const size_t bytes;

 private:
  Memory& memory_;
  Mutex mutex_;
  char* address_ = nullptr;
};

struct Engine {
  explicit Engine(Driver& driver) : driver(driver) {}

  // Kernels' output appears at every synchronisation, even one that fails.
  void wait(const Points& points) {
    scheduler.wait(points);
    const bool has_fault = scheduler.has_fault();
    reports.flush();
    if (has_fault) scheduler.notice_fault();
  }

  bool has_reached(const Points& points) {
    const bool is_reached = scheduler.has_reached(points);
    if (scheduler.has_fault()) wait({});
    return is_reached;
  }

  unsigned most_threads() const {
    return lesser(driver.properties.group_threads / 32 * 32, capability::threads_per_block);
  }

  Driver& driver;
  uint32_t features = 0;  // less those that are withheld
  Staging staging{driver};
  Scheduler scheduler{
      driver, staging, {[](void* self, cudaError_t) { static_cast<Engine*>(self)->reports.flush(); }, this}};
  Memory memory{driver, staging, scheduler};
  Reports reports{staging, memory};
  Workspace parameters{memory, 32 * KiB}, scratch{memory, 64 * MiB};
};

}  // namespace heddle::shader
