// Checks of arithmetic, bit for bit against the host's.
#pragma once

#include <cuda_fp16.h>
#include <math.h>

#include <limits>

#include "expect.h"

template <class T>
struct Operands {
  T x, y, z;
};

constexpr int samples = 4096;

// Long runs of zeros or ones make ties and carries common.
inline unsigned long long random_bits() {
  static unsigned long long state = 1;
  const auto next = [] { return state = state * 6364136223846793005 + 1442695040888963407; };
  const unsigned long long high = next(), bits = high ^ next() >> 32, shape = next() >> 50;
  const unsigned long long run = ~0ull >> shape % 64 << shape / 64 % 64;
  return shape >> 13 ? bits : shape >> 12 ? bits | run : bits & ~run;
}

template <class Next>
auto operands_from(Next next) {
  std::vector<Operands<decltype(next())>> operands(samples);
  for (auto& each : operands) each = {next(), next(), next()};
  return operands;
}

// Numbers of either sign with exponents in a range, after each pair of some special ones.
template <class Real>
std::vector<Operands<Real>> reals(int lowest, int highest) {
  auto operands = operands_from([&] {
    const double significand = 1 + ldexp(double(random_bits() >> 12), -52);
    const int exponent = lowest + random_bits() % (highest - lowest + 1);
    return Real(ldexp(random_bits() % 7 < 3 ? -significand : significand, exponent));
  });
  const Real special[] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, nextafter(Real(2), Real(0))};
  for (int i = 0; i < 64; ++i) operands[i].x = special[i / 8], operands[i].y = special[i % 8];
  return operands;
}

template <class T, class Result, class Operation>
__global__ void apply(Result* results, const Operands<T>* operands, Operation operation) {
  const Operands<T> own = operands[thread_in_grid()];
  results[thread_in_grid()] = operation(own.x, own.y, own.z);
}

template <class T, class OnTheDevice, class OnTheHost>
void compare(const char* formula, const std::vector<Operands<T>>& operands, OnTheDevice operation,
             OnTheHost reference) {
  using Result = decltype(reference(T(), T(), T()));
  OnDevice<Result> results(samples);
  apply<<<samples / 128, 128>>>(results.data, OnDevice<Operands<T>>(operands).data, operation);
  const std::vector<Result> got = results.read();
  for (int i = 0; i < samples; ++i) {
    const auto [x, y, z] = operands[i];
    if (is_same(got[i], reference(x, y, z))) continue;
    const std::string given = "with x = " + shown(x) + ", y = " + shown(y) + ", z = " + shown(z) + ", ";
    expect(given + formula, got[i], reference(x, y, z));
  }
}

#define COMPARE_WITH(operands, formula, reference)                            \
  do {                                                                        \
    using T = decltype(operands[0].x);                                        \
    compare(                                                                  \
        #formula, operands, [] __device__(T x, T y, T z) { return formula; }, \
        [](T x, T y, T z) { return reference; });                             \
  } while (false)
#define COMPARE(operands, formula) COMPARE_WITH(operands, formula, formula)

inline void check_integers() {
  const auto operands = operands_from([] { return random_bits() >> random_bits() % 64; });
  COMPARE(operands, x / (y | 1) + x % (z | 1));
  COMPARE(operands, int(x) / (int(y) / 4 * 4 + 2) + int(x) % (int(z) / 4 * 4 + 2) * 3ll);
  COMPARE_WITH(operands, __umul64hi(x, y), (unsigned long long)((unsigned __int128)x * y >> 64));
  COMPARE_WITH(operands, __clzll(x | 1) + 64 * __popcll(y),
               __builtin_clzll(x | 1) + 64 * __builtin_popcountll(y));
}

// A product that no compiler may fuse with a sum.
template <class Real>
Real rounded(Real value) {
  const volatile Real stored = value;
  return stored;
}
__device__ inline float unfused_product(float x, float y) { return __fmul_rn(x, y); }
__device__ inline double unfused_product(double x, double y) { return __dmul_rn(x, y); }

template <class Real>
void check_multiply_add() {
  auto operands = reals<Real>(-12, 12);
  for (int i = 0; i < samples; i += 2) operands[i].z = -operands[i].x * operands[i].y;
  COMPARE(operands, fma(x, y, z));
  COMPARE_WITH(operands, unfused_product(x, y) + z, rounded(x * y) + z);
  COMPARE(operands, (x + y) - x);
}

template <class Real>
void check_division() {
  const auto operands = reals<Real>(-60, 60);
  COMPARE(operands, x / y);
}

template <class Real>
void check_sqrt() {
  const auto operands = reals<Real>(-126, 126);
  COMPARE(operands, sqrt(x));
}

// As the device converts: with saturation, and zero for NaN.
inline int saturated(float x) { return x != x ? 0 : int(fmax(fmin(double(x), 0x1p31 - 1), -0x1p31)); }

inline void check_conversions() {
  const auto floats = reals<float>(-2, 33);
  COMPARE_WITH(floats, int(x), saturated(x));
  COMPARE(floats, rintf(x));
  COMPARE(floats, x < y ? fmaxf(y, z) : !(x >= y) ? fminf(x, z) : z);
  const auto integers = operands_from(random_bits);
  COMPARE(integers, float(int(x)));
  COMPARE(integers, float(x));
}

// Only a shader's device may flush denormals, and those of floats only if it lacks the feature that keeps
// them. This must be a check's first call of the runtime.
inline bool may_flush(bool floats) {
  setenv("HEDDLE_SHADER_DIAG", "1", true);
  for (const std::string& line : captured(STDERR_FILENO, [] { cudaFree(nullptr); })) {
    if (contains(line, "features:")) return !floats || !contains(line, "denormal_control");
  }
  return false;
}

template <class Real>
__global__ void twice(Real* value) {
  *value += *value;
}

template <class Real>
void check_denormals() {
  using Limits = std::numeric_limits<Real>;
  if (may_flush(std::is_same_v<Real, float>)) {
    OnDevice<Real> smallest(std::vector<Real>{Limits::denorm_min()});
    twice<<<1, 1>>>(smallest.data);
    if (smallest.read()[0] == 0) end_check(limited, "the device flushes them to zero");
  }
  const auto operands = reals<Real>(Limits::min_exponent - Limits::digits, Limits::min_exponent + 5);
  COMPARE(operands, x + y);
  COMPARE(operands, x * Real(0x1.8p20));
  COMPARE(operands, int(x < y));
  COMPARE(operands, x / y);
}

inline void check_doubles() {
  const auto operands = reals<double>(-40, 40);
  COMPARE(operands, x * y);
  COMPARE(operands, float(x));
  COMPARE(operands, floor(x));
  check_multiply_add<double>();
  check_division<double>();
  check_sqrt<double>();
}

// The nearest half, which any float holds.
inline float nearest_half(double x) {
  const double unit = ldexp(1, x != x || fabs(x) < 0x1p-14 || fabs(x) > 65536 ? -24 : ilogb(x) - 10);
  return fabs(x) >= 65520 ? x * INFINITY : rint(x / unit) * unit;
}

inline void check_halves() {
  auto operands = reals<float>(-26, 16);
  COMPARE_WITH(operands, float(__half(x)), nearest_half(x));
  for (auto& [x, y, z] : operands) x = nearest_half(x), y = nearest_half(y), z = nearest_half(z);
  COMPARE_WITH(operands, float(__hfma(x, y, z)), nearest_half(double(x) * y + z));
}
