// fmod, remainder and remquo, all exact.
#pragma once

#include "decompose.h"

template <class Real>
struct Division {
  Real quotient, rest;
};

// For operands that are not negative, and a quotient under kWhole. Rounding can only make the quotient one
// too large, and either way the fused remainder is exact.
template <class Real>
INLINE Division<Real> divide_whole(Real x, Real y) {
  Real quotient = trunc(x / y);
  Real rest = pick(x < y, x, fma(-quotient, y, x));
  return {pick(rest < 0, quotient - 1, quotient), pick(rest < 0, rest + y, rest)};
}

// Long division, nearly a whole significand at a time, until divide_whole can finish.
template <class Real>
COLD Real shrink_dividend(Real x, Real y) {
  if (!is_ordinary(x) || y == 0) return kNan<Real>;
  while (x > y * kWhole<Real>)
    x = divide_whole(x, ldexp(y, ilogb(x) - ilogb(y) - (kFractionBits<Real> - 1))).rest;
  return x;
}

template <class Real>
INLINE Real modulus(Real x, Real y) {
  if (__builtin_expect(x > y * kWhole<Real>, false)) x = shrink_dividend(x, y);
  return divide_whole(x, y).rest;
}

template <class Real>
INLINE Real fmod(Real x, Real y) {
  return copysign(modulus(abs(x), abs(y)), x);
}

// The quotient is right modulo 8, as C requires.
template <class Real>
INLINE RealAndInt<Real> remquo(Real x, Real y) {
  Real divisor = abs(y);
  auto [whole, rest] = divide_whole(modulus(abs(x), 8 * divisor), divisor);
  int quotient = to_bits(whole + kRounder<Real>) & 7;
  bool round_up = (rest > divisor - rest) | ((rest == divisor - rest) & bool(quotient & 1));
  quotient = (quotient + round_up) & 7;
  return {flip_sign(pick(round_up, rest - divisor, rest), to_bits(x)),
          pick(sign_bit(x) != sign_bit(y), -quotient, quotient)};
}

template <class Real>
INLINE Real remainder(Real x, Real y) {
  return remquo(x, y).real;
}

EXPORT_BINARY(fmod)
EXPORT_BINARY(remainder)
EXPORT RealAndInt<float> __heddle_remquof(float x, float y) { return remquo(x, y); }
EXPORT RealAndInt<double> __heddle_remquo(double x, double y) { return remquo(x, y); }
