// Memory straight from the system. It reads as zeros, and takes no room until it is touched.
#pragma once

#include <stddef.h>

namespace heddle::cpu {

class Pages {
 public:
  // So much is inaccessible on each side, so that an overrun faults rather than reaching a neighbour.
  static constexpr size_t guard_bytes = 64 * 1024;

  Pages() = default;
  Pages(const Pages&) = delete;
  ~Pages() { release(); }

  // Makes sure of at least `bytes`; growing moves the pages and loses their contents. False if the system
  // refuses.
  [[nodiscard]] bool reserve(size_t bytes) { return bytes <= size_ || map(bytes); }

  char* begin() const { return begin_; }
  char* end() const { return begin_ + size_; }

 private:
  bool map(size_t bytes);
  void release();

  char* begin_ = nullptr;
  size_t size_ = 0;
};

// Makes Pages::guard_bytes inside some Pages inaccessible, if the system can afford it.
void install_guard(char* begin);

void prefer_huge_pages(char* begin, size_t bytes);

}  // namespace heddle::cpu
