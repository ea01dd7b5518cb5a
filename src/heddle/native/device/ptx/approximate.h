// PTX's .approx instructions. They meet the documented error bounds, but not the hardware's results bit for
// bit.
#pragma once

#include "../math/exponential.h"
#include "../math/logarithm.h"
#include "../math/root.h"
#include "modifiers.h"

// An angle in turns, from -1/2 to 1/2. As on the GPU, the error grows with the angle.
INLINE float to_turns(float x) {
  float turns = x * (kTwoOverPi<float>.high / 4);
  return turns - rint(turns);
}

// The distance to the nearest half turn.
INLINE float fold_turns(float turns) { return at_most(abs(turns), 0.5f - abs(turns)); }

INLINE float approximate_sin(float x) {
  float turns = to_turns(x), rest = fold_turns(turns), square = rest * rest;
  return copysign(rest * fma(square, sin_turns_tail(square), 2 * kPi<float>.high), turns);
}

INLINE float approximate_cos(float x) {
  float turns = to_turns(x), rest = fold_turns(turns), square = rest * rest;
  return copysign(fma(square, cos_turns_tail(square), 1), 0.25f - abs(turns));
}

// The hardware multiplies by a reciprocal, which it flushes to zero for the largest divisors.
INLINE float approximate_div(float x, float y) {
  return x / pick(abs(y) > 0x1p126f, y * kInfinity<float>, y);
}

EXPORT float NVVM(ex2_approx_f32)(float x) { return exp2(x); }
EXPORT float NVVM(ex2_approx_ftz_f32)(float x) { return pick(x < -126, 0, exp2(at_least(x, -126))); }
EXPORT float NVVM(lg2_approx_f)(float x) { return log2(x); }
EXPORT float NVVM(lg2_approx_ftz_f)(float x) { return log2(flush(x)); }
EXPORT float NVVM(sin_approx_f)(float x) { return approximate_sin(x); }
EXPORT float NVVM(sin_approx_ftz_f)(float x) { return approximate_sin(x); }
EXPORT float NVVM(cos_approx_f)(float x) { return approximate_cos(x); }
EXPORT float NVVM(cos_approx_ftz_f)(float x) { return approximate_cos(x); }
EXPORT float NVVM(sqrt_approx_f)(float x) { return sqrt(x); }
EXPORT float NVVM(sqrt_approx_ftz_f)(float x) { return sqrt(flush(x)); }
EXPORT float NVVM(rsqrt_approx_f)(float x) { return rsqrt(x); }
EXPORT float NVVM(rsqrt_approx_ftz_f)(float x) { return rsqrt(flush(x)); }
EXPORT double NVVM(rsqrt_approx_d)(double x) { return rsqrt(x); }
EXPORT double NVVM(rsqrt_approx_ftz_d)(double x) { return rsqrt(flush(x)); }
EXPORT float NVVM(rcp_approx_ftz_f)(float x) { return flush(1 / flush(x)); }
EXPORT double NVVM(rcp_approx_ftz_d)(double x) { return flush(1 / flush(x)); }
EXPORT float NVVM(div_approx_f)(float x, float y) { return approximate_div(x, y); }
EXPORT float NVVM(div_approx_ftz_f)(float x, float y) { return flush(approximate_div(flush(x), flush(y))); }
EXPORT float NVVM(div_full)(float x, float y) { return x / y; }
EXPORT float NVVM(div_full_ftz)(float x, float y) { return flush(flush(x) / flush(y)); }
