// Keeps the floating-point mode that a program has set from code that does not expect it.
#pragma once

#include <stdint.h>

namespace heddle {

// While it lives, this thread rounds to nearest with exceptions masked, and so do the threads that it starts.
// Afterwards the thread has its own mode and status flags back.
class FloatMode {
 public:
  explicit FloatMode(bool flush_denormals = false);
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;

 private:
#ifdef __x86_64__
  uint32_t control_;
  bool has_x87_;
  char x87_[28];
#else
  uint64_t control_, status_;
#endif
};

}  // namespace heddle
