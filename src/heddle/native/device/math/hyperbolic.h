// The hyperbolic functions, from exp, and their inverses, from log1p.
#pragma once

#include "exponential.h"
#include "logarithm.h"

// (exp(x) + sign * exp(-x)) / 2, for x that is not negative.
template <class Real>
INLINE Real half_exp_sum(Real x, Like<Real> sign) {
  auto [head, tail, biased] = exp_parts(at_most(x, kExponentLimit<Real> * kLn2<Real>.high));
  Pair<Real> sum = ordered_sum(1, head);
  Real half = scale_in_two_steps(sum.high + (sum.low + tail), biased - 1);
  return half + quick_divide(sign / 4, at_most(half, 0x1p100));
}

template <class Real>
INLINE Real cosh(Real x) {
  return half_exp_sum(abs(x), 1);
}

template <class Real>
INLINE Real sinh(Real x) {
  Real size = abs(x), square = x * x;
  return copysign(pick(size < 1, fma(size * square, sinh_tail(square), size), half_exp_sum(size, -1)), x);
}

template <class Real>
INLINE Real tanh_from_exp(Real size) {
  Real growth;
  if constexpr (kIsFloat<Real>) {
    growth = exp2_in_range(at_most(size, 20) * (2 * kLog2E<Real>.high));
  } else {
    growth = exp(2 * at_most(size, 20));
  }
  return fma(quick_reciprocal(growth + 1), -2, 1);
}

template <class Real>
INLINE Real tanh(Real x) {
  Real size = abs(x), square = x * x;
  return copysign(pick(size < Real(0.8), fma(size * square, tanh_tail(square), size), tanh_from_exp(size)),
                  x);
}

// Past kWhole, where the square could overflow, asinh and acosh are both log(2x).
template <class Real>
INLINE Real log1p_unless_huge(Real excess, Real x) {
  bool huge = x > kWhole<Real>;
  return log1p(pick(huge, x, excess)) + pick(huge, kLn2<Real>.high, Real(0));
}

template <class Real>
INLINE Real asinh(Real x) {
  Real size = abs(x);
  return copysign(log1p_unless_huge(fma(size, quick_divide(size, 1 + quick_sqrt(fma(x, x, 1))), size), size),
                  x);
}

template <class Real>
INLINE Real acosh(Real x) {
  return pick(x < 1, kNan<Real>, log1p_unless_huge((x - 1) + quick_sqrt(fma(x, x, -1)), x));
}

template <class Real>
INLINE Real atanh(Real x) {
  Real size = abs(x);
  Real result = log1p(fma(2 * size, quick_divide(size, 1 - size), 2 * size)) / 2;
  return copysign(pick(size >= 1, pick(size == 1, kInfinity<Real>, kNan<Real>), result), x);
}

EXPORT_UNARY(sinh)
EXPORT_UNARY(cosh)
EXPORT_UNARY(tanh)
EXPORT_UNARY(asinh)
EXPORT_UNARY(acosh)
EXPORT_UNARY(atanh)

// __tanhf, whose relative error may reach 2^-11.
EXPORT float __heddle_fast_tanhf(float x) {
  return pick(abs(x) < 0x1p-6f, x, copysign(tanh_from_exp(abs(x)), x));
}
