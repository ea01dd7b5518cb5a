// sin, cos, tan, and their forms that count in half turns.
#pragma once

#include "angle.h"

template <class Real>
struct SineCosine {
  Real sine, cosine;
};

// Turns the sine and cosine of a reduced angle by whole quadrants.
template <class Real>
INLINE SineCosine<Real> rotate(Real sine, Real cosine, Bits<Real> quadrant) {
  constexpr int kToSign = kSignShift<Real> - 1;
  bool odd = quadrant & 1;
  return {flip_sign(pick(odd, cosine, sine), quadrant << kToSign),
          flip_sign(pick(odd, sine, cosine), (quadrant + 1) << kToSign)};
}

template <class Real>
INLINE SineCosine<Real> sincos(Real x) {
  Angle<Real> angle = reduce_angle(abs(x));
  Real rest = angle.high, square = rest * rest;
  auto [sine, cosine] =
      rotate(fma(rest * square, sin_tail(square), rest), fma(square, cos_tail(square), 1), angle.quadrant);
  return {flip_sign(sine, to_bits(x)), cosine};
}

// Adding zero makes an exact zero positive, before the sine takes the sign of x.
template <class Real>
INLINE SineCosine<Real> sincospi(Real x) {
  Real half_turns = fma(rint(abs(x) / 2), -2, abs(x));
  Real sum = fma(half_turns, 2, kRounder<Real>);
  Real rest = fma(sum - kRounder<Real>, -0.5, half_turns), square = rest * rest;
  auto [sine, cosine] =
      rotate(fma(rest, kPi<Real>.high, rest * fma(square, sinpi_tail(square), kPi<Real>.low)),
             fma(square, cospi_tail(square), 1), to_bits(sum));
  return {flip_sign(sine + 0, to_bits(x)), cosine + 0};
}

// In odd quadrants the tangent is -1 / tan(rest). Only double's bound needs the rounding errors carried
// along.
template <class Real>
INLINE Real tan(Real x) {
  auto [rest, rest_low, quadrant] = reduce_angle(abs(x));
  Real square = rest * rest, tail = tan_tail(square);
  Real tangent = fma(rest * square, tail, rest);
  Real cotangent = quick_reciprocal(tangent);
  if constexpr (!kIsFloat<Real>) {
    Real low = fma(rest_low, fma(tangent, tangent, 1), fma(rest * square, tail, rest - tangent));
    cotangent = fma(cotangent, fma(-cotangent, low, fma(-cotangent, tangent, 1)), cotangent);
    tangent += low;
  }
  return flip_sign(pick(quadrant & 1, -cotangent, tangent), to_bits(x));
}

#define EXPORT_SINE_COSINE(Real, f, pi)                                    \
  EXPORT Real __heddle_sin##pi##f(Real x) { return sincos##pi(x).sine; }   \
  EXPORT Real __heddle_cos##pi##f(Real x) { return sincos##pi(x).cosine; } \
  EXPORT SineCosine<Real> __heddle_sincos##pi##f(Real x) { return sincos##pi(x); }
EXPORT_SINE_COSINE(float, f, )
EXPORT_SINE_COSINE(float, f, pi)
EXPORT_SINE_COSINE(double, , )
EXPORT_SINE_COSINE(double, , pi)
#undef EXPORT_SINE_COSINE
EXPORT_UNARY(tan)
