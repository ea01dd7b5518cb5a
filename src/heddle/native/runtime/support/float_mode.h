// Keeps the floating-point mode that a program has set from code that does not expect it.
#pragma once

#include <stdint.h>

namespace heddle {

// Kernels round to nearest with exceptions masked, whatever the host thread that runs them has set.
class FloatMode {
 public:
  explicit FloatMode(bool flush_denormals) : saved_(read()) {
    const uint64_t wanted = flush_denormals ? flushing : standard;
    if ((saved_ & ~status_flags) != wanted) write(wanted);
  }
  ~FloatMode() {
    if (read() != saved_) write(saved_);
  }

 private:
#ifdef __x86_64__
  static constexpr uint64_t standard = 0x1f80, flushing = 0x9fc0, status_flags = 0x3f;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
  static constexpr uint64_t standard = 0, flushing = 1 << 24, status_flags = 0;
  static uint64_t read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

  const uint64_t saved_;
};

// For a driver's compiler, and for the threads that a driver starts, which inherit the mode. They may use
// the x87 unit too.
class DriverFloatMode {
#ifdef __x86_64__
 public:
  DriverFloatMode() { asm volatile("fnstenv %0; fninit" : "=m"(x87_)::"memory"); }
  ~DriverFloatMode() { asm volatile("fldenv %0" : : "m"(x87_) : "memory"); }

 private:
  char x87_[28];
#endif
  const FloatMode mode_{false};
};

}  // namespace heddle
