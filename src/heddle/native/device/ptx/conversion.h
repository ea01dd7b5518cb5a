// PTX's cvt between integers, floats and doubles.
#pragma once

#include "modifiers.h"

// The compiler makes the cast saturate. NaN gives zero only from float to 32 bits, and else the top bit
// alone.
template <class Integer, Rounding Mode, class Real>
INLINE Integer to_integer(Real x) {
  constexpr int kWidth = 8 * sizeof(Integer);
  Real whole = Mode == Rounding::rn   ? rint(x)
               : Mode == Rounding::rm ? floor(x)
               : Mode == Rounding::rp ? ceil(x)
                                      : x;
  if constexpr (kIsFloat<Real> && kWidth == 32) return Integer(whole);
  return pick(x != x, Integer(1ull << (kWidth - 1)), Integer(whole));
}

template <class Real, Rounding Mode, class Integer>
INLINE Real from_integer(Integer x) {
  if constexpr (Mode == Rounding::rn) return Real(x);
  Pair<double> exact = {double(x), 0};
  if constexpr (sizeof(Integer) == 8) exact = ordered_sum(double(x >> 32) * 0x1p32, double(uint32(x)));
  if constexpr (kIsFloat<Real>) return narrow<Mode>(exact.high, exact.low);
  return redirect<Mode>(exact.high, exact.low);
}

#define INTEGER_CONVERSIONS(mode, i, Integer)                                                      \
  EXPORT Integer NVVM(f2##i##_##mode)(float x) { return to_integer<Integer, Rounding::mode>(x); }  \
  EXPORT Integer NVVM(f2##i##_##mode##_ftz)(float x) {                                             \
    return to_integer<Integer, Rounding::mode>(flush(x));                                          \
  }                                                                                                \
  EXPORT Integer NVVM(d2##i##_##mode)(double x) { return to_integer<Integer, Rounding::mode>(x); } \
  EXPORT float NVVM(i##2f_##mode)(Integer x) { return from_integer<float, Rounding::mode>(x); }    \
  EXPORT double NVVM(i##2d_##mode)(Integer x) { return from_integer<double, Rounding::mode>(x); }
#define CONVERSIONS(mode)                                                       \
  INTEGER_CONVERSIONS(mode, i, int)                                             \
  INTEGER_CONVERSIONS(mode, ui, uint32)                                         \
  INTEGER_CONVERSIONS(mode, ll, int64)                                          \
  INTEGER_CONVERSIONS(mode, ull, uint64)                                        \
  EXPORT float NVVM(d2f_##mode)(double x) { return narrow<Rounding::mode>(x); } \
  EXPORT float NVVM(d2f_##mode##_ftz)(double x) { return flush(narrow<Rounding::mode>(x)); }
FOR_EACH_ROUNDING(CONVERSIONS)
#undef CONVERSIONS
#undef INTEGER_CONVERSIONS

EXPORT uint32 NVVM(d2i_hi)(double x) { return to_bits(x) >> 32; }
EXPORT uint32 NVVM(d2i_lo)(double x) { return uint32(to_bits(x)); }
EXPORT double NVVM(lohi_i2d)(uint32 low, uint32 high) { return from_bits<double>(uint64(high) << 32 | low); }
