// Numbers of twice the precision, held as the sum of two (Dekker, 1971).
#pragma once

#include "../prelude.h"

template <class Real>
struct Pair {
  Real high, low;
};

// A constant given as the sum of two doubles.
template <class Real>
constexpr Pair<Real> constant(double high, double low) {
  return {Real(high), Real(high - Real(high) + low)};
}

// The exact sum, if `large` is zero or has no smaller an exponent than `small`.
template <class Real>
INLINE Pair<Real> ordered_sum(Like<Real> large, Real small) {
  Real sum = large + small;
  return {sum, (large - sum) + small};
}

template <class Real>
INLINE Pair<Real> exact_sum(Real x, Like<Real> y) {
  Real sum = x + y;
  Real share = sum - x;
  return {sum, (x - (sum - share)) + (y - share)};
}

template <class Real>
INLINE Pair<Real> exact_product(Real x, Like<Real> y) {
  Real product = x * y;
  return {product, fma(x, y, -product)};
}

template <class Real>
INLINE Pair<Real> operator-(Pair<Real> x) {
  return {-x.high, -x.low};
}

template <class Real>
INLINE Pair<Real> operator+(Pair<Real> x, Pair<Real> y) {
  Pair<Real> sum = exact_sum(x.high, y.high);
  return ordered_sum(sum.high, sum.low + (x.low + y.low));
}

template <class Real>
INLINE Pair<Real> operator+(Pair<Real> x, Like<Real> y) {
  Pair<Real> sum = exact_sum(x.high, y);
  return ordered_sum(sum.high, sum.low + x.low);
}

template <class Real>
INLINE Pair<Real> operator-(Pair<Real> x, Pair<Real> y) {
  return x + -y;
}

// Products are not renormalised: `low` may reach an ulp or two of `high`.
template <class Real>
INLINE Pair<Real> operator*(Pair<Real> x, Like<Real> y) {
  Pair<Real> product = exact_product(x.high, y);
  return {product.high, fma(x.low, y, product.low)};
}

template <class Real>
INLINE Pair<Real> operator*(Pair<Real> x, Pair<Real> y) {
  Pair<Real> product = x * y.high;
  return {product.high, fma(x.high, y.low, product.low)};
}

template <class Real>
INLINE Pair<Real> operator/(Pair<Real> x, Like<Real> y) {
  Real reciprocal = quick_reciprocal(y);
  Real quotient = x.high * reciprocal;
  return ordered_sum(quotient, (fma(quotient, -y, x.high) + x.low) * reciprocal);
}

template <class Real>
INLINE Real collapse(Pair<Real> x) {
  return x.high + x.low;
}
