// asin, acos, atan and atan2. Each is a multiple of pi / 2, plus or minus a small angle from a polynomial.
#pragma once

#include "coefficients.h"

// quarters * pi / 2 + factor * (angle.high + angle.low), where both multipliers are 0 or plus or minus 1
// or 2.
template <class Real>
INLINE Real add_quarter_turns(Real quarters, Like<Real> factor, Pair<Real> angle) {
  return fma(quarters, kPi<Real>.high / 2, factor * angle.high) +
         fma(factor, angle.low, quarters * (kPi<Real>.low / 2));
}

// asin(x) up to a half; beyond, asin(sqrt((1 - x) / 2)), which is half of acos(x).
template <class Real>
INLINE Pair<Real> small_arcsine(Real x) {
  bool folded = x > Real(0.5);
  Real square = pick(folded, fma(x, -0.5, 0.5), x * x);
  Real sine = pick(folded, quick_sqrt(square), x);
  return {sine, sine * square * asin_tail(square)};
}

template <class Real>
INLINE Real asin(Real x) {
  bool folded = abs(x) > Real(0.5);
  return copysign(
      add_quarter_turns(pick(folded, 1, Real(0)), pick(folded, -2, Real(1)), small_arcsine(abs(x))), x);
}

template <class Real>
INLINE Real acos(Real x) {
  bool folded = abs(x) > Real(0.5);
  Real quarters = pick(folded, pick(x < 0, 2, Real(0)), Real(1));
  return add_quarter_turns(quarters, flip_sign(pick(folded, 2, Real(-1)), to_bits(x)), small_arcsine(abs(x)));
}

template <class Real>
INLINE Pair<Real> small_arctangent(Real x) {
  return {x, x * (x * x) * atan_tail(x * x)};
}

template <class Real>
INLINE Real atan(Real x) {
  bool steep = abs(x) > 1;
  Real slope = pick(steep, quick_reciprocal(at_most(abs(x), 0x1p100)), abs(x));
  return copysign(
      add_quarter_turns(pick(steep, 1, Real(0)), pick(steep, -1, Real(1)), small_arctangent(slope)), x);
}

template <class Real>
INLINE Real atan2(Real y, Real x) {
  Real rise = abs(y), run = abs(x);
  bool steep = rise > run;
  Real slope = pick(steep, run, rise) / pick(steep, rise, run);
  slope = pick(rise == run, pick(run == 0, 0, Real(1)), slope);
  Real quarters = pick(steep, 1, pick(sign_bit(x), 2, Real(0)));
  Real direction = flip_sign(pick(steep, -1, Real(1)), to_bits(x));
  return copysign(add_quarter_turns(quarters, direction, small_arctangent(slope)), y);
}

EXPORT_UNARY(asin)
EXPORT_UNARY(acos)
EXPORT_UNARY(atan)
EXPORT_BINARY(atan2)
