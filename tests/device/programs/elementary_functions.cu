// Exponential, logarithmic, trigonometric and root functions meet CUDA's bounds and C's special cases.
#include "accuracy.h"

static const Exact pi = acosl(-1);

static Exact sinpi_reference(Exact x) {
  Exact rest = remainderl(x, 1);
  if (rest == 0) return copysignl(0, x);
  return fmodl(x - rest, 2) == 0 ? sinl(pi * rest) : -sinl(pi * rest);
}

static Exact cospi_reference(Exact x) { return sinpi_reference(0.5L - fabsl(remainderl(x, 2))); }

// glibc's powl takes -2^63 for a positive number.
static Exact pow_reference(Exact x, Exact y) { return powl(x, y == -0x1p63L ? 2 * y : y); }

static Exact length(Exact x, Exact y, Exact z, Exact w = 0) { return hypotl(hypotl(x, y), hypotl(z, w)); }

template <class Real>
__device__ Real part_of_sincos(Real x, bool half_turns, bool second) {
  Real sine, cosine;
  half_turns ? sincospi(x, &sine, &cosine) : sincos(x, &sine, &cosine);
  return second ? cosine : sine;
}

__device__ float norm_of_arrayf(float x, float y, float z, bool reciprocal) {
  float values[] = {x, y, z};
  return reciprocal ? rnormf(3, values) : normf(3, values);
}

__device__ double norm_of_array(double x, double y, double z, bool reciprocal) {
  double values[] = {x, y, z};
  return reciprocal ? rnorm(3, values) : norm(3, values);
}

#define part_of_sincosf part_of_sincos

int main() {
  CHECK(exp, (x), 2, 1, -110, 110);
  CHECK(exp, (x), 2, 1, -750, 750);
  CHECK(exp2, (x), 2, 1, -1080, 1080);
  CHECK(exp10, (x), 2, 1, -330, 330);
  CHECK(expm1, (x), 1, 1, -3, 3);
  CHECK(expm1, (x), 1, 1, -50, 715);
  CHECK(log, (x), 1, 1, 0, 4);
  CHECK(log2, (x), 1, 1, 0, 4);
  CHECK(log10, (x), 2, 1, 0, 4);
  CHECK(log1p, (x), 1, 1, -1, 4);
  CHECK_AGAINST(pow, (x, y), 4, 2, -2, 30, pow_reference(x, y));
  CHECK_AGAINST(pow, (x, fmin(fabs(y), decltype(y)(2)) * 512), 4, 2, 0.5, 2,
                powl(x, fminl(fabsl(y), 2) * 512));
  CHECK_AGAINST(pow, (x, fmin(fabs(y), decltype(y)(2)) * 128), 4, 2, 0.5, 2,
                powl(x, fminl(fabsl(y), 2) * 128));
  CHECK_AGAINST(pow, (x, trunc(y)), 4, 2, -200, 200, pow_reference(x, truncl(y)));

  CHECK(sin, (x), 2, 2, -200, 200);
  CHECK(cos, (x), 2, 2, -200000, 200000);
  CHECK(tan, (x), 4, 2, -200, 200);
  CHECK_AGAINST(sinpi, (x), 1, 2, -5, 5, sinpi_reference(x));
  CHECK_AGAINST(cospi, (x), 1, 2, -5, 5, cospi_reference(x));
  CHECK_AGAINST(part_of_sincos, (x, false, y > 0), 2, 2, -9, 9, y > 0 ? cosl(x) : sinl(x));
  CHECK_AGAINST(part_of_sincos, (x, true, y > 0), 1, 2, -9, 9,
                y > 0 ? cospi_reference(x) : sinpi_reference(x));
  CHECK(asin, (x), 2, 2, -1, 1);
  CHECK(acos, (x), 2, 2, -1, 1);
  CHECK(atan, (x), 2, 2, -4, 4);
  CHECK(atan2, (x, y), 3, 2, -4, 4);

  CHECK(sinh, (x), 3, 2, -4, 4);
  CHECK(sinh, (x), 3, 2, 80, 715);
  CHECK(cosh, (x), 2, 1, -4, 4);
  CHECK(cosh, (x), 2, 1, 80, 715);
  CHECK(tanh, (x), 2, 1, -3, 3);
  CHECK(asinh, (x), 3, 3, -4, 4);
  CHECK(acosh, (x), 4, 3, 1, 3);
  CHECK(atanh, (x), 3, 2, -1, 1);

  CHECK_AGAINST(rsqrt, (x), 2, 1, 0, 16, 1 / sqrtl(x));
  CHECK(cbrt, (x), 1, 1, -64, 64);
  CHECK_AGAINST(rcbrt, (x), 1, 1, -64, 64, 1 / cbrtl(x));
  CHECK(hypot, (x, y), 3, 2, -4, 4);
  CHECK_AGAINST(rhypot, (x, y), 2, 1, -4, 4, 1 / hypotl(x, y));
  CHECK_AGAINST(norm3d, (x, y, z), 3, 2, -4, 4, length(x, y, z));
  CHECK_AGAINST(rnorm3d, (x, y, z), 2, 1, -4, 4, 1 / length(x, y, z));
  CHECK_AGAINST(norm4d, (x, y, z, x), 3, 2, -4, 4, length(x, y, z, x));
  CHECK_AGAINST(rnorm4d, (x, y, z, x), 2, 1, -4, 4, 1 / length(x, y, z, x));
  CHECK_AGAINST(norm_of_array, (x, y, z, z > 0), 3, 2, -4, 4, z > 0 ? 1 / length(x, y, z) : length(x, y, z));
}
