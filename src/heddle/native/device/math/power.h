// pow, as exp(y log|x|) with the product held in extra precision, and the special cases of C's Annex F.
#pragma once

#include "exponential.h"
#include "logarithm.h"

template <class Real>
INLINE Real pow(Real x, Real y) {
  Real base = abs(x);
  Pair<Real> logarithm = log_pair(base);
  logarithm.high = pick(is_ordinary(x), logarithm.high, pick(x == 0, -kInfinity<Real>, base));
  Real magnitude = pick((base == 1) & (y == y), 1, exp(logarithm * y));

  bool whole = trunc(y) == y;
  bool odd = whole & (trunc(y / 2) != y / 2);
  Real result = pick(odd, copysign(magnitude, x), magnitude);
  result = pick((x < 0) & (x > -kInfinity<Real>)&!whole, kNan<Real>, result);
  return pick((x == 1) | (y == 0), 1, result);
}

EXPORT_BINARY(pow)
EXPORT float __heddle_powif(float x, int n) { return float(pow(double(x), double(n))); }
EXPORT double __heddle_powi(double x, int n) { return pow(x, double(n)); }
