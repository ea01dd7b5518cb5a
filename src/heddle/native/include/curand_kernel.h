// cuRAND's device API. Its functions work on the host too, and need no -lcurand.
#ifndef CURAND_KERNEL_H_  // programs test for this name
#define CURAND_KERNEL_H_

#include <string.h>

#include "curand.h"
#include "heddle/random/distributions.h"

#define CURAND_2POW32_INV 2.3283064e-10f
#define CURAND_2POW32_INV_DOUBLE 2.3283064365386963e-10

template <class State>
__HEDDLE_RANDOM void skipahead_subsequence(unsigned long long count, State* state) {
  skipahead_sequence(count, state);
}

template <class State>
__HEDDLE_RANDOM float curand_uniform(State* state) {
  return __heddle::uniform(curand(state));
}

template <class State>
__HEDDLE_RANDOM double curand_uniform_double(State* state) {
  return __heddle::uniform_double(curand(state));
}

__HEDDLE_RANDOM double curand_uniform_double(curandState* state) {
  const unsigned low = curand(state);
  return __heddle::uniform_double(low, curand(state));
}

__HEDDLE_RANDOM uint4 curand4(curandState* state) {
  return {curand(state), curand(state), curand(state), curand(state)};
}

template <class State>
__HEDDLE_RANDOM float2 curand_normal2(State* state) {
  const unsigned for_radius = curand(state);
  return __heddle::normal_pair(for_radius, curand(state));
}

template <class State>
__HEDDLE_RANDOM double2 curand_normal2_double(State* state) {
  return __heddle::normal_pair(curand4(state));
}

template <class State>
__HEDDLE_RANDOM float2 curand_log_normal2(State* state, float mean, float deviation) {
  const float2 pair = curand_normal2(state);
  return {__heddle::log_normal(pair.x, mean, deviation), __heddle::log_normal(pair.y, mean, deviation)};
}

template <class State>
__HEDDLE_RANDOM double2 curand_log_normal2_double(State* state, double mean, double deviation) {
  const double2 pair = curand_normal2_double(state);
  return {__heddle::log_normal(pair.x, mean, deviation), __heddle::log_normal(pair.y, mean, deviation)};
}

template <class State>
__HEDDLE_RANDOM float curand_normal(State* state) {
  return __heddle::half_of_pair(__heddle::normal_draw, state->boxmuller_flag, state->boxmuller_extra,
                                [=] { return curand_normal2(state); });
}

template <class State>
__HEDDLE_RANDOM double curand_normal_double(State* state) {
  return __heddle::half_of_pair(__heddle::normal_draw, state->boxmuller_flag_double,
                                state->boxmuller_extra_double, [=] { return curand_normal2_double(state); });
}

template <class State>
__HEDDLE_RANDOM float curand_log_normal(State* state, float mean, float deviation) {
  return __heddle::half_of_pair(__heddle::log_normal_draw, state->boxmuller_flag, state->boxmuller_extra,
                                [=] { return curand_log_normal2(state, mean, deviation); });
}

template <class State>
__HEDDLE_RANDOM double curand_log_normal_double(State* state, double mean, double deviation) {
  return __heddle::half_of_pair(__heddle::log_normal_draw, state->boxmuller_flag_double,
                                state->boxmuller_extra_double,
                                [=] { return curand_log_normal2_double(state, mean, deviation); });
}

#define __HEDDLE_QUASIRANDOM(State)                                                              \
  __HEDDLE_RANDOM float curand_normal(State* state) {                                            \
    return __heddle::narrow_normal_of_point(curand(state));                                      \
  }                                                                                              \
  __HEDDLE_RANDOM double curand_normal_double(State* state) {                                    \
    return __heddle::normal_of_point(curand(state));                                             \
  }                                                                                              \
  __HEDDLE_RANDOM float curand_log_normal(State* state, float mean, float deviation) {           \
    return __heddle::log_normal(curand_normal(state), mean, deviation);                          \
  }                                                                                              \
  __HEDDLE_RANDOM double curand_log_normal_double(State* state, double mean, double deviation) { \
    return __heddle::log_normal(curand_normal_double(state), mean, deviation);                   \
  }
__HEDDLE_QUASIRANDOM(curandStateSobol32)
__HEDDLE_QUASIRANDOM(curandStateSobol64)
#undef __HEDDLE_QUASIRANDOM

__HEDDLE_RANDOM float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return {__heddle::uniform(bits.x), __heddle::uniform(bits.y), __heddle::uniform(bits.z),
          __heddle::uniform(bits.w)};
}

__HEDDLE_RANDOM double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  return {__heddle::uniform_double(bits.x, bits.y), __heddle::uniform_double(bits.z, bits.w)};
}

__HEDDLE_RANDOM float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const uint4 bits = curand4(state);
  const float2 a = __heddle::normal_pair(bits.x, bits.y), b = __heddle::normal_pair(bits.z, bits.w);
  return {a.x, a.y, b.x, b.y};
}

__HEDDLE_RANDOM float4 curand_log_normal4(curandStatePhilox4_32_10* state, float mean, float deviation) {
  const float2 a = curand_log_normal2(state, mean, deviation), b = curand_log_normal2(state, mean, deviation);
  return {a.x, a.y, b.x, b.y};
}

__HEDDLE_RANDOM double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  const double2 a = curand_uniform2_double(state), b = curand_uniform2_double(state);
  return {a.x, a.y, b.x, b.y};
}

__HEDDLE_RANDOM double4 curand_normal4_double(curandStatePhilox4_32_10* state) {
  const double2 a = curand_normal2_double(state), b = curand_normal2_double(state);
  return {a.x, a.y, b.x, b.y};
}

__HEDDLE_RANDOM double4 curand_log_normal4_double(curandStatePhilox4_32_10* state, double mean,
                                                  double deviation) {
  const double2 a = curand_log_normal2_double(state, mean, deviation),
                b = curand_log_normal2_double(state, mean, deviation);
  return {a.x, a.y, b.x, b.y};
}

#endif
