// Small numbers in each of the tensor cores' formats. Their products and sums are exact, in any order.
#pragma once
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

inline unsigned random_word() {
  static unsigned state = 2026;
  state = state * 1664525u + 1013904223u;
  return state ^ state >> 16;
}

struct Format {
  int bits;
  int exponent_bits;  // 0 for an integer
  bool is_signed;

  explicit Format(const std::string& name) : is_signed(name[0] != 'u' && name != "b1") {
    bits = name[0] == 'e' ? 8 : std::stoi(name.substr(name.find_first_of("1234567890")));
    exponent_bits = name == "e4m3"                    ? 4
                    : name == "e5m2" || name == "f16" ? 5
                    : name == "f64"                   ? 11
                    : name.find('f') != name.npos     ? 8
                                                      : 0;
  }

  double random() const {
    if (exponent_bits) return (int(random_word() % 15) - 7) / 2.0;
    const int span = bits < 32 ? 1 << bits : 100000;
    return int(random_word() % span) - (is_signed ? span / 2 : 0);
  }

  uint64_t encode(double value) const {
    if (!exponent_bits) return uint64_t(int64_t(value)) & ~0ull >> (64 - bits);
    if (value == 0) return 0;
    int exponent;
    const double fraction = std::frexp(std::fabs(value), &exponent);
    const int mantissa_bits = bits - 1 - exponent_bits;
    const uint64_t biased = exponent - 2 + (1 << (exponent_bits - 1));
    return uint64_t(value < 0) << (bits - 1) | biased << mantissa_bits |
           uint64_t(std::ldexp(2 * fraction - 1, mantissa_bits));
  }

  void put(void* memory, int index, double value) const {
    const uint64_t code = encode(value);
    for (int bit = 0; bit < bits; bit++) {
      const int at = index * bits + bit;
      uint8_t& byte = static_cast<uint8_t*>(memory)[at / 8];
      byte = (byte & ~(1 << at % 8)) | (code >> bit & 1) << at % 8;
    }
  }

  // For whole bytes only. Either zero holds zero.
  bool holds(const void* memory, int index, double value) const {
    uint64_t code = 0;
    std::memcpy(&code, static_cast<const char*>(memory) + index * bits / 8, bits / 8);
    return code == encode(value) || (exponent_bits && value == 0 && code == 1ull << (bits - 1));
  }
};
