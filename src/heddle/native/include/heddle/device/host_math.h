// CUDA's additions to the math library, for host code. A C library that has one of them wins.
#pragma once

namespace __heddle {
namespace host {

constexpr long double kPi = 3.14159265358979323846264338327950288L;

inline long double rsqrt(long double x) { return 1 / sqrtl(x); }
inline long double rcbrt(long double x) { return 1 / cbrtl(x); }

inline long double sinpi(long double x) {
  long double turn = remainderl(x, 2);
  if (fabsl(turn) > 0.5L) turn = copysignl(1, turn) - turn;
  return turn == 0 ? copysignl(0, x) : sinl(kPi * turn);
}
inline long double cospi(long double x) { return sinl(kPi * (0.5L - fabsl(remainderl(x, 2)))); }

inline long double erfcx(long double x) {
  if (x < 25) return expl(x * x) * erfcl(x);
  long double fraction = x;  // Laplace's continued fraction, which converges quickly out here.
  for (int k = 16; k > 0; k--) fraction = x + k / (2 * fraction);
  return 1 / (sqrtl(kPi) * fraction);
}

// Newton's method on erf, for |y| up to a half.
inline long double near_erfinv(long double y) {
  long double x = y;
  for (int step = 0; step < 6 && y != 0; step++) x -= (erfl(x) - y) * expl(x * x) * sqrtl(kPi) / 2;
  return x;
}

// In the tail, Newton's method on log(erfc), which is concave, so that it converges from any start.
inline long double erfcinv(long double y) {
  if (y > 1.5L) return -erfcinv(2 - y);
  if (y > 0.5L) return near_erfinv(1 - y);
  long double x = sqrtl(-logl(y));
  for (int step = 0; step < 8 && y > 0; step++) x += (logl(erfcx(x) / y) - x * x) * erfcx(x) * sqrtl(kPi) / 2;
  return x;
}

inline long double erfinv(long double y) {
  return fabsl(y) < 0.5L ? near_erfinv(y) : copysignl(erfcinv(1 - fabsl(y)), y);
}

inline long double normcdf(long double x) { return erfcl(-x / sqrtl(2)) / 2; }
inline long double normcdfinv(long double p) { return 0 - sqrtl(2) * erfcinv(2 * p); }

}  // namespace host
}  // namespace __heddle

#define __HEDDLE_HOST_FUNCTION(name)                                                     \
  __HEDDLE_OVERRIDABLE inline float name##f(float x) { return __heddle::host::name(x); } \
  __HEDDLE_OVERRIDABLE inline float name(float x) { return __heddle::host::name(x); }    \
  __HEDDLE_OVERRIDABLE inline double name(double x) { return __heddle::host::name(x); }
__HEDDLE_HOST_FUNCTION(rsqrt)
__HEDDLE_HOST_FUNCTION(rcbrt)
__HEDDLE_HOST_FUNCTION(sinpi)
__HEDDLE_HOST_FUNCTION(cospi)
__HEDDLE_HOST_FUNCTION(erfcx)
__HEDDLE_HOST_FUNCTION(erfinv)
__HEDDLE_HOST_FUNCTION(erfcinv)
__HEDDLE_HOST_FUNCTION(normcdf)
__HEDDLE_HOST_FUNCTION(normcdfinv)
#undef __HEDDLE_HOST_FUNCTION

#define __HEDDLE_HOST_PAIR(name, Real, sine_of, cosine_of)                  \
  __HEDDLE_OVERRIDABLE inline void name(Real x, Real* sine, Real* cosine) { \
    *sine = sine_of(x), *cosine = cosine_of(x);                             \
  }
__HEDDLE_HOST_PAIR(sincos, float, sinf, cosf)
__HEDDLE_HOST_PAIR(sincospif, float, sinpif, cospif)
__HEDDLE_HOST_PAIR(sincospi, float, sinpif, cospif)
__HEDDLE_HOST_PAIR(sincospi, double, sinpi, cospi)

// What programs take from glibc, and Apple's C library lacks.
#ifdef __APPLE__
__HEDDLE_HOST_PAIR(sincosf, float, sinf, cosf)
__HEDDLE_HOST_PAIR(sincos, double, sin, cos)
__HEDDLE_OVERRIDABLE inline float exp10f(float x) { return __exp10f(x); }
__HEDDLE_OVERRIDABLE inline double exp10(double x) { return __exp10(x); }
__HEDDLE_OVERRIDABLE inline float j0f(float x) { return j0(double(x)); }
__HEDDLE_OVERRIDABLE inline float j1f(float x) { return j1(double(x)); }
__HEDDLE_OVERRIDABLE inline float jnf(int order, float x) { return jn(order, double(x)); }
__HEDDLE_OVERRIDABLE inline float y0f(float x) { return y0(double(x)); }
__HEDDLE_OVERRIDABLE inline float y1f(float x) { return y1(double(x)); }
__HEDDLE_OVERRIDABLE inline float ynf(int order, float x) { return yn(order, double(x)); }
#endif
#undef __HEDDLE_HOST_PAIR
