// The arithmetic of IEEE 754 on integers, rounding to nearest.
#pragma once

#include "binary.h"

namespace software {

template <class F>
INLINE Word<F> add(Word<F> x, Word<F> y) {
  constexpr int kGuard = F::kSpare - 1;  // which leaves one bit for the carry
  bool ordered = F::magnitude(x) >= F::magnitude(y), opposed = (x ^ y) & F::kSign;
  Word<F> larger = pick(ordered, x, y), smaller = pick(ordered, y, x);
  if (!F::is_finite(larger)) {
    return pick(F::is_nan(larger) | (F::is_infinite(smaller) & opposed), F::nan(larger), larger);
  }
  auto high = unpack<F>(larger), low = unpack<F>(smaller);
  Word<F> aligned = shift_right_sticky(low.significand << kGuard, high.exponent - low.exponent);
  Word<F> sum = (high.significand << kGuard) + pick(opposed, -aligned, aligned);
  if (sum == 0) return x & y & F::kSign;
  return (larger & F::kSign) | nearest<F>(sum, high.exponent - kGuard);
}

// The product of two numbers that are not both ordinary, which is exact.
template <class F>
INLINE Word<F> special_product(Word<F> x, Word<F> y) {
  Word<F> larger = at_least(F::magnitude(x), F::magnitude(y)), sign = (x ^ y) & F::kSign;
  bool invalid = F::is_nan(larger) | F::is_zero(x) | F::is_zero(y);
  return pick(F::is_finite(larger), sign, pick(invalid, F::nan(x, y), sign | F::kInfinity));
}

template <class F>
INLINE Scaled<typename F::Product> exact_product(Word<F> x, Word<F> y) {
  auto left = unpack_normalised<F>(x), right = unpack_normalised<F>(y);
  return {typename F::Product(left.significand) * right.significand, left.exponent + right.exponent};
}

template <class F>
INLINE Word<F> multiply(Word<F> x, Word<F> y) {
  constexpr int kExcess = F::kFraction - F::kSpare + 1;  // of a product's bits over a word's
  if (!(F::is_ordinary(x) & F::is_ordinary(y))) return special_product<F>(x, y);
  auto [significand, exponent] = exact_product<F>(x, y);
  return ((x ^ y) & F::kSign) |
         nearest<F>(Word<F>(shift_right_sticky(significand, kExcess)), exponent + kExcess);
}

// A product that is zero, infinite or NaN, plus any number.
template <class F>
INLINE Word<F> special_sum(Word<F> product, Word<F> z) {
  bool cancels = (product ^ z) == F::kSign;
  Word<F> sum = pick(F::is_zero(product), pick(cancels, 0, z), product);
  return pick(F::is_nan(z) | (cancels & F::is_infinite(z)), F::nan(z), sum);
}

template <class F>
INLINE Word<F> multiply_add(Word<F> x, Word<F> y, Word<F> z) {
  using Wide = typename F::Product;
  // Both terms start just under a carry and a sign bit. So one loses bits in alignment only when it is far
  // too small to cancel the other.
  constexpr int kProductGuard = 2 * F::kSpare - 2, kAddendGuard = kProductGuard + F::kFraction + 1;
  if (!(F::is_ordinary(x) & F::is_ordinary(y))) return special_sum<F>(special_product<F>(x, y), z);
  if (!F::is_finite(z)) return pick(F::is_nan(z), F::nan(z), z);

  auto product = exact_product<F>(x, y);
  auto addend = unpack<F>(z);
  Wide first = product.significand << kProductGuard, second = Wide(addend.significand) << kAddendGuard;
  int first_exponent = product.exponent - kProductGuard, second_exponent = addend.exponent - kAddendGuard;
  int gap = first_exponent - second_exponent;
  bool product_leads = gap >= 0, opposed = (x ^ y ^ z) & F::kSign;
  Wide aligned = shift_right_sticky(pick(product_leads, second, first), __builtin_abs(gap));
  Wide sum = pick(product_leads, first, second) + pick(opposed, -aligned, aligned);
  if (sum == 0) return 0;
  bool crossed = sum >> (kWidth<Wide> - 1);
  Word<F> sign = (pick(product_leads, x ^ y, z) ^ pick(crossed, F::kSign, Word<F>(0))) & F::kSign;
  return sign | nearest<F>(pick(crossed, -sum, sum), at_least(first_exponent, second_exponent));
}

// Long division, a bit at a time.
template <class F>
INLINE Word<F> divide(Word<F> x, Word<F> y) {
  constexpr int kDigits = F::kFraction + 3;
  Word<F> sign = (x ^ y) & F::kSign;
  if (!(F::is_ordinary(x) & F::is_ordinary(y))) {
    bool invalid = F::is_nan(x) | F::is_nan(y) | (F::magnitude(x) == F::magnitude(y));
    return pick(invalid, F::nan(x, y), pick(F::magnitude(x) < F::magnitude(y), sign, sign | F::kInfinity));
  }
  auto [remainder, exponent] = unpack_normalised<F>(x);
  auto divisor = unpack_normalised<F>(y);
  Word<F> quotient = 0;
#pragma nounroll
  for (int digit = 0; digit < kDigits; ++digit) {
    bool fits = remainder >= divisor.significand;
    remainder = 2 * pick(fits, remainder - divisor.significand, remainder);
    quotient = 2 * quotient + fits;
  }
  return sign | nearest<F>(2 * quotient + (remainder != 0), exponent - divisor.exponent - kDigits);
}

// The schoolbook method, a bit at a time, on a significand from 1 to 4.
template <class F>
INLINE Word<F> square_root(Word<F> x) {
  if (x - 1 >= F::kInfinity - 1) return pick(F::is_zero(x) | (x == F::kInfinity), x, F::nan(x));
  auto [significand, exponent] = unpack_normalised<F>(x);
  int power = exponent + F::kFraction;
  Word<F> remainder = significand << (1 + (power & 1)), root = 0;
#pragma nounroll
  for (Word<F> bit = 2 * F::kSmallestNormal; bit != 0; bit >>= 1) {
    Word<F> growth = 2 * root + bit;
    bool fits = remainder >= growth;
    remainder = 2 * pick(fits, remainder - growth, remainder);
    root = pick(fits, root + bit, root);
  }
  return nearest<F>(2 * root + (remainder != 0), (power >> 1) - F::kFraction - 2);
}

// A NaN is ignored, and -0 is less than +0.
template <class F, bool Largest>
INLINE Word<F> extreme(Word<F> x, Word<F> y) {
  bool below = pick((x | y) & F::kSign, x > y, x < y);
  return pick(F::is_nan(y) | (!F::is_nan(x) & (below != Largest)), x, y);
}

}  // namespace software
