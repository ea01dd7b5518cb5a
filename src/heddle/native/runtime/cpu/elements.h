// The number formats and the shared-memory swizzles of bulk copies and of `wgmma`.
#pragma once

#include <math.h>
#include <string.h>

#include "abi.h"

namespace heddle::cpu {

struct Format {
  unsigned bytes;
  bool is_signed;
  int exponent_bits = 0;  // 0 for an integer

  constexpr int fraction_bits() const { return 8 * bytes - 1 - exponent_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint64_t sign() const { return uint64_t(1) << (8 * bytes - 1); }
  constexpr uint64_t infinity() const { return sign() - (uint64_t(1) << fraction_bits()); }
};

constexpr Format format_of(HeddleElement type) {
  constexpr Format formats[] = {{1, false},    {2, false},   {4, false},   {4, true},
                                {8, false},    {8, true},    {2, true, 5}, {4, true, 8},
                                {8, true, 11}, {2, true, 8}, {4, true, 8}, {4, true, 8},
                                {4, true, 8},  {1, true},    {1, true, 4}, {1, true, 5}};
  return formats[type];
}

template <class To, class From>
To bit_cast(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

inline double power_of_two(int exponent) { return bit_cast<double>(uint64_t(1023 + exponent) << 52); }

// A float of 32 bits or fewer. A subnormal one has the least normal exponent.
struct Decoded {
  double value;
  int exponent;
};

inline Decoded decode(uint32_t bits, HeddleElement type) {
  const Format format = format_of(type);
  const int fraction_bits = format.fraction_bits();
  const uint32_t magnitude = bits & (format.sign() - 1), field = magnitude >> fraction_bits;
  const int exponent = (field ? field : 1) - format.bias();
  const uint32_t significand = magnitude - (field ? (field - 1) << fraction_bits : 0);
  double value = significand * power_of_two(exponent - fraction_bits);
  if (type == HEDDLE_E4M3) {  // It has no infinities, and one NaN of each sign.
    if (magnitude == 0x7f) value = NAN;
  } else if (magnitude >= format.infinity()) {
    value = magnitude == format.infinity() ? INFINITY : NAN;
  }
  return {bits & format.sign() ? -value : value, exponent};
}

// To 16 or 32 bits: to the nearest, or else towards zero. What is too large becomes infinite either way.
inline uint32_t encode(double value, HeddleElement type, bool to_nearest) {
  const Format format = format_of(type);
  if (isnan(value)) return format.sign() - 1;
  const uint32_t sign = signbit(value) ? format.sign() : 0;
  const int least = 1 - format.bias(), own = int(bit_cast<uint64_t>(fabs(value)) >> 52) - 1023;
  if (own > format.bias()) return sign | format.infinity();
  const int exponent = own < least ? least : own;
  const double significand = fabs(value) * power_of_two(format.fraction_bits() - exponent);
  const uint32_t whole = to_nearest ? rint(significand) : significand;
  return sign | (((exponent - least) << format.fraction_bits()) + whole);
}

// A swizzle of `span` bytes permutes the 16-byte chunks of each span by the number of its 128-byte line. A
// span of 16 is no swizzle. The pattern follows the address alone, wherever a tile begins.
constexpr unsigned chunk_bytes = 16, line_bytes = 128;

constexpr uintptr_t swizzled(uintptr_t address, unsigned span, unsigned first_line = 0) {
  return address ^ ((address / line_bytes - first_line) * chunk_bytes & (span - 1));
}

}  // namespace heddle::cpu
