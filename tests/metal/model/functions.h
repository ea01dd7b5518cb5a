// Integer, relational and math functions (sections 6.4 to 6.6). Each has an overload for each of its types,
// as in Metal, so that a call with mixed types is ambiguous here too.
#pragma once

#include "types.h"

namespace metal {

#define MODEL_EXTREMES(T)                          \
  inline T min(T x, T y) { return y < x ? y : x; } \
  inline T max(T x, T y) { return x < y ? y : x; }
MODEL_EXTREMES(int)
MODEL_EXTREMES(uint)
MODEL_EXTREMES(long)
MODEL_EXTREMES(ulong)
#undef MODEL_EXTREMES

inline uint clz(uint x) { return x ? __builtin_clz(x) : 32; }
inline uint popcount(uint x) { return __builtin_popcount(x); }
inline uint reverse_bits(uint x) { return __builtin_bitreverse32(x); }

inline bool isunordered(float x, float y) { return x != x || y != y; }
inline bool isordered(float x, float y) { return x == x && y == y; }

inline float fmin(float x, float y) { return y < x || x != x ? y : x; }
inline float fmax(float x, float y) { return x < y || x != x ? y : x; }
inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float fabs(float x) { return __builtin_fabsf(x); }
inline float floor(float x) { return __builtin_floorf(x); }
inline float ceil(float x) { return __builtin_ceilf(x); }
inline float trunc(float x) { return __builtin_truncf(x); }
inline float rint(float x) { return __builtin_rintf(x); }

namespace precise {
inline float sqrt(float x) { return __builtin_sqrtf(x); }
}  // namespace precise

}  // namespace metal
