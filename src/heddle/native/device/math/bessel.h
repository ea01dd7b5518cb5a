// Bessel functions (DLMF chapter 10). The float forms round the double ones.
//
// Small arguments sum the power series in doubled precision, which keeps the error relative even beside a
// zero. Large ones use Hankel's expansion.
#pragma once

#include "exponential.h"
#include "logarithm.h"
#include "root.h"
#include "trigonometric.h"

using Wide = Pair<double>;

// From here up, kHankelTerms terms of the expansion reach full precision.
constexpr double kHankelFrom = 20;
constexpr int kHankelTerms = 28;

// The sum of the terms (sign x^2/4)^k / (k! (k + order)!), plain and weighted by H(k) + H(k + order), where H
// is the harmonic number (DLMF 10.2.2 and 10.8.1). The order is 0 or 1.
struct BesselSums {
  Wide plain, weighted;
};

INLINE BesselSums bessel_sums(int order, double x, double sign) {
  Wide step = exact_product(x / 2, sign * x / 2);
  Wide term = {1, 0}, harmonic = {double(order), 0};
  BesselSums sums = {term, harmonic};
  for (double k = 1; abs(term.high) > 0x1p-110; k++) {
    term = term * step / (k * (k + order));
    harmonic = harmonic + Wide{2 * k + order, 0} / (k * (k + order));
    sums = {sums.plain + term, sums.weighted + term * harmonic};
  }
  return sums;
}

// log(x) to the full precision of a pair, by the series of atanh.
INLINE Wide wide_log(double x) {
  auto [significand, exponent] = split_exponent(x, kLowestSignificand);
  Wide denominator = exact_sum(significand, 1);
  Wide s = Wide{significand - 1, 0} / denominator.high;
  s = s + -s.high * (denominator.low / denominator.high);
  Wide square = s * s, power = s, sum = s;
  for (double k = 3; abs(power.high) > 0x1p-110; k += 2) {
    power = power * square;
    sum = sum + power / k;
  }
  return kLn2<double> * double(exponent) + sum * 2.0;
}

// The ratio of term k to term k - 1 in Hankel's expansion (DLMF 10.17.1).
INLINE double hankel_ratio(int order, int k, double inverse_x) {
  return quick_divide(4 * order - (2 * k - 1) * (2 * k - 1), double(8 * k)) * inverse_x;
}

struct BesselKinds {
  double first, second;
};

// J and Y together, as the two parts of the Hankel function (DLMF 10.17.5).
INLINE BesselKinds hankel(int order, double x) {
  if (x == kInfinity<double>) return {0, 0};
  double real = 1, imaginary = 0;
#pragma clang loop unroll(disable)
  for (int k = kHankelTerms; k > 0; k--) {
    double ratio = hankel_ratio(order, k, 1 / x);
    double turned = ratio * real;
    real = fma(-ratio, imaginary, 1);
    imaginary = turned;
  }
  // The phase is x - pi/4 - order pi/2. It is expanded, because a rounded difference would lose a large x.
  auto [sine, cosine] = sincos(x);
  auto phase = rotate(sine - cosine, sine + cosine, -order);
  double amplitude = kRsqrtPi<double>.high * rsqrt(x);
  return {amplitude * fma(real, phase.cosine, -imaginary * phase.sine),
          amplitude * fma(real, phase.sine, imaginary * phase.cosine)};
}

// The three kinds, for order 0 or 1 and x that is not negative.
COLD double bessel_j(int order, double x) {
  if (!(x < kHankelFrom)) return hankel(order, x).first;
  return collapse(bessel_sums(order, x, -1).plain * pick(order, x / 2, 1.0));
}

COLD double bessel_y(int order, double x) {
  if (x <= 0) return pick(x == 0, -kInfinity<double>, kNan<double>);
  if (!(x < kHankelFrom)) return hankel(order, x).second;
  if (order && x < 0x1p-60) return -kTwoOverPi<double>.high / x;
  auto [plain, weighted] = bessel_sums(order, x, -1);
  Wide sum = (wide_log(x) - kLn2<double> + kEulerGamma<double>)*plain - weighted * 0.5;
  if (order) sum = sum * (x / 2) - Wide{1, 0} / x;
  return collapse(sum * kTwoOverPi<double>);
}

COLD double bessel_i(int order, double x) {
  if (x < kHankelFrom) return collapse(bessel_sums(order, x, 1).plain * pick(order, x / 2, 1.0));
  x = at_most(x, 720);
  double sum = 1;
#pragma clang loop unroll(disable)
  for (int k = kHankelTerms; k > 0; k--) sum = fma(-hankel_ratio(order, k, 1 / x), sum, 1);
  // exp(x) / sqrt(2 pi x) as one exponential, which overflows only when the result does.
  return exp(log_pair(sum) - log_pair(x) * 0.5 - kHalfLnTwoPi<double> + x);
}

// Climbs from orders 0 and 1 by the recurrence that J and Y share (DLMF 10.6.1).
INLINE double bessel_upwards(int order, double x, double previous, double current) {
  if (order == 0) return previous;
  for (int k = 1; k < order && abs(current) < kInfinity<double>; k++) {
    double next = fma(2.0 * k / x, current, -previous);
    previous = current;
    current = next;
  }
  return current;
}

// Climbing is stable for J only while the order is under x. The ratios of the orders above come from running
// the recurrence down, from far enough up that the start is forgotten.
EXPORT double __heddle_jn(int order, double x) {
  if (order < 0 || x != x) return kNan<double>;
  double size = abs(x);
  int stable = int(at_most(size, order));
  double result = bessel_upwards(stable, size, bessel_j(0, size), bessel_j(1, size));
  if (stable < order) {
    double ratio = 0;
    for (double k = order + 20.0 + trunc(sqrt(60.0 * order)); k > stable && result != 0; k--) {
      ratio = size / fma(-size, ratio, 2 * k);
      if (k <= order) result *= ratio;
    }
  }
  return pick(order & 1, flip_sign(result, to_bits(x)), result);
}

EXPORT double __heddle_yn(int order, double x) {
  return order < 0 ? kNan<double> : bessel_upwards(order, x, bessel_y(0, x), bessel_y(1, x));
}

EXPORT float __heddle_jnf(int order, float x) { return float(__heddle_jn(order, x)); }
EXPORT float __heddle_ynf(int order, float x) { return float(__heddle_yn(order, x)); }

#define EXPORT_BESSEL(name, ...)                                  \
  EXPORT double __heddle_##name(double x) { return __VA_ARGS__; } \
  EXPORT float __heddle_##name##f(float x) { return float(__heddle_##name(x)); }
EXPORT_BESSEL(j0, bessel_j(0, abs(x)))
EXPORT_BESSEL(j1, flip_sign(bessel_j(1, abs(x)), to_bits(x)))
EXPORT_BESSEL(y0, bessel_y(0, x))
EXPORT_BESSEL(y1, bessel_y(1, x))
EXPORT_BESSEL(cyl_bessel_i0, bessel_i(0, abs(x)))
EXPORT_BESSEL(cyl_bessel_i1, copysign(bessel_i(1, abs(x)), x))
#undef EXPORT_BESSEL
