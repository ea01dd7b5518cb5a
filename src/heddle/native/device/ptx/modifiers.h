// PTX's rounding modes, and its .ftz and .sat modifiers.
#pragma once

#include "../math/decompose.h"
#include "../math/pair.h"

// The function that stands in for llvm.nvvm.<name>, with underscores for dots.
#define NVVM(name) __heddle_nvvm_##name

enum class Rounding { rn, rz, rm, rp };

#define FOR_EACH_ROUNDING(X) X(rn) X(rz) X(rm) X(rp)

template <class Real>
INLINE Real flush(Real x) {
  return pick(abs(x) < kSmallestNormal<Real>, copysign(0, x), x);
}

// NaN becomes zero.
template <class Real>
INLINE Real saturate(Real x) {
  return at_most(pick(x > 0, x, Real(0)), 1);
}

// Corrects a result rounded to nearest, given any number with the sign of (exact - nearest). Zero or NaN
// means that it was exact. An overflow is an infinity with an error towards zero.
template <Rounding Mode, class Real, class Error>
INLINE Real redirect(Real nearest, Error error) {
  if constexpr (Mode == Rounding::rn) return nearest;
  bool negative = sign_bit(nearest);
  bool down = Mode == Rounding::rm || (Mode == Rounding::rz && !negative);
  Bits<Real> step = pick(down == negative, 1, ~Bits<Real>(0));
  return from_bits<Real>(to_bits(nearest) + pick(pick(down, error < 0, error > 0), step, Bits<Real>(0)));
}

// Rounds an exact value to float. Rounding to nearest needs `low` to be zero.
template <Rounding Mode>
INLINE float narrow(double high, double low = 0) {
  float nearest = float(high);
  return redirect<Mode>(nearest, (high - nearest) + low);
}
