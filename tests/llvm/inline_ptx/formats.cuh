// The host's reference for floating-point formats and rounding. It shares no method with the compiler.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>

using u8 = unsigned char;
using s8 = signed char;
using u16 = unsigned short;
using s16 = short;
using u32 = unsigned;
using s32 = int;
using u64 = unsigned long long;
using s64 = long long;
using f32 = float;
using f64 = double;

// Integers keep their sign.
template <class T>
__host__ __device__ u64 to_bits(T value) {
  return u64(value);
}
__host__ __device__ inline u64 to_bits(f32 value) {
  u32 bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}
__host__ __device__ inline u64 to_bits(f64 value) {
  u64 bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class T>
T from_bits(u64 bits) {
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

enum Mode { rn = FE_TONEAREST, rz = FE_TOWARDZERO, rm = FE_DOWNWARD, rp = FE_UPWARD };

template <class T>
T opaque(T value) {
  volatile T copy = value;
  return copy;
}

// Evaluates in a rounding mode of the processor. An operand must be `opaque`, or the work may move outside.
#define IN_MODE(mode, ...) (fesetround(mode), restore_mode(opaque(__VA_ARGS__)))

template <class T>
T restore_mode(T result) {
  fesetround(FE_TONEAREST);
  return result;
}

struct Format {
  int bits, fraction;

  int bias() const { return (1 << (bits - fraction - 2)) - 1; }
  u64 sign() const { return u64(1) << (bits - 1); }
  u64 infinity() const { return sign() - (u64(1) << fraction); }
  double greatest() const { return decode(infinity() - 1); }

  double decode(u64 code) const {
    u64 magnitude = code & (sign() - 1), exponent = magnitude >> fraction;
    u64 digits = magnitude - ((exponent ? exponent - 1 : 0) << fraction);
    double number = std::ldexp(double(digits), std::max(int(exponent), 1) - bias() - fraction);
    if (magnitude >= infinity()) number = magnitude == infinity() ? INFINITY : NAN;
    return code & sign() ? -number : number;
  }

  // The number in units of its last place is rounded to a whole one. With `bounded` false, nothing overflows.
  u64 encode(long double number, Mode mode = rn, bool bounded = true) const {
    if (std::isnan(number)) return sign() - 1;
    u64 signed_zero = std::signbit(number) ? sign() : 0;
    if (std::isinf(number)) return signed_zero | infinity();
    int exponent = std::max(number ? std::ilogb(number) : -bias(), 1 - bias());
    long double units = IN_MODE(mode, std::nearbyint(opaque(std::ldexp(number, fraction - exponent))));
    u64 magnitude = (u64(exponent + bias() - 1) << fraction) + u64(std::fabs(units));
    bool towards_zero = mode == rz || mode == (signed_zero ? rp : rm);
    return signed_zero | (bounded ? std::min(magnitude, infinity() - towards_zero) : magnitude);
  }

  double flush(double number) const {
    return std::fabs(number) < decode(u64(1) << fraction) ? std::copysign(0.0, number) : number;
  }
};

constexpr Format kF64{64, 52}, kF32{32, 23}, kF16{16, 10}, kBf16{16, 7};

inline f32 ftz(f32 x) { return kF32.flush(x); }

template <class Real>
Real sat(Real x) {
  return x > 1 ? 1 : x > 0 ? x : 0;
}

template <class Real>
Real relu(Real x) {
  return x <= 0 ? 0 : x;
}

// PTX's min: a NaN is ignored, and -0 is less than +0.
template <class Real>
Real least(Real x, Real y) {
  return std::isnan(x) ? y : std::isnan(y) ? x : x == y ? (std::signbit(x) ? x : y) : std::min(x, y);
}

template <class Real>
Real most(Real x, Real y) {
  return -least(-x, -y);
}
