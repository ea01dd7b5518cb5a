// The memory that programs point to. Each buffer lies in windows of the host's address space that are its
// alone (see shader_abi.h), and small allocations share one.
#pragma once

#include <map>
#include <set>

#include "shader/scheduler.h"

namespace heddle::shader {

class Memory {
 public:
  Memory(Driver& driver, Staging& staging, Scheduler& scheduler)
      : driver_(driver), staging_(staging), scheduler_(scheduler) {}

  void open();
  // Gives back what was kept for reuse. Nothing is allocated.
  void trim();
  void close();
  const Place& state() const { return state_; }  // the HeddleShaderState

  char* allocate(size_t bytes, Placement);  // aligned to 256
  void release(char* address, size_t bytes);
  MemoryUse use();

  // Kernels reach registered memory through an alias. If the driver will not have the pages, there is none,
  // and copies treat them as pageable.
  void register_host(const Allocation&);
  void unregister_host(const Allocation&);
  void* device_address(void* host);

  // What the API did not allocate, but may copy to and from.
  void add_foreign(const Allocation&);
  void remove_foreign(const Allocation&);
  Allocation find_foreign(const void* address);

  // Null for pageable memory. `left` is set to the bytes from there to the end of the buffer.
  Place find(const void* address, size_t* left = nullptr);

  // For the device's own needs, apart from all streams. Later work sees what is written.
  void write(char* to, const void* data, size_t bytes);
  void zero(char* to, size_t bytes);  // all of an allocation
  void read(void* data, const Place& from, size_t bytes);

 private:
  class Window;
  struct Range {
    size_t bytes;
    std::shared_ptr<Window> window;
    size_t offset = 0;  // in the window's buffer; only registered memory has one
  };
  // The unused parts of shared buffers.
  struct Gaps {
    std::map<char*, size_t> by_address;
    std::set<std::pair<size_t, char*>> by_size;
    unsigned buffers = 0;

    void add(char* begin, size_t bytes);
    void remove(char* begin, size_t bytes);
  };

  // These are called with the mutex held.
  char* add_window(size_t bytes, Placement);
  void publish(const Window&);
  void remove_window(char* begin);
  Gaps& gaps_of(Placement placement) { return gaps_[int(placement)]; }
  [[noreturn]] void exhausted(size_t bytes, Placement);

  Driver& driver_;
  Staging& staging_;
  Scheduler& scheduler_;
  Place state_;

  Mutex mutex_;
  std::map<const char*, Range> ranges_;  // by their beginnings
  std::map<const char*, Allocation> foreign_;
  Gaps gaps_[2];
  size_t device_bytes_ = 0;
};

}  // namespace heddle::shader
