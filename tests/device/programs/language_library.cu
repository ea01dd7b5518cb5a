// The C++ library's constexpr parts and math in device code.
#include <algorithm>
#include <array>
#include <complex>
#include <functional>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>

#include "language.h"

CASE(math_of_mixed_types) {
  float x = t * 0.1f + 0.05f;
  int exponent;
  double sum =
      std::pow(x, 2) + std::pow(2, t % 5) + std::pow(x, 0.5) + std::sqrt(t) + std::atan2(t, x) + std::abs(-x);
  sum +=
      std::abs(t - 40ll) + std::fmax(x, 1) + std::fma(x, 2, 1.0) + std::lround(x) + std::frexp(x, &exponent);
  sum += std::isnan(x) + std::isfinite(t) + std::signbit(-x) + (std::fpclassify(x) == FP_NORMAL) +
         std::isgreater(x, 2.f);
  sum += std::isunordered(x, x) + std::islessequal(x, 3.0) + std::log2(t + 1u) + std::exp2(x) +
         std::hypot(x, 2.f);
  sum += std::erfc(x) + std::lgamma(x) + std::copysign(x, -1) + std::nextafter(x, 9.f) + std::ldexp(x, 2) +
         std::labs(-t);
  return sum + std::round(x) + std::fmod(t, 3) + exponent;
}

template <class Real>
BOTH double complex_arithmetic(int t) {
  std::complex<Real> a(t * Real(0.1), 1), b(2, t - 40);
  std::complex<Real> c = a * b + a / b - Real(2) * std::conj(a) + Real(1) / b;
  c *= a, c /= b, c += Real(3);
  return c.real() + 2 * c.imag() + std::norm(a) + (a == b);
}

CASE(complex_float) { return complex_arithmetic<float>(t); }
CASE(complex_double) { return complex_arithmetic<double>(t); }

template <class Real>
BOTH double complex_functions(int t) {
  std::complex<Real> z(Real(t % 9) / 4 - Real(1.1), Real(t / 9) / 4 - Real(0.9));
  std::complex<Real> sum = std::exp(z) + std::log(z) + std::sqrt(z) + std::pow(z, z) +
                           decltype(z)(std::pow(z, 3)) + std::pow(z, Real(1.5));
  sum += std::sin(z) + std::cos(z) + std::tan(z) + std::sinh(z) + std::cosh(z) + std::tanh(z) +
         std::polar(Real(2), z.real());
  return 100 + sum.real() + 2 * sum.imag() + std::abs(z) + std::arg(z);
}

CASE(complex_functions_float) { return complex_functions<float>(t); }
CASE(complex_functions_double) { return complex_functions<double>(t); }

CASE(complex_infinities) {
  double huge = t < 1000 ? INFINITY : 0;
  std::complex<double> product = std::complex<double>(huge, NAN) * std::complex<double>(1, t);
  std::complex<double> by_zero = std::complex<double>(1, t) / std::complex<double>(t / 1000, 0);
  std::complex<double> vanishing = std::complex<double>(1, t) / std::complex<double>(huge, huge);
  std::complex<double> large = std::complex<double>(1e300, 1e300) / std::complex<double>(1e300, t / 1000);
  return std::isinf(product.real()) + 2 * std::isinf(by_zero.real()) + vanishing.real() +
         std::rint(4 * large.imag());
}

CASE(containers) {
  std::array<int, 5> values = {{t, 4, -t, 9, 1}}, copy = values;
  std::tuple<int, float, char> triple(t, 2.5f, 'x');
  auto [first, second] = std::make_pair(values[t % 5], std::get<1>(triple) * 2);
  int sum = 0;
  for (int value : copy) sum += value;
  for (int value : {t, 2, 3}) sum = sum * 2 + value;
  std::optional<int> maybe = t & 1 ? std::optional<int>(t) : std::nullopt;
  std::variant<int, float> either = t;
  sum += std::get<int>(either) + (maybe ? maybe.value() : 0);
  sum += maybe.value_or(7) + std::apply([](int a, float b, char c) { return int(a + b + c); }, triple);
  return sum + first + second + copy.size() + *std::max_element(copy.begin(), copy.end()) + values.at(t % 5) +
         (triple < std::make_tuple(40, 0.f, 'a'));
}

CASE(limits_and_extremes) {
  int low = std::min({t, 30, 90 - t}), high = std::max(t, 12);
  return low + high + std::clamp(t, 5, 50) + std::minmax(t, high).first + std::gcd(t, 12) +
         std::plus<>()(t, 1) + (std::numeric_limits<float>::infinity() > t) +
         std::numeric_limits<short>::max() + std::numeric_limits<double>::epsilon() * 0x1p52;
}

CASE(string_views) {
  std::string_view text = t & 1 ? "heddle and loom" : "warp";
  return text.size() + text[t % 4] + (text == "warp") + int(text.substr(1).find('a'));
}
