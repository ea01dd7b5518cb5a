#include "support/float_mode.h"

namespace heddle {

#ifdef __x86_64__

FloatMode::FloatMode(bool flush_denormals) : control_(__builtin_ia32_stmxcsr()) {
  constexpr uint32_t standard = 0x1f80, flushing = 0x9fc0, status_flags = 0x3f, standard_x87 = 0x37f;
  const uint32_t wanted = flush_denormals ? flushing : standard;
  if ((control_ & ~status_flags) != wanted) __builtin_ia32_ldmxcsr(wanted);
  // Drivers use the x87 unit too, and printf takes its rounding from there. Saving its state is slow.
  uint16_t x87_control;
  asm volatile("fnstcw %0" : "=m"(x87_control));
  has_x87_ = x87_control != standard_x87;
  if (has_x87_) asm volatile("fnstenv %0; fninit" : "=m"(x87_)::"memory");
}

FloatMode::~FloatMode() {
  if (has_x87_) asm volatile("fldenv %0" : : "m"(x87_) : "memory");
  if (__builtin_ia32_stmxcsr() != control_) __builtin_ia32_ldmxcsr(control_);
}

#else

namespace {

void set_control(uint64_t wanted) {
  uint64_t control;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  if (control != wanted) asm volatile("msr fpcr, %0" : : "r"(wanted));
}

}  // namespace

FloatMode::FloatMode(bool flush_denormals) {
  asm volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control_), "=r"(status_));
  set_control(flush_denormals ? 1 << 24 : 0);
}

FloatMode::~FloatMode() {
  set_control(control_);
  asm volatile("msr fpsr, %0" : : "r"(status_));
}

#endif

}  // namespace heddle
