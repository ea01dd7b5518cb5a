// Taking numbers apart and putting them together: frexp, ldexp, ilogb, logb, nextafter and fdim.
#pragma once

#include "../prelude.h"

template <class Real>
struct RealAndInt {
  Real real;
  int integer;
};
template struct RealAndInt<float>;
template struct RealAndInt<double>;

// Writes a positive finite number as real * 2^integer, with `real` from `lowest` up to twice that.
template <class Real>
INLINE RealAndInt<Real> split_exponent(Real x, Like<Real> lowest) {
  constexpr int kTopWord = kSignShift<Real> - 31;
  constexpr Bits<Real> kFractionMask = (Bits<Real>(1) << kFractionBits<Real>)-1;
  bool subnormal = x < kSmallestNormal<Real>;
  Bits<Real> offset = to_bits(pick(subnormal, x * kWhole<Real>, x)) - to_bits(lowest);
  int exponent = int(offset >> kTopWord) >> (kFractionBits<Real> - kTopWord);
  return {from_bits<Real>((offset & kFractionMask) + to_bits(lowest)),
          exponent - pick(subnormal, kFractionBits<Real>, 0)};
}

// Multiplies a number near one by 2^(biased - 2 * bias), with a single rounding even if the result is
// subnormal. Only the low bits of `biased` count.
template <class Real>
INLINE Real scale_in_two_steps(Real x, Bits<Real> biased) {
  Bits<Real> half = biased >> 1;
  return x * from_bits<Real>(half << kFractionBits<Real>) *
         from_bits<Real>((biased - half) << kFractionBits<Real>);
}

template <class Real>
INLINE RealAndInt<Real> frexp(Real x) {
  auto [fraction, exponent] = split_exponent(abs(x), 0.5);
  return {pick(is_ordinary(x), copysign(fraction, x), x), pick(is_ordinary(x), exponent, 0)};
}

template <class Real>
INLINE Real ldexp(Real x, int shift) {
  constexpr int kBeyond = kBias<Real> + 2 * kFractionBits<Real>;
  auto [fraction, exponent] = frexp(x);
  int total = clamp(exponent + clamp(shift, -2 * kBeyond, 2 * kBeyond), -kBeyond, kBeyond);
  return scale_in_two_steps(fraction, total + 2 * kBias<Real>);
}

template <class Real>
INLINE int ilogb(Real x) {
  int special = pick(abs(x) == kInfinity<Real>, __INT_MAX__, -__INT_MAX__ - 1);
  return pick(is_ordinary(x), split_exponent(abs(x), 1).integer, special);
}

template <class Real>
INLINE Real logb(Real x) {
  return pick(is_ordinary(x), Real(ilogb(x)), pick(x == 0, -kInfinity<Real>, abs(x)));
}

template <class Real>
INLINE Real nextafter(Real from, Real towards) {
  bool grows = (from < towards) == (from > 0);
  Real next = from_bits<Real>(to_bits(from) + pick(grows, 1, ~Bits<Real>(0)));
  next = pick(from == 0, copysign(from_bits<Real>(1), towards), next);
  return pick(__builtin_isunordered(from, towards), from + towards, pick(from == towards, towards, next));
}

template <class Real>
INLINE Real fdim(Real x, Real y) {
  return pick(x <= y, 0, x - y);
}

EXPORT RealAndInt<float> __heddle_frexpf(float x) { return frexp(x); }
EXPORT RealAndInt<double> __heddle_frexp(double x) { return frexp(x); }
EXPORT float __heddle_ldexpf(float x, int shift) { return ldexp(x, shift); }
EXPORT double __heddle_ldexp(double x, int shift) { return ldexp(x, shift); }
EXPORT int __heddle_ilogbf(float x) { return ilogb(x); }
EXPORT int __heddle_ilogb(double x) { return ilogb(x); }
EXPORT_UNARY(logb)
EXPORT_BINARY(nextafter)
EXPORT_BINARY(fdim)
