// Rounding and bounds, for sizes.
#pragma once

#include <stdint.h>

namespace heddle {

constexpr uint64_t KiB = 1 << 10, MiB = 1 << 20;

constexpr uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
constexpr uint64_t greater(uint64_t a, uint64_t b) { return a < b ? b : a; }
constexpr uint64_t divide_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return divide_up(value, unit) * unit; }

// a * b + c, or the largest value if that does not fit, so that an absurd size fails every range check.
inline uint64_t saturating_multiply_add(uint64_t a, uint64_t b, uint64_t c = 0) {
  uint64_t result;
  return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) ? UINT64_MAX
                                                                                             : result;
}

}  // namespace heddle
