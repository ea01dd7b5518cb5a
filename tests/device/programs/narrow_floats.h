// What narrow floats should give, worked out from their definitions, and a harness that checks a list of
// expressions against that on the host and on the device.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

enum Mode { rn, rz, rd, ru };

inline long double whole(long double x, Mode mode) {
  return mode == rn ? rintl(x) : mode == rz ? truncl(x) : mode == rd ? floorl(x) : ceill(x);
}

struct Format {
  int exponent_bits, digits;
  long double greatest;

  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }

  long double decode(unsigned code) const {
    int exponent = code >> digits & ((1 << exponent_bits) - 1), fraction = code & ((1 << digits) - 1);
    long double size = exponent ? ldexpl(fraction + (1 << digits), exponent - 1 + least_exponent() - digits)
                                : ldexpl(fraction, least_exponent() - digits);
    if (size > greatest) size = fraction ? NAN : INFINITY;
    return code >> (exponent_bits + digits) & 1 ? -size : size;
  }

  long double round(long double x, Mode mode = rn) const {
    if (x == 0 || !std::isfinite(x)) return x;
    int place = std::max(ilogbl(x), least_exponent()) - digits;
    long double rounded = ldexpl(whole(ldexpl(x, -place), mode), place);
    if (fabsl(rounded) <= greatest) return rounded;
    return copysignl(mode == rn || mode == (x < 0 ? rd : ru) ? INFINITY : greatest, x);
  }
};
const Format HALF = {5, 10, 65504}, BFLOAT16 = {8, 7, 0xFF * powl(2, 120)}, E4M3 = {4, 3, 448},
             E5M2 = {5, 2, 57344};

template <class Integer>
long double saturated(long double x) {
  typedef std::numeric_limits<Integer> Limits;
  if (x != x) return sizeof(Integer) == 8 ? Integer(1ull << 63) : 0;
  return Integer(fminl(fmaxl(x, Limits::min()), Limits::max()));
}

struct Inputs {
  unsigned short a, b, c;
  float f;
  double d;
  long long n;
};

// `a` runs through every code. The others are special, or near to `a`, or near to a tie, or anything at all.
inline std::vector<Inputs> inputs_for(const Format& format, unsigned step) {
  std::mt19937_64 random(7);
  unsigned sign = 1u << (format.exponent_bits + format.digits), infinity = sign - (1 << format.digits);
  unsigned specials[] = {0, 1, (sign >> 1) - (1 << format.digits), infinity - 1, infinity, sign - 1};
  auto special = [&] { return specials[random() % 6] | (random() & sign); };
  std::vector<Inputs> all;
  for (unsigned i = 0; i < 65536 + 512 * step; i += step) {
    unsigned a = i < 65536 ? i : special();
    auto other = [&]() -> unsigned short {
      unsigned kind = i < 65536 ? random() % 4 : 0;
      return kind == 0 ? special() : kind == 1 ? (a + random() % 5 - 2) ^ (random() & sign) : random();
    };
    long double low = format.decode(a), gap = format.decode(a + 1) - low;
    if (!std::isfinite(gap)) gap = low - format.decode(a - 1);
    double tie = std::isfinite(low) ? low + gap * (random() % 3) / 2 : low;
    if (random() % 16 == 0) tie = ldexp(tie, int(random() % 80) - 40);
    int nudge = random() % 3;
    float f = nudge ? nextafterf(tie, nudge == 1 ? INFINITY : -INFINITY) : float(tie);
    double d = nudge ? nextafter(tie, nudge == 1 ? INFINITY : -INFINITY) : tie;
    unsigned long long n = (random() % 8192 << random() % 52) + random() % 3 - 1;
    all.push_back({(unsigned short)a, other(), other(), f, d, (long long)(random() % 2 ? n : 0 - n)});
  }
  return all;
}

// A result as it leaves the device: a narrow float's code, an integer, or a double's bits.
struct Result {
  enum Kind { NARROW, SIGNED, UNSIGNED, REAL } kind;
  unsigned long long bits;

  long double value(const Format& format) const {
    double real;
    memcpy(&real, &bits, sizeof real);
    if (kind == NARROW) return format.decode(bits);
    return kind == REAL ? real : kind == SIGNED ? (long double)(long long)bits : (long double)bits;
  }
};

__host__ __device__ inline Result result_of(double real) {
  Result result = {Result::REAL, 0};
  memcpy(&result.bits, &real, sizeof real);
  return result;
}
__host__ __device__ inline Result result_of(float real) { return result_of(double(real)); }

