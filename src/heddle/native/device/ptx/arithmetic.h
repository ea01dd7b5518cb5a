// PTX's floating-point arithmetic in all four rounding modes, on a processor that stays in the nearest one.
//
// Each operation finds the sign of its rounding error exactly. Floats have room to do that in double; doubles
// first move their operands near one, so that the error cannot underflow.
#pragma once

#include "modifiers.h"

// A sum that cancels exactly is -0 when rounding down, unless both terms are +0.
template <Rounding Mode, class Real>
INLINE Real signed_fma(Real x, Real y, Real z) {
  if constexpr (Mode != Rounding::rm) return fma(x, y, z);
  return flip_sign(fma(-x, y, -z), ~Bits<Real>(0));
}

template <Rounding Mode, class Real>
INLINE Real rounded_add(Real x, Real y) {
  Real sum = signed_fma<Mode>(x, Real(1), y);
  bool ordered = abs(x) > abs(y);
  return redirect<Mode>(sum, (pick(ordered, x, y) - sum) + pick(ordered, y, x));
}

template <Rounding Mode>
INLINE float rounded_mul(float x, float y) {
  return Mode == Rounding::rn ? x * y : narrow<Mode>(double(x) * y);
}

template <Rounding Mode>
INLINE double rounded_mul(double x, double y) {
  auto left = frexp(x), right = frexp(y);
  return redirect<Mode>(x * y, fma(left.real, right.real, -ldexp(x * y, -left.integer - right.integer)));
}

// An inexact quotient or root of floats is never within a double's rounding of a float.
template <Rounding Mode>
INLINE float rounded_div(float x, float y) {
  return Mode == Rounding::rn ? x / y : narrow<Mode>(double(x) / y);
}

template <Rounding Mode>
INLINE double rounded_div(double x, double y) {
  auto left = frexp(x), right = frexp(y);
  double residual = fma(-ldexp(x / y, right.integer - left.integer), right.real, left.real);
  return redirect<Mode>(x / y, flip_sign(residual, to_bits(y)));
}

template <Rounding Mode, class Real>
INLINE Real rounded_rcp(Real x) {
  return rounded_div<Mode>(Real(1), x);
}

template <Rounding Mode, class Real>
INLINE Real rounded_sqrt(Real x) {
  Real scale = pick(x < 1, 4 * kWhole<Real> * kWhole<Real>, Real(1));
  Real root = sqrt(x) * scale;
  return redirect<Mode>(sqrt(x), fma(-root, root, x * scale * scale));
}

template <Rounding Mode>
INLINE float rounded_fma(float x, float y, float z) {
  float nearest = signed_fma<Mode>(x, y, z);
  Pair<double> exact = exact_sum(double(x) * y, z);
  return redirect<Mode>(nearest, (exact.high - nearest) + exact.low);
}

// A number with the sign of the exact sum: the leading term of its expansion (Shewchuk, 1997).
INLINE double sign_of_sum(Pair<double> pair, double third, double fourth) {
  auto [carry, lowest] = exact_sum(third, pair.low);
  auto [highest, middle] = exact_sum(carry, pair.high);
  Pair<double> first = exact_sum(fourth, lowest);
  Pair<double> second = exact_sum(first.high, middle);
  Pair<double> last = exact_sum(second.high, highest);
  return pick(last.high != 0, last.high, pick(second.low != 0, second.low, first.low));
}

template <Rounding Mode>
INLINE double rounded_fma(double x, double y, double z) {
  // A term this many places below the other matters only by its sign.
  constexpr int kNegligible = 200;
  double nearest = signed_fma<Mode>(x, y, z);
  auto left = frexp(x), right = frexp(y), addend = frexp(z);
  int exponent = left.integer + right.integer;
  int gap = pick(z == 0, 0, addend.integer - exponent);
  Pair<double> product = exact_product(left.real, right.real);
  double error =
      sign_of_sum(product, ldexp(addend.real, at_least(gap, -kNegligible)), -ldexp(nearest, -exponent));
  error = pick(gap > kNegligible, product.high, error);
  error = pick(abs(nearest) == kInfinity<double>, -nearest, error);
  bool exact = !is_ordinary(product.high) || !(abs(z) < kInfinity<double>);
  return redirect<Mode>(nearest, pick(exact, 0, error));
}

