// Conversions among the binary formats, whole numbers and integers, rounding to nearest unless told
// otherwise.
#pragma once

#include "binary.h"

namespace software {

template <class To, class From>
INLINE Word<To> convert(Word<From> x) {
  using Wider = decltype(Word<To>() + Word<From>());
  Word<To> sign = pick(x & From::kSign, To::kSign, Word<To>(0));
  if (From::is_ordinary(x)) {
    auto [significand, exponent] = unpack<From>(x);
    return sign | nearest<To>(Wider(significand), exponent);
  }
  return pick(From::is_nan(x), To::kSign - 1, pick(From::is_zero(x), sign, sign | To::kInfinity));
}

// Kernels convert halves in their inner loops, so these two do not branch, and let the device's floats align
// a subnormal half. No float here is itself subnormal, unless it is too small to matter.
constexpr int kHalfShift = Float32::kFraction - Float16::kFraction;
constexpr uint32 kHalfRebias = (Float32::kBias - Float16::kBias) << Float32::kFraction;

// Drops the low bits of a number, with ties to even.
INLINE uint32 round_off(uint32 bits, int places) {
  return (bits + (1u << (places - 1)) - 1 + (bits >> places & 1)) >> places;
}

INLINE uint32 narrow_to_half(float x) {
  uint32 magnitude = to_bits(abs(x));
  uint32 normal = at_most(round_off(magnitude - kHalfRebias, kHalfShift), Float16::kInfinity);
  uint32 subnormal =
      to_bits(abs(x) + 0.5f) - to_bits(0.5f);  // The last place of 0.5 is that of a subnormal half.
  uint32 rounded = pick(abs(x) < 0x1p-14f, subnormal, normal);
  return pick(x != x, Float16::nan(0), (to_bits(x) >> 16 & Float16::kSign) | rounded);
}

INLINE uint32 narrow_to_bfloat(uint32 x) {
  return pick(Float32::is_nan(x), BFloat16::nan(0), round_off(x, 16));
}

template <class F, class Integer>
INLINE Word<F> from_unsigned(Integer x) {
  return x == 0 ? 0 : nearest<F>(x, 0);
}

// Rounds towards zero, and gives two's complement. The result must fit.
template <class Integer, class F>
INLINE Integer truncate(Word<F> x) {
  auto [significand, exponent] = unpack<F>(x);
  Integer whole = Integer(significand >> clamp(-exponent, 0, F::kFraction + 1))
                  << clamp(exponent, 0, kWidth<Integer> - 1);
  return pick(x & F::kSign, -whole, whole);
}

enum class Towards { kNearest, kZero, kBelow, kAbove };

template <class F, Towards Direction>
INLINE Word<F> round_to_whole(Word<F> x) {
  bool outwards = Direction == pick(x & F::kSign, Towards::kBelow, Towards::kAbove);
  int places = -unpack<F>(x).exponent;  // after the binary point
  if (places <= 0) return x;
  if (places > F::kFraction) {
    bool above_half = F::magnitude(x) > F::kOne - F::kSmallestNormal;
    bool is_one = Direction == Towards::kNearest ? above_half : outwards & !F::is_zero(x);
    return (x & F::kSign) | pick(is_one, F::kOne, Word<F>(0));
  }
  Word<F> fraction = (Word<F>(1) << places) - 1;
  Word<F> push = Direction == Towards::kNearest ? fraction / 2 + (x >> places & 1)
                                                : pick(outwards, fraction, Word<F>(0));
  return (x + push) & ~fraction;
}

}  // namespace software
