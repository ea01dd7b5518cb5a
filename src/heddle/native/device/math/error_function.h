// erf and its relatives, the normal distribution, and their inverses.
#pragma once

#include "exponential.h"
#include "logarithm.h"

template <class Real>
INLINE Real erf(Real x) {
  Real size = abs(x);
  Real complement = exp2_in_range(erfc_log2(clamp(size, 1, kIsFloat<Real> ? 4 : 6) - 1));
  return copysign(pick(size < 1, fma(size, erf_tail(x * x), size), 1 - complement), x);
}

// erfcx from 0 to 2^100, by one polynomial (Shepherd and Laframboise, 1981). The division is refined from its
// exact operands, because callers have little error to spare.
template <class Real>
INLINE Real positive_erfcx(Real x) {
  constexpr Real kPole = kIsFloat<Real> ? 2 : 4;
  Real tail = erfcx_tail(fma(2 * x, quick_reciprocal(x + kPole), -1));
  Real reciprocal = quick_reciprocal(x + Real(0.5));
  Real quotient = fma(tail, reciprocal, reciprocal / 2);
  return fma(fma(quotient, -0.5, fma(quotient, -x, 0.5)) + tail, reciprocal, quotient);
}

template <class Real>
INLINE Real erfcx(Real x) {
  Real positive = pick(abs(x) > Real(0x1p60), kRsqrtPi<Real>.high / abs(x), positive_erfcx(abs(x)));
  return pick(x < 0, fma(exp(exact_product(x, x)), 2, -positive), positive);
}

template <class Real>
INLINE Real erfc(Real x) {
  Real size = at_most(abs(x), 40);
  Real tail = exp(exact_product(size, -size)) * positive_erfcx(size);
  return pick(x < 0, 2 - tail, tail);
}

// Not erfc(-x / sqrt(2)) / 2: the exponential would magnify the rounding of that quotient.
template <class Real>
INLINE Real normcdf(Real x) {
  Real size = at_most(abs(x), 40);
  Real tail = exp(exact_product(size, -size / 2)) * (positive_erfcx(size * (kSqrt2<Real>.high / 2)) / 2);
  return pick(x > 0, 1 - tail, tail);
}

// erfcinv of a small number, by Newton's method on log(erfc) from its asymptote.
template <class Real>
COLD Real far_erfcinv(Real y) {
  if (y <= 0) return pick(y == 0, kInfinity<Real>, kNan<Real>);
  Real depth = -log(y);
  Real x = sqrt(depth - log(kPi<Real>.high * depth) / 2);
  for (int step = 0; step < (kIsFloat<Real> ? 2 : 3); step++) {
    Real scaled = positive_erfcx(x);
    x = fma(fma(x, -x, depth) + log(scaled), scaled * (Real(0.5) / kRsqrtPi<Real>.high), x);
  }
  return x;
}

// erfinv(y), given also 1 - y^2 and 1 - |y|, which callers know more exactly than y would tell. The central
// polynomial is in -log(1 - y^2) (Giles, 2011), and serves all but one in 800 uniform arguments.
template <class Real>
INLINE Real inverse_erf(Real y, Real gap_of_square, Real gap) {
  Real depth = -log(gap_of_square);
  Real x;
  if constexpr (kIsFloat<Real>) {
    x = fma(y, 0.875, y * erfinv_tail(depth));
  } else {
    x = y * erfinv_centred(depth - 2);
  }
  if (__builtin_expect(depth > 6, false)) x = copysign(far_erfcinv(gap), y);
  return x;
}

template <class Real>
INLINE Real erfinv(Real y) {
  return inverse_erf(y, fma(y, -y, 1), 1 - abs(y));
}

template <class Real>
INLINE Real erfcinv(Real y) {
  return inverse_erf(1 - y, y * (2 - y), at_most(y, 2 - y));
}

template <class Real>
INLINE Real normcdfinv(Real probability) {
  return fma(erfcinv(2 * probability), -kSqrt2<Real>.high, 0);
}

EXPORT_UNARY(erf)
EXPORT_UNARY(erfc)
EXPORT_UNARY(erfcx)
EXPORT_UNARY(erfinv)
EXPORT_UNARY(erfcinv)
EXPORT_UNARY(normcdf)
EXPORT_UNARY(normcdfinv)
