// Narrow floats in portable code, for the host and for architectures without the instruction. It chooses with
// selects, so that it vectorises, and rounds with integers, so that no floating-point mode can change it.
#pragma once

#include "../device/wrapper.h"

namespace __heddle {

template <int ExponentBits, int FractionBits, class Unsigned = unsigned>
struct FloatFormat {
  typedef Unsigned Word;
  static constexpr int fraction_bits = FractionBits, exponent_bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr Word sign = Word(1) << (ExponentBits + FractionBits);
  static constexpr Word smallest_normal = Word(1) << FractionBits, one = Word(exponent_bias) << FractionBits;
  static constexpr Word infinity = sign - smallest_normal, nan = sign - 1;
};
typedef FloatFormat<5, 10> Binary16;
typedef FloatFormat<8, 7> Bfloat16;

template <class Wide>
struct FormatOf : FloatFormat<8, 23> {};
template <>
struct FormatOf<double> : FloatFormat<11, 52, unsigned long long> {};

// Named as the suffixes of CUDA's functions: to nearest even, towards zero, down and up.
enum class Rounding { _rn, _rz, _rd, _ru };

template <class Value>
__HEDDLE_HOST_DEVICE Value lesser(Value a, Value b) {
  return a < b ? a : b;
}

template <class Value>
__HEDDLE_HOST_DEVICE Value greater(Value a, Value b) {
  return a > b ? a : b;
}

// The bits of a number's magnitude in format `To`, as if its exponent had no upper limit.
template <class To, class From>
__HEDDLE_HOST_DEVICE unsigned round_magnitude(typename From::Word magnitude, bool to_nearest, bool outwards) {
  typedef typename From::Word Word;
  int stored = greater(int(magnitude >> From::fraction_bits), 1),
      exponent = stored - From::exponent_bias + To::exponent_bias;
  Word significand = magnitude - (Word(stored - 1) << From::fraction_bits);
  int dropped =
      From::fraction_bits - To::fraction_bits + lesser(greater(1 - exponent, 0), To::fraction_bits + 2);
  Word below = (Word(1) << dropped) - 1;
  significand += to_nearest ? below / 2 + (significand >> dropped & 1) : outwards ? below : 0;
  return (unsigned(greater(exponent, 1) - 1) << To::fraction_bits) + unsigned(significand >> dropped);
}

template <class To, class Wide>
__host__ __device__ inline unsigned short narrow_portably(Wide value, Rounding mode) {
  typedef FormatOf<Wide> From;
  auto bits = bit_cast<typename From::Word>(value), magnitude = bits & (From::sign - 1);
  bool negative = bits != magnitude, to_nearest = mode == Rounding::_rn;
  bool outwards = mode == (negative ? Rounding::_rd : Rounding::_ru);
  unsigned limit = To::infinity - !(to_nearest || outwards || magnitude == From::infinity);
  unsigned code = lesser(round_magnitude<To, From>(magnitude, to_nearest, outwards), limit);
  return static_cast<unsigned short>(magnitude > From::infinity ? To::nan : code | negative * To::sign);
}

__HEDDLE_HOST_DEVICE float widen_portably(Bfloat16, unsigned bits) { return bit_cast<float>(bits << 16); }

__host__ __device__ inline float widen_portably(Binary16, unsigned bits) {
  unsigned magnitude = bits & (Binary16::sign - 1), sign = (bits ^ magnitude) << 16;
  unsigned normal = (magnitude << 13) + ((magnitude == Binary16::infinity ? 255u - 31 : 127u - 15) << 23);
  unsigned subnormal = bit_cast<unsigned>(float(magnitude) / float(1 << 24));
  unsigned number = sign | (magnitude < Binary16::smallest_normal ? subnormal : normal);
  return bit_cast<float>(magnitude > Binary16::infinity ? FormatOf<float>::nan : number);
}

// A float that rounds to `Format` as the integer would. Its last digit says whether any lower one was set,
// which cannot spoil a second rounding (rounding "to odd": Boldo and Melquiond, 2008).
template <class Format, class Integer>
__HEDDLE_HOST_DEVICE float from_integer(Integer value) {
  if (sizeof value < 4 || Format::exponent_bias < 24)
    return float(value);  // exact, or too large for the format anyway
  typedef typename FormatOf<typename Choose<sizeof value == 8, double, float>::Type>::Word Word;
  bool negative = !(value > 0) && value != 0;
  Word magnitude = negative ? 0 - Word(value) : Word(value);
  Word below = (Word(1) << greater(40 - __builtin_clzll(magnitude | 1), 0)) - 1;
  float wide = float((magnitude | ((magnitude & below) + below)) & ~below);
  return negative ? -wide : wide;
}

__HEDDLE_HOST_DEVICE float to_whole(float value, Rounding mode) {
  return mode == Rounding::_rn   ? __builtin_rintf(value)
         : mode == Rounding::_rd ? __builtin_floorf(value)
         : mode == Rounding::_ru ? __builtin_ceilf(value)
                                 : value;
}

// Truncates as `cvt` does: it saturates, and NaN gives zero, or the top bit alone of 64.
template <class Integer>
__HEDDLE_HOST_DEVICE Integer to_integer(float value) {
  constexpr unsigned long long top = 1ull << (8 * sizeof(Integer) - 1);
  constexpr Integer least = Integer(-1) > 0 ? 0 : Integer(top), greatest = Integer(~least);
#ifdef __CUDA_ARCH__
  if (sizeof(Integer) >= 4) return Integer(value);
  return Integer(lesser(greater(int(value), int(least)), int(greatest)));
#else
  if ((bit_cast<unsigned>(value) & FormatOf<float>::nan) > FormatOf<float>::infinity)
    return Integer(sizeof(Integer) == 8 ? top : 0);
  return value <= float(least) ? least : value >= float(greatest) ? greatest : Integer(value);
#endif
}

// a * b + c rounded to odd, for operands so narrow that the product is exact. The error is Knuth's two-sum.
__host__ __device__ inline double multiply_add_to_odd(double a, double b, double c) {
  double product = a * b, sum = product + c, from_c = sum - product;
  double error = (product - (sum - from_c)) + (c - from_c);
  auto bits = bit_cast<unsigned long long>(sum);
  return error < 0 || error > 0 ? bit_cast<double>((bits - ((error < 0) != (sum < 0))) | 1) : sum;
}

}  // namespace __heddle
