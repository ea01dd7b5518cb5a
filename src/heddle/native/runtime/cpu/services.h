// What kernels ask of the CPU device while they run: output, and a heap.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "support/arithmetic.h"
#include "support/threads.h"

namespace heddle::cpu {

struct Limits {
  Limits() { reset(); }
  void reset() {
    stack_bytes = 1 * KiB;
    output_bytes = 1 * MiB;
    heap_bytes = 8 * MiB;
    fetch_bytes = 64;
    persisting_bytes = 0;
  }

  std::atomic<size_t> stack_bytes, output_bytes, heap_bytes;
  std::atomic<size_t> fetch_bytes, persisting_bytes;  // hints, which nothing here heeds
};

class Services {
 public:
  // Output waits for a synchronisation, as on a card. But where a card would overwrite it, it is written
  // early.
  void print(const std::vector<char>& text);
  void flush_output();

  // Null if the heap is full.
  void* allocate(size_t bytes);
  // False if `address` is not allocated.
  bool release(void* address);

  void reset();

  Limits limits;

 private:
  void flush_locked();

  Mutex mutex_;
  std::vector<char> output_;
  std::atomic<bool> has_output_{false};
  std::map<void*, size_t> heap_;
  size_t heap_used_ = 0;
};

}  // namespace heddle::cpu
