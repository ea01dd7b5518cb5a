// What clang expects of a C library, in the forms that it calls. llvm/c_library.py sends those calls here.
#pragma once

#include "math/remainder.h"
#include "math/trigonometric.h"

// C's annex G: an infinite operand gives an infinite result, even if its other part is NaN.
template <class Real>
struct Complex {
  Real re, im;

  DEVICE bool is_infinite() const { return __builtin_isinf(re) || __builtin_isinf(im); }
  DEVICE bool is_finite() const { return __builtin_isfinite(re) && __builtin_isfinite(im); }
  DEVICE bool is_lost() const { return re != re && im != im; }
  DEVICE Complex times(Complex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
  DEVICE Complex scaled(Real by) const { return {re * by, im * by}; }
  DEVICE Complex conjugate() const { return {re, -im}; }

  // The same direction, in parts that are neither infinite nor NaN.
  DEVICE Complex tamed() const {
    if (is_infinite())
      return {copysign(__builtin_isinf(re) != 0, re), copysign(__builtin_isinf(im) != 0, im)};
    return {pick(re != re, 0, re), pick(im != im, 0, im)};
  }
};

template <class Real>
COLD Complex<Real> infinite_product(Complex<Real> a, Complex<Real> b) {
  return a.tamed().times(b.tamed()).scaled(kInfinity<Real>);
}

template <class Real>
INLINE Complex<Real> multiply(Complex<Real> a, Complex<Real> b) {
  Complex<Real> product = a.times(b);
  return product.is_lost() && (a.is_infinite() || b.is_infinite()) ? infinite_product(a, b) : product;
}

template <class Real>
COLD Complex<Real> unusual_quotient(Complex<Real> a, Complex<Real> b) {
  if (b.re == 0 && b.im == 0) return a.scaled(copysign(kInfinity<Real>, b.re));
  if (a.is_infinite() && b.is_finite()) return a.tamed().times(b.conjugate()).scaled(kInfinity<Real>);
  if (b.is_infinite() && a.is_finite()) return a.times(b.tamed().conjugate()).scaled(0);
  return {kNan<Real>, kNan<Real>};
}

// Smith's method (1962), which never squares a part of the divisor.
template <class Real>
INLINE Complex<Real> divide(Complex<Real> a, Complex<Real> b) {
  bool turn = abs(b.re) < abs(b.im);
  Complex<Real> top = {pick(turn, a.im, a.re), pick(turn, -a.re, a.im)};
  Complex<Real> bottom = {pick(turn, b.im, b.re), pick(turn, -b.re, b.im)};
  Real ratio = bottom.im / bottom.re, size = fma(bottom.im, ratio, bottom.re);
  Complex<Real> quotient = {fma(top.im, ratio, top.re) / size, fma(-top.re, ratio, top.im) / size};
  if (__builtin_expect(quotient.is_lost(), false)) return unusual_quotient(a, b);
  return quotient;
}

// LLVM's intrinsics return a pair of reals as clang returns a _Complex.
#define EXPORT_C_MATH(Real, f, mode, to_integer)                                                           \
  EXPORT _Complex Real __heddle_c_mul##mode##3(Real a, Real b, Real c, Real d) {                           \
    auto [re, im] = multiply<Real>({a, b}, {c, d});                                                        \
    return __builtin_complex(re, im);                                                                      \
  }                                                                                                        \
  EXPORT _Complex Real __heddle_c_div##mode##3(Real a, Real b, Real c, Real d) {                           \
    auto [re, im] = divide<Real>({a, b}, {c, d});                                                          \
    return __builtin_complex(re, im);                                                                      \
  }                                                                                                        \
  EXPORT _Complex Real __heddle_c_sincos##f(Real x) {                                                      \
    auto [sine, cosine] = sincos(x);                                                                       \
    return __builtin_complex(sine, cosine);                                                                \
  }                                                                                                        \
  EXPORT _Complex Real __heddle_c_modf##f(Real x) {                                                        \
    return __builtin_complex(copysign(pick(__builtin_isinf(x), 0, x - trunc(x)), x), trunc(x));            \
  }                                                                                                        \
  EXPORT RealAndInt<Real> __heddle_c_frexp##f(Real x) { return frexp(x); }                                 \
  EXPORT Real __heddle_c_remquo##f(Real x, Real y, int* quotient) {                                        \
    auto [rest, low_bits] = remquo(x, y);                                                                  \
    *quotient = low_bits;                                                                                  \
    return rest;                                                                                           \
  }                                                                                                        \
  EXPORT Real __heddle_scalbln##f(Real x, long shift) { return ldexp(x, int(clamp(shift, -9999, 9999))); } \
  EXPORT int64 __heddle_c_llrint##f(Real x) { return __nvvm_##to_integer##_rn(x); }                        \
  EXPORT int64 __heddle_c_llround##f(Real x) {                                                             \
    return __nvvm_##to_integer##_rz(__builtin_elementwise_round(x));                                       \
  }                                                                                                        \
  EXPORT Real __heddle_c_powi##f(Real x, int exponent) {                                                   \
    Real power = 1;                                                                                        \
    for (int rest = exponent; rest; rest /= 2, x *= x) power = pick(rest % 2, power * x, power);           \
    return pick(exponent < 0, 1 / power, power);                                                           \
  }
EXPORT_C_MATH(float, f, sc, f2ll)
EXPORT_C_MATH(double, , dc, d2ll)
#undef EXPORT_C_MATH

EXPORT uint64 __heddle_c_strlen(const char* text) {
  uint64 length = 0;
  while (text[length]) length++;
  return length;
}

EXPORT int __heddle_c_strcmp(const unsigned char* a, const unsigned char* b) {
  while (*a && *a == *b) a++, b++;
  return *a - *b;
}

EXPORT int __heddle_c_memcmp(const unsigned char* a, const unsigned char* b, uint64 size) {
  for (uint64 i = 0; i < size; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

EXPORT const void* __heddle_c_memchr(const unsigned char* bytes, int wanted, uint64 size) {
  for (uint64 i = 0; i < size; i++) {
    if (bytes[i] == (unsigned char)wanted) return bytes + i;
  }
  return nullptr;
}
