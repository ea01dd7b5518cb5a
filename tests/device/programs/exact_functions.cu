// The math functions whose results are fully specified agree with the host's C library bit for bit.
#include <climits>

#include "harness.h"

// Small and huge shifts from one operand.
template <class Real>
__host__ __device__ int shift_from(Real y) {
  return y != y ? INT_MIN : y > 3000 ? INT_MAX : y < -3000 ? 0 : int(y);
}

template <class Real>
__host__ __device__ Real frexp_part(Real x, bool exponent_wanted) {
  int exponent;
  Real fraction = frexp(x, &exponent);
  return exponent_wanted ? exponent : fraction;
}

template <class Real>
__host__ __device__ Real modf_part(Real x, bool whole_wanted) {
  Real whole, fraction = modf(x, &whole);
  return whole_wanted ? whole : fraction;
}

template <class Real>
__host__ __device__ Real remquo_part(Real x, Real y, bool quotient_wanted) {
  int quotient;
  Real rest = remquo(x, y, &quotient);
  return quotient_wanted && rest == rest ? quotient % 8 : rest;
}

// C leaves open which zero fmin and fmax return, and what lrint does out of range.
template <class Real>
__host__ __device__ Real tame(Real x) {
  return fabs(x) < Real(1e18) && x != 0 ? x : 1;
}

#define SAME(range, ...)                                                                            \
  check_exact(#__VA_ARGS__, real_operands<Real>(-range, range), DEVICE_FUNCTION(Real, __VA_ARGS__), \
              [](Real x, Real y, Real z) { return __VA_ARGS__; })

template <class Real>
void check_all() {
  SAME(9, sqrt(x));
  SAME(9, x / y);
  SAME(9, fma(x, y, z));
  SAME(9, floor(x));
  SAME(9, ceil(x));
  SAME(9, trunc(x));
  SAME(9, round(x));
  SAME(9, rint(x));
  SAME(9, nearbyint(x));
  SAME(9, lrint(tame(x)));
  SAME(9, llround(tame(x)));
  SAME(9, fmin(tame(x), tame(y)) + fmax(tame(z), Real(NAN)));
  SAME(9, copysign(fabs(x), tame(y)));
  SAME(9, fdim(x, y));
  SAME(9, nextafter(x, y));
  SAME(99, fmod(x, y));
  SAME(99, remainder(x, y));
  SAME(99, remquo_part(x, y, z > 0));
  SAME(9, modf_part(x, z > 0));
  SAME(9, frexp_part(x, z > 0));
  SAME(2200, ldexp(x, shift_from(y)));
  SAME(300, scalbln(x, shift_from(y) * 2L));
  SAME(9, logb(x));
  SAME(9, x == x && x != 0 ? ilogb(x) : 0);
  SAME(9, isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * (x == x && signbit(x)));
}

int main() {
  check_all<float>();
  check_all<double>();
}
