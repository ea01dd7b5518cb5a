// Reduction of an angle to a count of quarter turns and a rest of at most an eighth of a turn.
#pragma once

#include "coefficients.h"

template <class Real>
struct Angle {
  Real high, low;
  // Only the last two bits count.
  Bits<Real> quadrant;
};

// The 64 binary digits of 2 / pi that end `position` places after the point.
INLINE uint64 two_over_pi_digits(int position) {
  int word = position >> 6, shift = position & 63;
  return two_over_pi_word(word) << shift | two_over_pi_word(word + 1) >> 1 >> (63 - shift);
}

// Payne and Hanek's reduction (1983). Digits of 2 / pi that would only add whole turns are skipped, and the
// next 192 are multiplied by the significand, in limbs of 32 bits.
COLD Angle<double> reduce_huge_angle(double x) {
  if (x == kInfinity<double>) return {kNan<double>, 0, 0};
  uint64 significand = (to_bits(x) & ((1ull << 52) - 1)) | 1ull << 52;
  int last_digit = int(to_bits(x) >> 52) - 1075 + 190;

  uint64 carry = 0;
  Pair<double> quarters = {0, 0};
  double weight = 0x1p-190;
  uint32 quadrant = 0;
#pragma clang loop unroll(disable)
  for (int k = 0; k < 6; k++) {
    uint64 digits = uint32(two_over_pi_digits(last_digit - 32 * k));
    uint64 column = digits * uint32(significand) + uint32(carry);
    uint32 limb = uint32(column);
    carry = (carry >> 32) + (column >> 32) + digits * (significand >> 32);
    // Each limb is taken as signed, and lends its sign to the next, so that no sum cancels.
    int bits = k < 5 ? 32 : 30;
    int value = int(limb << (32 - bits)) >> (32 - bits);
    quadrant = (limb - value) >> 30;
    carry += value < 0;
    quarters = quarters + value * weight;
    weight *= 0x1p32;
  }
  Pair<double> rest = quarters * (kPi<double> * 0.5);
  rest = ordered_sum(rest.high, rest.low);
  return {rest.high, rest.low, quadrant};
}

// A float needs only 96 digits, and few registers, which every kernel that calls it must have free.
COLD Angle<float> reduce_huge_angle(float x) {
  if (x == kInfinity<float>) return {kNan<float>, 0, 0};
  uint64 significand = (to_bits(x) & ((1u << 23) - 1)) | 1u << 23;
  int last_digit = int(to_bits(x) >> 23 & 255) - 150 + 94;
  uint64 last_limb = uint32(two_over_pi_digits(last_digit));
  uint64 quarters = significand * two_over_pi_digits(last_digit - 32) + (significand * last_limb >> 32);
  double rest = (long long)(quarters << 2) * (kPi<double>.high * 0x1p-65);
  return {float(rest), float(rest - float(rest)), uint32((quarters + (1ull << 61)) >> 62)};
}

// For an angle that is not negative. Cody and Waite's reduction, with pi in three pieces.
template <class Real>
INLINE Angle<Real> reduce_angle(Real x) {
  constexpr Real kHigh = kPi<Real>.high / 2, kMiddle = kPi<Real>.low / 2;
  constexpr Real kLow =
      (kIsFloat<Real> ? kPi<double>.high - 2 * kHigh - 2 * kMiddle + kPi<double>.low : kPiRest) / 2;
  Real sum = fma(x, kTwoOverPi<Real>.high, kRounder<Real>);
  Real count = sum - kRounder<Real>;
  Real first = fma(count, -kHigh, x);
  Real second = fma(count, -kMiddle, first);
  Real third = fma(count, -kLow, second);
  Angle<Real> angle = {third, fma(count, -kMiddle, first - second) + fma(count, -kLow, second - third),
                       to_bits(sum)};

  if (__builtin_expect(x > Real(kIsFloat<Real> ? 0x1p17 : 0x1p40), false)) angle = reduce_huge_angle(x);
  return angle;
}
