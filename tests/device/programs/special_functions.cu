// The error, gamma and Bessel functions meet CUDA's bounds and special cases.
#include "accuracy.h"

// The references for CUDA's own additions are its host versions. Those share no code with the device's, and
// test_host_math.py holds them to mpmath.
namespace host = __heddle::host;

// Beyond 8 the guide promises only an absolute error. Nearer in, the slack is for the reference's own error.
#define CHECK_BESSEL(name)                                                          \
  CHECK_WITH_SLACK(name, (x), 9, 7, -30, 30, name##l(x), fabsl(x) < 8 ? 0 : 2.2e-6, \
                   fabsl(x) < 8 ? (fabsl(x) > 0.5) * 1e-18 : 5e-12)

static Exact bessel_i(int order, Exact x) {
  if (fabsl(x) > 800) return order ? x * INFINITY : INFINITY;
  Exact term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabsl(term) > 1e-22L * fabsl(sum); k++) sum += term *= x * x / (4 * k * (k + order));
  return sum;
}

// The guide exempts the stretch where lgamma's zeros lie close to its poles.
static Exact lgamma_slack(Exact x) { return x > -23.0001 && x < -2.2637 ? 1e-14 : 0; }

int main() {
  CHECK(erf, (x), 2, 2, -6, 6);
  CHECK(erfc, (x), 4, 5, -3, 3);
  CHECK(erfc, (x), 4, 5, 0, 28);
  CHECK_AGAINST(erfcx, (x), 4, 4, -3, 3, host::erfcx(x));
  CHECK_AGAINST(erfcx, (x), 4, 4, -28, 60, host::erfcx(x));
  CHECK_AGAINST(erfinv, (x), 2, 5, -1, 1, host::erfinv(x));
  CHECK_AGAINST(erfcinv, (x), 4, 6, 0, 2, host::erfcinv(x));
  CHECK_AGAINST(normcdf, (x), 5, 5, -39, 9, host::normcdf(x));
  CHECK_AGAINST(normcdfinv, (x), 5, 8, 0, 1, host::normcdfinv(x));

  CHECK_WITH_SLACK(lgamma, (x), 6, 4, -4, 4, lgammal(x), 0, lgamma_slack(x));
  CHECK_WITH_SLACK(lgamma, (x), 6, 4, -50, 50, lgammal(x), 0, lgamma_slack(x));
  CHECK(tgamma, (x), 5, 10, -30, 30);
  CHECK(tgamma, (x), 5, 10, -185, 175);
  CHECK_AGAINST(tgamma, (fmin(trunc(x), decltype(x)(23))), 0, 0, 1, 24, tgammal(fminl(truncl(x), 23)));

  CHECK_BESSEL(j0);
  CHECK_BESSEL(j1);
  CHECK_BESSEL(y0);
  CHECK_BESSEL(y1);
  CHECK_WITH_SLACK(jn, (y > 0 ? 3 : 20, x), 0, 0, -40, 40, jnl(y > 0 ? 3 : 20, x), 2.2e-6, 5e-12);
  CHECK_WITH_SLACK(yn, (y > 20 ? 2 : 9, x), 9, 16, 0, 40, ynl(y > 20 ? 2 : 9, x), 2.2e-6, 5e-12);
  CHECK_AGAINST(cyl_bessel_i0, (x), 6, 6, -40, 40, bessel_i(0, x));
  CHECK_AGAINST(cyl_bessel_i1, (x), 6, 6, -40, 720, bessel_i(1, x));
}
