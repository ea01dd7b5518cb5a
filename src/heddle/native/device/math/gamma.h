// lgamma and tgamma, both from a logarithm held in extra precision. The float forms round the double ones.
#pragma once

#include "exponential.h"
#include "logarithm.h"
#include "trigonometric.h"

// Below this, Stirling's series gives way to the recurrence, which keeps every factorial that fits exact.
constexpr double kStirlingFrom = 24;
// Below this, gamma(x) rounds to 1 / x.
constexpr double kGammaPole = 0x1p-60;

// lgamma(2 + x) for x from -1 to 1. Its two zeros are factored out, so that the error stays relative.
INLINE Pair<double> lgamma_near_two(double x, double x_plus_one) {
  return exact_product(x, x_plus_one) * lgamma_ratio(x);
}

// gamma(x) = product * exp(logarithm), for x from 1 to kStirlingFrom.
struct GammaFactors {
  Pair<double> product, logarithm;
};

INLINE GammaFactors gamma_by_recurrence(double x) {
  Pair<double> product = {1, 0};
  while (x >= 3) product = product * --x;
  return {product, lgamma_near_two(x - 2, x - 1)};
}

// For positive finite x. Overflow shows in the high part alone.
INLINE Pair<double> positive_lgamma(double x) {
  if (x < 1) return lgamma_near_two(x - 1, x) - log_pair(x);
  if (x < kStirlingFrom) {
    auto [product, logarithm] = gamma_by_recurrence(x);
    return logarithm + log_pair(product.high) + product.low / product.high;
  }
  double series = horner(1 / (x * x), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188) / x;
  Pair<double> leading = (log_pair(x) + -1.0) * (x - 0.5);
  return pick(leading.high < kInfinity<double>, leading + (kHalfLnTwoPi<double> + -0.5 + series), leading);
}

// log|gamma(x)| away from the poles. Negative x uses Euler's reflection, gamma(x) gamma(-x) = -pi / (x
// sinpi(x)).
INLINE Pair<double> lgamma_pair(double x) {
  Pair<double> positive = positive_lgamma(abs(x));
  if (x > 0) return positive;
  return kLnPi<double> - log_pair(abs(x * sincospi(x).sine)) - positive;
}

EXPORT double __heddle_lgamma(double x) {
  if (abs(x) < kGammaPole) return -log(abs(x));
  if (!is_ordinary(x)) return abs(x);
  if (x < 0 && trunc(x) == x) return kInfinity<double>;
  return lgamma_pair(x).high;
}

EXPORT double __heddle_tgamma(double x) {
  if (abs(x) < kGammaPole) return 1 / x;
  if (x < 0 && trunc(x) == x) return kNan<double>;
  if (!is_ordinary(x)) return x;
  if (x >= 1 && x < kStirlingFrom) {
    auto [product, logarithm] = gamma_by_recurrence(x);
    return collapse(product * exp(logarithm));
  }
  bool negative = x < 0 && trunc(floor(x) / 2) != floor(x) / 2;
  double magnitude = exp(lgamma_pair(x));
  return pick(negative, -magnitude, magnitude);
}

EXPORT float __heddle_lgammaf(float x) { return float(__heddle_lgamma(x)); }
EXPORT float __heddle_tgammaf(float x) { return float(__heddle_tgamma(x)); }
