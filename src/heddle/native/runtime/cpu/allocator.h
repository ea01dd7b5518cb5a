// The CPU device's memory. It is kept apart from the host's heap and padded, so that the small overruns that
// a card forgives do no harm here either.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "cpu/pages.h"
#include "support/threads.h"

namespace heddle::cpu {

class Allocator {
 public:
  Allocator();

  char* allocate(size_t bytes);  // aligned to 256
  void release(char* address, size_t bytes);
  // Gives back the room that was kept for reuse. Nothing is allocated.
  void trim();

  size_t total_bytes() const { return total_; }
  size_t free_bytes();

 private:
  char* allocate_small(size_t size_class);
  char* allocate_large(size_t bytes);

  const size_t total_;
  const size_t available_at_start_;

  Mutex mutex_;
  size_t allocated_ = 0;
  std::map<char*, Pages> large_;
  unsigned large_count_ = 0;
  std::list<Pages> slabs_;
  char* slab_next_ = nullptr;
  std::map<size_t, std::vector<char*>> reusable_;  // by size class
};

}  // namespace heddle::cpu
