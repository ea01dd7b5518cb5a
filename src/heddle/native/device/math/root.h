// Reciprocal square roots, cube roots, and Euclidean norms that neither overflow nor underflow on the way.
#pragma once

#include "coefficients.h"
#include "decompose.h"

#if HEDDLE_TARGET_PTX
INLINE float rsqrt(float x) { return __nvvm_rsqrt_approx_f(x); }
INLINE double rsqrt(double x) { return __nvvm_rsqrt_approx_d(x); }
#else
template <class Real>
INLINE Real rsqrt(Real x) {
  // The flag lets a back end use its own estimate and one Newton step, which stays within 2 ulp.
#pragma clang fp reciprocal(on)
  return 1 / sqrt(x);
}
#endif

// |x| = reduced * 8^exponent, and `inverse` is reduced^(-1/3) to more than half the precision.
template <class Real>
struct Cube {
  Real reduced, inverse;
  int exponent;
};

template <class Real>
INLINE Cube<Real> reduce_cube(Real x) {
  auto [fraction, exponent] = split_exponent(abs(x), 0.703125);
  int third = (exponent * 21845 + 32768) >> 16;
  Real reduced = fraction * power_of_two<Real>(exponent - 3 * third);
  Real inverse = rcbrt_guess(float(reduced));
  for (int step = 0; step < (kIsFloat<Real> ? 1 : 2); step++) {
    Real error = fma(-reduced * inverse, inverse * inverse, 1);
    inverse = fma(inverse * error, horner(error, 1.0 / 3, 2.0 / 9), inverse);
  }
  return {reduced, inverse, third};
}

template <class Real>
INLINE Real cbrt(Real x) {
  auto [reduced, inverse, exponent] = reduce_cube(x);
  Real root = reduced * (inverse * inverse);
  Pair<Real> square = exact_product(root, root);
  Real residual = fma(-square.low, root, fma(-square.high, root, reduced));
  root = fma(residual, inverse * inverse * kThird<Real>.high, root);
  return pick(is_ordinary(x), copysign(root * power_of_two<Real>(exponent), x), x);
}

template <class Real>
INLINE Real rcbrt(Real x) {
  auto [reduced, inverse, exponent] = reduce_cube(x);
  Pair<Real> one = exact_product(inverse, inverse) * inverse * reduced;
  Real root = fma((1 - one.high) - one.low, inverse * kThird<Real>.high, inverse);
  Real special = pick(x == 0, kInfinity<Real>, pick(abs(x) == kInfinity<Real>, 0, x));
  return copysign(pick(is_ordinary(x), root * power_of_two<Real>(-exponent), special), x);
}

// The norm, or its reciprocal, of the values that `for_each` passes to its argument.
template <class Real, bool Reciprocal, class ForEach>
INLINE Real norm(ForEach for_each) {
  Real largest = 0;
  for_each([&](Real value) { largest = at_least(largest, abs(value)); });
  Bits<Real> exponent =
      to_bits(clamp(largest, kSmallestNormal<Real>, 1 / kSmallestNormal<Real>)) & to_bits(kInfinity<Real>);
  Real shrink = from_bits<Real>(2 * to_bits(Real(1)) - exponent);

  if constexpr (Reciprocal) {
    Pair<Real> sum = {0, 0};
    for_each([&](Real value) { sum = sum + exact_product(value * shrink, value * shrink); });
    Real root = rsqrt(sum.high);
    Pair<Real> one = exact_product(root, root) * sum;
    root = pick(sum.high == 0, root, fma((1 - one.high) - one.low, root / 2, root));
    return pick(largest == kInfinity<Real>, 0, root * shrink);
  } else {
    Real sum = 0;
    for_each([&](Real value) { sum = fma(value * shrink, value * shrink, sum); });
    return pick(largest == kInfinity<Real>, largest, sqrt(sum) * from_bits<Real>(exponent));
  }
}

template <class Real, bool Reciprocal, class... Values>
INLINE Real norm_of(Values... values) {
  return norm<Real, Reciprocal>([=](auto visit) { (visit(values), ...); });
}

#define EXPORT_NORMS(Real, f, r, reciprocal)                                                                 \
  EXPORT Real __heddle_##r##hypot##f(Real x, Real y) { return norm_of<Real, reciprocal>(x, y); }             \
  EXPORT Real __heddle_##r##norm3d##f(Real x, Real y, Real z) { return norm_of<Real, reciprocal>(x, y, z); } \
  EXPORT Real __heddle_##r##norm4d##f(Real x, Real y, Real z, Real w) {                                      \
    return norm_of<Real, reciprocal>(x, y, z, w);                                                            \
  }                                                                                                          \
  EXPORT Real __heddle_##r##norm##f(int count, const Real* values) {                                         \
    return norm<Real, reciprocal>([=](auto visit) {                                                          \
      for (int i = 0; i < count; i++) visit(values[i]);                                                      \
    });                                                                                                      \
  }
EXPORT_NORMS(float, f, , false)
EXPORT_NORMS(float, f, r, true)
EXPORT_NORMS(double, , , false)
EXPORT_NORMS(double, , r, true)
#undef EXPORT_NORMS

EXPORT_UNARY(rsqrt)
EXPORT_UNARY(cbrt)
EXPORT_UNARY(rcbrt)

// No float has a reciprocal root so near a midpoint that rounding twice would show.
EXPORT float __heddle_rsqrtf_rn(float x) { return float(rsqrt(double(x))); }
