// exp, exp2, exp10 and expm1: take out a whole power of two, and apply a polynomial to what is left.
#pragma once

#include "coefficients.h"
#include "decompose.h"

// Beyond this power of two, in either direction, a result is zero or infinite.
template <class Real>
constexpr Real kExponentLimit = kBias<Real> + kFractionBits<Real> + 3;

// The whole number nearest to a product, both as a number and in the form that scale_in_two_steps takes.
template <class Real>
struct Octave {
  Real count;
  Bits<Real> biased;
};

template <class Real>
INLINE Octave<Real> nearest_octave(Real x, Like<Real> octaves_per_unit) {
  constexpr Real kBiasedRounder = kRounder<Real> + 2 * kBias<Real>;
  Real sum = fma(x, octaves_per_unit, kBiasedRounder);
  return {sum - kBiasedRounder, to_bits(sum)};
}

template <class Real>
INLINE Real clamp_exponent(Real x, Like<Real> units_per_octave) {
  return clamp(x, -kExponentLimit<Real> * units_per_octave, kExponentLimit<Real> * units_per_octave);
}

// exp(high + low), for arguments that were computed with extra precision.
template <class Real>
INLINE Real exp(Pair<Real> x) {
  Real high = clamp_exponent(x.high, kLn2<Real>.high);
  auto [count, biased] = nearest_octave(high, kLog2E<Real>.high);
  Real rest =
      fma(count, -kLn2<Real>.high, high) + fma(count, -kLn2<Real>.low, pick(high == x.high, x.low, Real(0)));
  return scale_in_two_steps(fma(exp_tail(rest), rest, 1), biased);
}

template <class Real>
INLINE Real exp(Real x) {
  x = clamp_exponent(x, kLn2<Real>.high);
  auto [count, biased] = nearest_octave(x, kLog2E<Real>.high);
  Real rest = fma(count, -kLn2<Real>.low, fma(count, -kLn2<Real>.high, x));
  return scale_in_two_steps(fma(exp_tail(rest), rest, 1), biased);
}

template <class Real>
INLINE Real exp10(Real x) {
  x = clamp_exponent(x, kLog10Of2<Real>.high);
  auto [count, biased] = nearest_octave(x, kLog2Of10<Real>.high);
  Real rest = fma(count, -kLog10Of2<Real>.low, fma(count, -kLog10Of2<Real>.high, x));
  return scale_in_two_steps(fma(exp10_tail(rest), rest, 1), biased);
}

template <class Real>
INLINE Real exp2(Real x) {
  x = clamp_exponent(x, 1);
  auto [count, biased] = nearest_octave(x, 1);
  return scale_in_two_steps(fma(exp2_tail(x - count), x - count, 1), biased);
}

// The power of two that an octave stands for. It must be normal, or the one just beyond either end, which
// give zero and infinity.
template <class Real>
INLINE Real octave_scale(Bits<Real> biased) {
  return from_bits<Real>((biased - kBias<Real>) << kFractionBits<Real>);
}

// exp2 of an argument that is known to give a normal result.
template <class Real>
INLINE Real exp2_in_range(Real x) {
  auto [count, biased] = nearest_octave(x, 1);
  return fma(exp2_tail(x - count), x - count, 1) * octave_scale<Real>(biased);
}

#if HEDDLE_TARGET_PTX
// 2^(x * factor) on the special function unit. The octave saturates at the ends of the normal range and x
// does not, so that the unit itself produces the overflow or underflow.
INLINE float exp2_of_product(float x, Pair<float> factor) {
  float position = __nvvm_saturate_f(fma(x, factor.high / 253, 126.0f / 253));
  float sum = fma(position, 253, kRounder<float> + 1);
  float rest = fma(x, factor.low, fma(x, factor.high, (kRounder<float> + 127) - sum));
  return __nvvm_ex2_approx_ftz_f(rest) * from_bits<float>(to_bits(sum) << 23);
}
INLINE float exp(float x) { return exp2_of_product(x, kLog2E<float>); }
INLINE float exp10(float x) { return exp2_of_product(x, kLog2Of10<float>); }
INLINE float exp2(float x) { return __nvvm_ex2_approx_f(x); }
INLINE float exp2_in_range(float x) { return __nvvm_ex2_approx_ftz_f(x); }
#endif

// exp(x) = (1 + head + tail) * 2^octave, where `head` is exact. For functions that cannot afford exp's error.
template <class Real>
struct ExpParts {
  Real head, tail;
  Bits<Real> biased;
};

template <class Real>
INLINE ExpParts<Real> exp_parts(Real x) {
  auto [count, biased] = nearest_octave(x, kLog2E<Real>.high);
  Real head = fma(count, -kLn2<Real>.high, x);
  Real rest = fma(count, -kLn2<Real>.low, head);
  return {head, fma(rest * rest, expm1_tail(rest), count * -kLn2<Real>.low), biased};
}

// Works on half the result, so that the scale is finite whenever the result is.
template <class Real>
INLINE Real expm1(Real x) {
  constexpr Real kLn2High = kLn2<Real>.high;
  auto [head, tail, biased] =
      exp_parts(clamp(x, -(kFractionBits<Real> + 4) * kLn2High, (kBias<Real> + Real(1.25)) * kLn2High));
  Real scale = octave_scale<Real>(biased - 1);
  Pair<Real> sum = ordered_sum(scale - Real(0.5), scale * head);
  return pick(abs(x) < 1 / (4 * kWhole<Real>), x, 2 * (sum.high + fma(scale, tail, sum.low)));
}

EXPORT_UNARY(exp)
EXPORT_UNARY(exp2)
EXPORT_UNARY(exp10)
EXPORT_UNARY(expm1)
