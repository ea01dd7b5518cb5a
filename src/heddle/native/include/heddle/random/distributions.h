// Turns random bits into uniform numbers in (0, 1], and into normal ones.
#pragma once

#include <math.h>

#include "generators.h"

namespace __heddle {

constexpr float float_step = 1.0f / 4294967296.0f;
constexpr double double_step = 1.0 / 9007199254740992.0;

__HEDDLE_RANDOM float uniform(unsigned bits) { return bits * float_step + float_step / 2; }
__HEDDLE_RANDOM float uniform(unsigned long long bits) { return uniform(unsigned(bits >> 32)); }
__HEDDLE_RANDOM double uniform_double(unsigned bits) { return (bits + 1.0) * float_step; }
__HEDDLE_RANDOM double uniform_double(unsigned long long bits) {
  return (bits >> 11) * double_step + double_step / 2;
}

__HEDDLE_RANDOM double uniform_double(unsigned low, unsigned high) {
  return (low ^ high * (1ull << 21)) * double_step + double_step / 2;
}

// Box and Muller's transform.
__HEDDLE_RANDOM float2 normal_pair(unsigned for_radius, unsigned for_angle) {
  constexpr float step = float_step * 6.2831855f;
  const float radius = sqrtf(-2 * logf(uniform(for_radius))), angle = for_angle * step + step / 2;
#ifdef __CUDA_ARCH__
  return make_float2(radius * __sinf(angle), radius * __cosf(angle));
#else
  return make_float2(radius * sinf(angle), radius * cosf(angle));
#endif
}

__HEDDLE_RANDOM double2 normal_pair(uint4 bits) {
  const double radius = sqrt(-2 * log(uniform_double(bits.x, bits.y))),
               half_turns = 2 * uniform_double(bits.z, bits.w);
#ifdef __CUDA_ARCH__
  double sine, cosine;
  sincospi(half_turns, &sine, &cosine);
  return make_double2(radius * sine, radius * cosine);
#else
  return make_double2(radius * sin(half_turns * 3.141592653589793),
                      radius * cos(half_turns * 3.141592653589793));
#endif
}

enum { no_draw, normal_draw, log_normal_draw };

// The second of a pair is kept for the next call, and dropped if that is for another distribution.
template <class Real, class Draw>
__HEDDLE_RANDOM Real half_of_pair(int kind, int& kept_kind, Real& kept, Draw draw) {
  if (kept_kind == kind) return kept_kind = no_draw, kept;
  const auto pair = draw();
  kept_kind = kind, kept = pair.y;
  return pair.x;
}

__HEDDLE_RANDOM double normal_quantile(double lower_tail) {
#ifdef __CUDA_ARCH__
  return normcdfinv(lower_tail);
#else
  // Newton's method on the tail's logarithm, which is concave, and so is approached from one side.
  double x = -sqrt(-2 * log(lower_tail));
  for (int round = 0; round < 7; round++) {
    const double tail = erfc(x * -0.7071067811865476) / 2;
    x -= log(tail / lower_tail) * tail * 2.5066282746310002 * exp(x * x / 2);
  }
  return x;
#endif
}

// A pair would spoil the order of quasirandom points. Each tail is found from its own end, where it is
// precise.
template <class Word>
__HEDDLE_RANDOM double normal_of_point(Word point) {
  const bool is_upper = point > Word(1) << (8 * sizeof(Word) - 1);
  const Word from_end = is_upper ? ~point : point;
  const double x = normal_quantile(uniform_double(from_end) - (sizeof(Word) == 4 ? float_step / 2 : 0));
  return is_upper ? -x : x;
}

template <class Word>
__HEDDLE_RANDOM float narrow_normal_of_point(Word point) {
  return normal_of_point(unsigned(point >> (8 * sizeof(Word) - 32)));
}

__HEDDLE_RANDOM float log_normal(float normal, float mean, float deviation) {
  return expf(mean + deviation * normal);
}
__HEDDLE_RANDOM double log_normal(double normal, double mean, double deviation) {
  return exp(mean + deviation * normal);
}

}  // namespace __heddle