template <class Integer, class = typename std::enable_if<std::is_integral<Integer>::value>::type>
__host__ __device__ Result result_of(Integer n) {
  return {std::is_signed<Integer>::value ? Result::SIGNED : Result::UNSIGNED, (unsigned long long)n};
}

struct Expected {
  const char* name;
  long double value;
};

// Checks has `format()`, `evaluate(inputs, results)`, and `expect(inputs)`, which lists what that should
// give.
template <class Checks>
void compare(const char* where, const std::vector<Inputs>& inputs, const std::vector<Result>& results) {
  size_t count = results.size() / inputs.size();
  std::vector<bool> failed(count);
  for (size_t i = 0; i < inputs.size(); i++) {
    std::vector<Expected> expected = Checks::expect(inputs[i]);
    for (size_t j = 0; j < count; j++) {
      long double got = results[i * count + j].value(Checks::format()), wanted = expected[j].value;
      if (failed[j] || (got == wanted && std::signbit(got) == std::signbit(wanted)) ||
          (got != got && wanted != wanted))
        continue;
      const Inputs& in = inputs[i];
      printf("FAIL %s %s: a=%04x b=%04x c=%04x f=%a d=%a n=%lld gave %.20Lg, not %.20Lg\n", where,
             expected[j].name, in.a, in.b, in.c, in.f, in.d, in.n, got, wanted);
      failed[j] = true;
    }
  }
  printf("ok %s: %zu checks ran\n", where, count);
}

#ifdef __CUDACC__
template <class Checks>
__global__ void evaluate_all(const Inputs* inputs, int size, Result* results, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) Checks::evaluate(inputs[i], results + i * count);
}

template <class Checks>
void check(const char* name, unsigned step) {
  std::vector<Inputs> inputs = inputs_for(Checks::format(), step);
  int size = inputs.size(), count = Checks::expect(inputs[0]).size();
  std::vector<Result> results(size * count);
  Inputs* in;
  Result* out;
  cudaMalloc(&in, size * sizeof *in);
  cudaMalloc(&out, results.size() * sizeof *out);
  cudaMemcpy(in, inputs.data(), size * sizeof *in, cudaMemcpyHostToDevice);
  evaluate_all<Checks><<<(size + 127) / 128, 128>>>(in, size, out, count);
  cudaMemcpy(results.data(), out, results.size() * sizeof *out, cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) printf("FAIL %s: %s\n", name, cudaGetErrorName(error));
  compare<Checks>(name, inputs, results);
}
#else
template <class Checks>
void check(const char* name, unsigned step) {
  std::vector<Inputs> inputs = inputs_for(Checks::format(), step);
  size_t count = Checks::expect(inputs[0]).size();
  std::vector<Result> results(inputs.size() * count);
  for (size_t i = 0; i < inputs.size(); i++) Checks::evaluate(inputs[i], &results[i * count]);
  compare<Checks>(name, inputs, results);
}
#endif

#ifdef __CUDACC__
#define WHERE_CHECKED __device__
#else
#define WHERE_CHECKED
#endif
#define EVALUATE(expression, expected) *results++ = result_of(expression);
#define EXPECT(expression, expected) {#expression, (long double)(expected)},

// `LIST(X, ...)` calls X(expression, expected) for each check. In an expression a, b and c have type
// `Narrow`, and in what is expected they are exact.
#define CHECKS(Name, Narrow, FORMAT, LIST, ...)                                              \
  struct Name {                                                                              \
    static const Format& format() { return FORMAT; }                                         \
    static long double nearest(long double x) { return FORMAT.round(x); }                    \
    static WHERE_CHECKED void evaluate(Inputs in, Result* results) {                         \
      Narrow a, b, c;                                                                        \
      memcpy((void*)&a, &in.a, sizeof a), memcpy((void*)&b, &in.b, sizeof b),                \
          memcpy((void*)&c, &in.c, sizeof c);                                                \
      LIST(EVALUATE, __VA_ARGS__)                                                            \
    }                                                                                        \
    static std::vector<Expected> expect(Inputs in) {                                         \
      long double a = FORMAT.decode(in.a), b = FORMAT.decode(in.b), c = FORMAT.decode(in.c); \
      (void)b, (void)c;                                                                      \
      return {LIST(EXPECT, __VA_ARGS__)};                                                    \
    }                                                                                        \
  };
