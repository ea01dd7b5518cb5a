// log, log2, log10 and log1p: write x as (1 + f) * 2^e with f near zero, and approximate log(1 + f).
#pragma once

#include "coefficients.h"
#include "decompose.h"

// Just above the square root of a half, and short enough to leave the low word of a double alone.
constexpr double kLowestSignificand = 0x1.6a0ap-1;

// log(1 + f) - f.
INLINE float log1p_excess(float f) { return f * f * log1p_tail(f); }

// A polynomial in f would be long, so this uses log(1 + f) = 2 atanh(s) for s = f / (2 + f). Since
// 2s = f - f^2/2 + s f^2/2, the rounding of s touches only the cubic term.
INLINE double log1p_excess(double f) {
  double s = quick_divide(f, 2 + f);
  double half = f / 2;
  return fma(-half, f, s * fma(2 * (s * s), atanh_tail(s * s), half * f));
}

template <class Real>
INLINE Real natural_log(Real f, Real exponent) {
  // The float nearest to log(2) happens to be accurate enough alone.
  if constexpr (kIsFloat<Real>) return fma(exponent, kLn2<Real>.high, fma(f * f, log1p_tail(f), f));
  return fma(exponent, kLn2<Real>.high, f + fma(exponent, kLn2<Real>.low, log1p_excess(f)));
}

// Replaces the result by the logarithm of zero, a negative number, infinity or NaN, if x is one of them.
template <class Real>
INLINE Real with_log_limits(Real result, Real x) {
  Real limit = pick(x == 0, -kInfinity<Real>, pick(x < 0, kNan<Real>, x));
  return pick((x > 0) & (x < kInfinity<Real>), result, limit);
}

#if HEDDLE_TARGET_PTX
// The special function unit knows the limits. Scaling keeps it from flushing a negative subnormal to zero.
INLINE float with_log_limits(float result, float x) {
  return pick((x > 0) & (x < kInfinity<float>), result, __nvvm_lg2_approx_ftz_f(x * kWhole<float>));
}
#endif

template <class Real>
INLINE Real log(Real x) {
  auto [significand, exponent] = split_exponent(x, kLowestSignificand);
  return with_log_limits(natural_log(significand - 1, Real(exponent)), x);
}

template <class Real>
INLINE Real log_in_base(Real x, Pair<Real> log_of_e, Pair<Real> log_of_two) {
  auto [significand, exponent] = split_exponent(x, kLowestSignificand);
  Real f = significand - 1;
  Real small = fma(log1p_excess(f), log_of_e.high, f * log_of_e.low);
  if (log_of_two.low != 0) small = fma(Real(exponent), log_of_two.low, small);
  return with_log_limits(fma(Real(exponent), log_of_two.high, fma(f, log_of_e.high, small)), x);
}

template <class Real>
INLINE Real log2(Real x) {
  return log_in_base(x, kLog2E<Real>, {1, 0});
}

template <class Real>
INLINE Real log10(Real x) {
  return log_in_base(x, kLog10E<Real>, kLog10Of2<Real>);
}

// The rounded 1 + x only picks the exponent; f comes exactly from x itself.
template <class Real>
INLINE Real log1p(Real x) {
  auto [significand, exponent] = split_exponent(at_least(1 + x, kSmallestNormal<Real>), kLowestSignificand);
  Real shrink = power_of_two<Real>(-exponent);
  Real f = pick(x > 4 * kWhole<Real>, significand - 1, fma(x, shrink, shrink - 1));
  return pick(x == 0, x, with_log_limits(natural_log(f, Real(exponent)), 1 + x));
}

// The logarithm of a positive finite number, with the extra bits that a later exp will consume.
template <class Real>
INLINE Pair<Real> log_pair(Real x) {
  auto [significand, whole] = split_exponent(x, kLowestSignificand);
  Real f = significand - 1;
  Real reciprocal = quick_reciprocal(significand + 1);
  Real s = f * reciprocal;
  Real s_low = fma(-s, f, fma(s, -2, f)) * reciprocal;

  Pair<Real> square = exact_product(s, s);
  Pair<Real> cubic = {square.high * s * atanh_tail(square.high), 0};
  if constexpr (!kIsFloat<Real>) {
    Pair<Real> factor =
        ordered_sum(kThird<Real>.high, fma(square.high, atanh_fine_tail(square.high), kThird<Real>.low));
    cubic = square * s * factor;
  }
  Pair<Real> atanh = ordered_sum(s, cubic.high);
  Real atanh_low = atanh.low + (fma(s_low, square.high, s_low) + cubic.low);

  Pair<Real> octaves = kLn2<Real> * Real(whole);
  Pair<Real> sum = ordered_sum(octaves.high, 2 * atanh.high);
  return {sum.high, sum.low + fma(atanh_low, 2, octaves.low)};
}

EXPORT_UNARY(log)
EXPORT_UNARY(log2)
EXPORT_UNARY(log10)
EXPORT_UNARY(log1p)
