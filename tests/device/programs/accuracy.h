// Measures a math function against a long double reference, as CUDA's Programming Guide does: by how many
// representable numbers its result lies from the correctly rounded one.
#pragma once

#include "harness.h"

using Exact = long double;

// NaN must be NaN, and an exact zero or infinity must come out exactly, with its sign.
template <class Real>
double ulps_apart(Real got, Exact exact) {
  Real expected = exact;
  if (got != got || expected != expected) return got != got && expected != expected ? 0 : INFINITY;
  if (std::signbit(got) != std::signbit(expected)) return INFINITY;
  if ((exact == 0 || std::isinf(exact)) && got != expected) return INFINITY;
  return std::llabs(int64_t(bits_of(got) - bits_of(expected)));
}

// `slack` gives an absolute error that is allowed as well, where the guide states one.
template <class Real, class Function, class Reference, class Slack>
void check_ulps(const char* name, int bound, double low, double high, Function function, Reference reference,
                Slack slack) {
  auto operands = real_operands<Real>(low, high);
  std::vector<Real> results = on_device<Real>(operands, function);
  double worst = 0;
  size_t at = 0;
  for (size_t i = 0; i < operands.size(); i++) {
    auto [x, y, z] = operands[i];
    Exact exact = reference(x, y, z);
    double ulps = fabsl(results[i] - exact) < slack(x, y) ? 0 : ulps_apart(results[i], exact);
    if (ulps > worst) worst = ulps, at = i;
  }
  printf("%s %s: %g ulp of %d", worst <= bound ? "ok" : "FAIL", name, worst, bound);
  auto [x, y, z] = operands[at];
  if (worst > bound) printf("; %a %a %a gave %a, not %La", x, y, z, results[at], reference(x, y, z));
  printf("\n");
}

#define CHECK_ULPS(Real, call, bound, low, high, reference, slack)          \
  check_ulps<Real>(                                                         \
      #Real " " #call, bound, low, high, DEVICE_FUNCTION(Real, Real(call)), \
      [](Exact x, Exact y, Exact z) -> Exact { return reference; },         \
      [](Exact x, Exact y) -> Exact { return slack; })

// Both precisions, by their C names, with the guide's bound for each.
#define CHECK_WITH_SLACK(name, arguments, float_bound, double_bound, low, high, reference, float_slack, \
                         double_slack)                                                                  \
  CHECK_ULPS(float, name##f arguments, float_bound, low, high, reference, float_slack);                 \
  CHECK_ULPS(double, name arguments, double_bound, low, high, reference, double_slack)
#define CHECK_AGAINST(name, arguments, float_bound, double_bound, low, high, reference) \
  CHECK_WITH_SLACK(name, arguments, float_bound, double_bound, low, high, reference, 0, 0)
#define CHECK(name, arguments, float_bound, double_bound, low, high) \
  CHECK_AGAINST(name, arguments, float_bound, double_bound, low, high, name##l arguments)
