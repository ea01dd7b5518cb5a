// The vocabulary of the device library: linkage, the two floating-point formats, and one-instruction helpers.
#pragma once

#define DEVICE __attribute__((device))
#define INLINE static DEVICE inline __attribute__((always_inline))
#define COLD static DEVICE __attribute__((noinline, cold))
#define EXPORT extern "C" DEVICE

// Exports both precisions of a template under their C names.
#define EXPORT_UNARY(name)                                     \
  EXPORT float __heddle_##name##f(float x) { return name(x); } \
  EXPORT double __heddle_##name(double x) { return name(x); }
#define EXPORT_BINARY(name)                                                \
  EXPORT float __heddle_##name##f(float x, float y) { return name(x, y); } \
  EXPORT double __heddle_##name(double x, double y) { return name(x, y); }

using uint32 = unsigned;
using int64 = long long;
using uint64 = unsigned long long;

template <class Real>
constexpr bool kIsFloat = sizeof(Real) == 4;

template <class Real>
struct Format;
template <>
struct Format<float> {
  using Bits = uint32;
};
template <>
struct Format<double> {
  using Bits = uint64;
};
template <class Real>
using Bits = typename Format<Real>::Bits;

template <class Real>
constexpr int kFractionBits = kIsFloat<Real> ? 23 : 52;
template <class Real>
constexpr int kBias = kIsFloat<Real> ? 127 : 1023;
template <class Real>
constexpr int kSignShift = 8 * sizeof(Real) - 1;
template <class Real>
constexpr Real kInfinity = __builtin_inf();
template <class Real>
constexpr Real kNan = __builtin_nan("");
template <class Real>
constexpr Real kSmallestNormal = kIsFloat<Real> ? 0x1p-126 : 0x1p-1022;
// From here up, every number is whole.
template <class Real>
constexpr Real kWhole = kIsFloat<Real> ? 0x1p23 : 0x1p52;
// Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum.
template <class Real>
constexpr Real kRounder = Real(1.5) * kWhole<Real>;

// Keeps a parameter out of deduction, so that a literal takes the type of its neighbours.
template <class Value>
struct Identity {
  using Type = Value;
};
template <class Value>
using Like = typename Identity<Value>::Type;

// A select: unlike ?:, both values are computed first.
template <class Value>
INLINE Value pick(bool condition, Like<Value> chosen, Value otherwise) {
  return condition ? chosen : otherwise;
}

template <class Real>
INLINE Bits<Real> to_bits(Real x) {
  return __builtin_bit_cast(Bits<Real>, x);
}
template <class Real>
INLINE Real from_bits(Bits<Real> bits) {
  return __builtin_bit_cast(Real, bits);
}

#define BUILTIN(name, builtin)                 \
  template <class Real>                        \
  INLINE Real name(Real x) {                   \
    return __builtin_elementwise_##builtin(x); \
  }
BUILTIN(abs, abs)
BUILTIN(sqrt, sqrt)
BUILTIN(rint, rint)
BUILTIN(trunc, trunc)
BUILTIN(floor, floor)
BUILTIN(ceil, ceil)
#undef BUILTIN

template <class Real>
INLINE Real fma(Real x, Like<Real> y, Like<Real> z) {
  return __builtin_elementwise_fma(x, y, z);
}
template <class Real>
INLINE Real copysign(Like<Real> magnitude, Real sign) {
  return __builtin_elementwise_copysign(magnitude, sign);
}
template <class Real>
INLINE bool sign_bit(Real x) {
  return to_bits(x) >> kSignShift<Real>;
}

// Negates x if the top bit of `sign` is set.
template <class Real>
INLINE Real flip_sign(Real x, Bits<Real> sign) {
  return from_bits<Real>(to_bits(x) ^ (sign & Bits<Real>(1) << kSignShift<Real>));
}

// These keep a NaN in x, and are one instruction on x86, which fmin and fmax are not.
template <class Value>
INLINE Value at_most(Value x, Like<Value> limit) {
  return pick(limit < x, limit, x);
}
template <class Value>
INLINE Value at_least(Value x, Like<Value> limit) {
  return pick(limit > x, limit, x);
}
template <class Value>
INLINE Value clamp(Value x, Like<Value> low, Like<Value> high) {
  return at_most(at_least(x, low), high);
}

// Neither zero, infinite nor NaN.
template <class Real>
INLINE bool is_ordinary(Real x) {
  return (x != 0) & (abs(x) < kInfinity<Real>);
}

// 2^exponent, which must be a normal number.
template <class Real>
INLINE Real power_of_two(int exponent) {
  return from_bits<Real>(Bits<Real>(exponent + kBias<Real>) << kFractionBits<Real>);
}

// The polynomial with these coefficients, constant term first.
template <class Real, class... Rest>
INLINE Real horner(Real x, Like<Real> first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return fma(horner(x, rest...), x, first);
  }
}

// A table held in instructions, so that the library needs no memory of its own.
template <class Value, class... Values>
INLINE Value nth(int index, Values... values) {
  Value result = 0;
  ((result = pick(index-- == 0, Value(values), result)), ...);
  return result;
}

// Within an ulp or so, for operands and results that are normal. NVIDIA's exact forms are long subroutines.
#if HEDDLE_TARGET_PTX
INLINE float quick_reciprocal(float x) { return __nvvm_rcp_approx_ftz_f(x); }
INLINE double quick_reciprocal(double x) {
  double guess = __nvvm_rcp_approx_ftz_d(x);
  double error = fma(guess, -x, 1);
  return fma(guess, fma(error, error, error), guess);
}
template <class Real>
INLINE Real quick_divide(Like<Real> x, Real y) {
  return x * quick_reciprocal(y);
}
INLINE float quick_sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
INLINE double quick_sqrt(double x) { return sqrt(x); }
#else
template <class Real>
INLINE Real quick_reciprocal(Real x) {
  return 1 / x;
}
template <class Real>
INLINE Real quick_divide(Like<Real> x, Real y) {
  return x / y;
}
template <class Real>
INLINE Real quick_sqrt(Real x) {
  return sqrt(x);
}
#endif