#define UNARY(Real, apply) (Real x), (apply(x))
#define BINARY(Real, apply) (Real x, Real y), (apply(x), apply(y))
#define TERNARY(Real, apply) (Real x, Real y, Real z), (apply(x), apply(y), apply(z))

#define DEFINE_CALL(Real, name, finish, function, parameters, arguments) \
  EXPORT Real NVVM(name) parameters { return finish(function arguments); }
#define DEFINE(...) DEFINE_CALL(__VA_ARGS__)

#define ROUNDED(name, mode, ARITY)                                                     \
  DEFINE(double, name##_##mode##_d, , rounded_##name<Rounding::mode>, ARITY(double, )) \
  DEFINE(float, name##_##mode##_f, , rounded_##name<Rounding::mode>, ARITY(float, ))   \
  DEFINE(float, name##_##mode##_ftz_f, flush, rounded_##name<Rounding::mode>, ARITY(float, flush))
#define SATURATED(name, mode, ARITY)                                                      \
  DEFINE(float, name##_##mode##_sat_f, saturate, NVVM(name##_##mode##_f), ARITY(float, )) \
  DEFINE(float, name##_##mode##_ftz_sat_f, saturate, NVVM(name##_##mode##_ftz_f), ARITY(float, ))
#define ARITHMETIC(mode)       \
  ROUNDED(add, mode, BINARY)   \
  ROUNDED(mul, mode, BINARY)   \
  ROUNDED(div, mode, BINARY)   \
  ROUNDED(rcp, mode, UNARY)    \
  ROUNDED(sqrt, mode, UNARY)   \
  ROUNDED(fma, mode, TERNARY)  \
  SATURATED(add, mode, BINARY) \
  SATURATED(fma, mode, TERNARY)
FOR_EACH_ROUNDING(ARITHMETIC)

// A NaN operand is ignored unless `Propagate` is set, and -0 is less than +0.
template <bool Largest, bool Propagate, class Real>
INLINE Real extreme(Real x, Real y) {
  bool first = pick(x == y, sign_bit(x) != Largest, Largest ? x > y : x < y);
  Real result = pick(first | (y != y), x, y);
  return pick(Propagate & __builtin_isunordered(x, y), kNan<Real>, result);
}

template <bool Largest, bool Propagate>
INLINE float extreme_xorsign_abs(float x, float y) {
  return flip_sign(extreme<Largest, Propagate>(abs(x), abs(y)), to_bits(x) ^ to_bits(y));
}

#define EXTREME(name, largest, nan, propagate, suffix)                                           \
  DEFINE(float, name##nan##suffix##_f, , (extreme##suffix<largest, propagate>), BINARY(float, )) \
  DEFINE(float, name##_ftz##nan##suffix##_f, , (extreme##suffix<largest, propagate>), BINARY(float, flush))
#define EXTREMES(name, largest)                                           \
  DEFINE(double, name##_d, , (extreme<largest, false>), BINARY(double, )) \
  EXTREME(name, largest, , false, )                                       \
  EXTREME(name, largest, _nan, true, )                                    \
  EXTREME(name, largest, , false, _xorsign_abs)                           \
  EXTREME(name, largest, _nan, true, _xorsign_abs)
EXTREMES(fmin, false)
EXTREMES(fmax, true)

#define EXACT(name, function)                           \
  DEFINE(double, name##_d, , function, UNARY(double, )) \
  DEFINE(float, name##_f, , function, UNARY(float, ))   \
  DEFINE(float, name##_ftz_f, , function, UNARY(float, flush))
EXACT(floor, floor)
EXACT(ceil, ceil)
EXACT(trunc, trunc)
EXACT(round, rint)
EXACT(saturate, saturate)
DEFINE(double, fabs_f64, , abs, UNARY(double, ))
DEFINE(float, fabs_f32, , abs, UNARY(float, ))
DEFINE(float, fabs_ftz_f32, , abs, UNARY(float, flush))
DEFINE(float, sqrt_f, , sqrt, UNARY(float, ))

#undef EXACT
#undef EXTREMES
#undef EXTREME
#undef ARITHMETIC
#undef SATURATED
#undef ROUNDED
#undef DEFINE
#undef DEFINE_CALL
#undef TERNARY
#undef BINARY
#undef UNARY
