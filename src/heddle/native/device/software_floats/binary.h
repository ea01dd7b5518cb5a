// The binary formats of IEEE 754 as integers: taking a number apart, and rounding one together again.
//
// A driver inlines these functions at every use, so they are short, and have no tables or arrays.
#pragma once

#include "../prelude.h"

namespace software {

using uint128 = unsigned __int128;

template <class Integer>
constexpr int kWidth = 8 * sizeof(Integer);

template <class Storage, class Double, int ExponentBits, int FractionBits>
struct Binary {
  using Word = Storage;
  using Product = Double;
  static constexpr int kFraction = FractionBits;
  static constexpr int kBias = (1 << (ExponentBits - 1)) - 1;
  // The bits of a word that a significand leaves free.
  static constexpr int kSpare = kWidth<Word> - 1 - kFraction;
  static constexpr Word kSmallestNormal = Word(1) << kFraction;
  static constexpr Word kOne = kBias * kSmallestNormal;
  static constexpr Word kSign = kSmallestNormal << ExponentBits;
  static constexpr Word kInfinity = kSign - kSmallestNormal;
  static constexpr Word kQuiet = kSmallestNormal / 2;

  INLINE Word magnitude(Word x) { return x & (kSign - 1); }
  INLINE bool is_nan(Word x) { return magnitude(x) > kInfinity; }
  INLINE bool is_infinite(Word x) { return magnitude(x) == kInfinity; }
  INLINE bool is_finite(Word x) { return magnitude(x) < kInfinity; }
  INLINE bool is_zero(Word x) { return magnitude(x) == 0; }
  // Finite, and not zero.
  INLINE bool is_ordinary(Word x) { return magnitude(x) - 1 < kInfinity - 1; }

  // As on the card, doubles pass on an operand's NaN, and the other formats have only one.
  INLINE Word nan(Word x, Word y = 0) {
    if constexpr (kWidth<Word> < 64) return kSign - 1;
    return pick(is_nan(x), x, pick(is_nan(y), y, kSign | kInfinity)) | kQuiet;
  }
};

using Float16 = Binary<uint32, uint64, 5, 10>;
using BFloat16 = Binary<uint32, uint64, 8, 7>;
using Float32 = Binary<uint32, uint64, 8, 23>;
using Float64 = Binary<uint64, uint128, 11, 52>;

template <class F>
using Word = typename F::Word;

// The number significand * 2^exponent.
template <class Integer>
struct Scaled {
  Integer significand;
  int exponent;
};

// Of a number that is not zero.
template <class Integer>
INLINE int leading_zeros(Integer x) {
  return __builtin_clzg(x);
}

// The lowest bit of the result is "sticky": it is set if anything was lost, which is all that rounding asks.
template <class Integer>
INLINE Integer shift_right_sticky(Integer x, int places) {
  places = at_most(places, kWidth<Integer> - 1);
  Integer kept = x >> places;
  return kept | (kept << places != x);
}

// The magnitude of a finite number.
template <class F>
INLINE Scaled<Word<F>> unpack(Word<F> x) {
  int field = at_least(int(F::magnitude(x) >> F::kFraction), 1);
  return {F::magnitude(x) - (Word<F>(field - 1) << F::kFraction), field - F::kBias - F::kFraction};
}

// The same for an ordinary number, with a subnormal's leading one moved to where a normal number has it.
template <class F>
INLINE Scaled<Word<F>> unpack_normalised(Word<F> x) {
  auto [significand, exponent] = unpack<F>(x);
  int places = leading_zeros(significand) - F::kSpare;
  return {significand << places, exponent - places};
}

// The magnitude nearest to a number that is not zero, with ties to even. A sticky bit must lie at least two
// places below the last one that the format keeps.
template <class F, class Integer>
INLINE Word<F> nearest(Integer significand, int exponent) {
  using Word = Word<F>;
  static_assert(kWidth<Integer> >= kWidth<Word>);
  int places = leading_zeros(significand);
  int field = exponent + (kWidth<Integer> - 1 - places) + F::kBias;
  Word top = Word(shift_right_sticky(significand << places, kWidth<Integer> - kWidth<Word>));
  top = shift_right_sticky(top, at_least(1 - field, 0));
  Word kept = top >> F::kSpare, dropped = top << (F::kFraction + 1);
  kept += (dropped | (kept & 1)) > Word(1) << (kWidth<Word> - 1);
  // The leading one adds itself to the exponent's field, and so does a carry out of the rounding.
  Word rounded = (Word(at_least(field, 1) - 1) << F::kFraction) + kept;
  return pick(field > 2 * F::kBias, F::kInfinity, rounded);
}

}  // namespace software
