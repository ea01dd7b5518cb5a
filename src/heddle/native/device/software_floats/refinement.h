// Correctly rounded quotients and square roots from a device's estimates, given a fused multiply-add.
//
// One Newton step nearly always finds the answer, and its residual says whether it did. So no result depends
// on how good the estimate was, or on the range of the operands: what is not confirmed is left to integers.
//
// Each test compares two exact quantities after one rounding of each. Rounding never reverses an order, even
// where it overflows or flushes subnormals, so a strict inequality that holds afterwards held before. A NaN,
// an infinity, or an operand that the device reads as zero makes it fail.
#pragma once

#include "binary.h"

namespace software {

template <class Real>
struct Candidate {
  Real value;
  bool is_confirmed;
};

// `share` of the distance from x to its nearer neighbour, or zero if that is subnormal. The factor just under
// one takes a power of two, whose lower neighbour is the nearer, into the binade below.
template <class Real>
INLINE Real share_of_gap(Real x, Like<Real> share) {
  constexpr Real kUlp = 1 / kWhole<Real>;
  return from_bits<Real>(to_bits(x * ((1 - kUlp) * kUlp * share)) & to_bits(kInfinity<Real>));
}

// q is nearest to x / y if |x - q y| < |y| gap / 2.
template <class Real>
INLINE Candidate<Real> refine_quotient(Real x, Real y, Real reciprocal) {
  Real rough = x * reciprocal;
  Real quotient = fma(fma(-rough, y, x), reciprocal, rough);
  return {quotient, abs(fma(-quotient, y, x)) < abs(y) * share_of_gap(quotient, 0.5)};
}

// r is nearest to the root of x if |x - r^2 - gap^2 / 4| < r gap. The other terms are multiples of gap^2, so
// it is enough that |x - r^2| < r gap.
template <class Real>
INLINE Candidate<Real> refine_root(Real x, Real reciprocal_root) {
  Real rough = x * reciprocal_root;
  Real root = fma(fma(-rough, rough, x), reciprocal_root / 2, rough);
  return {root, abs(fma(-root, root, x)) < root * share_of_gap(root, 1)};
}

}  // namespace software
