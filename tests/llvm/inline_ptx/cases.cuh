// A program defines Sample::cases as a list of instructions, each with what it should give. The device runs
// the instructions, one sample a thread; the host runs the same list for the expected values, and compares.
#pragma once

#include <cstdio>
#include <vector>

#include "formats.cuh"

constexpr int kBlock = 64, kSamples = 2048, kMostCases = 400;

class Ledger;

struct alignas(16) Sample {
  u32 a, b, c, d;
  u64 la, lb, lc;
  u16 ha, hb, hc;
  u32 n, m;  // Small, for shifts and lengths
  f32 x, y, z;
  f64 dx, dy, dz;
  u32 hx, hy, hz;  // Pairs of f16
  u32 bx, by, bz;  // Pairs of bf16
  u32 index, lane;

  __host__ __device__ void cases(Ledger& ledger) const;
  const Sample& in_lane(int other) const { return this[other - int(lane)]; }
  const Sample& in_thread(int other) const { return this[other - int(index % kBlock)]; }
};

// The expected bits; or, with a tolerance, the expected number.
struct Expected {
  u64 bits = 0;
  bool applies = true;
  double number = 0, tolerance = -1;

  template <class T>
  Expected(T value) : bits(to_bits(value)) {}
};

inline Expected when(bool applies, Expected expected) {
  expected.applies = applies;
  return expected;
}

inline Expected near(double number, double relative, double absolute = 0) {
  Expected expected(number);
  expected.number = number;
  expected.tolerance = std::isfinite(number) ? relative * std::fabs(number) + absolute : 0;
  return expected;
}

struct Verdicts {
  int cases = 0, checked[kMostCases] = {}, wrong[kMostCases] = {};
};

class Ledger {
 public:
  __host__ __device__ Ledger(u64* results, const Sample& sample, Verdicts* verdicts = nullptr)
      : results_(results + sample.index), sample_(sample), verdicts_(verdicts) {}

  __device__ void record(u64 bits) { results_[kSamples * count_++] = bits; }

  // `format` is null for an integer.
  void compare(int line, const char* text, int size, const Format* format, Expected expected) {
    int number = count_++;
    verdicts_->cases = count_;
    u64 found = results_[kSamples * number], wanted = expected.bits & ~u64(0) >> (64 - 8 * size);
    verdicts_->checked[number] += expected.applies;
    if (!expected.applies || agrees(found, wanted, size, format, expected) || verdicts_->wrong[number]++ >= 3)
      return;
    printf("line %d, `%s`, sample %u: %llx, not %llx\n", line, text, sample_.index, found, wanted);
  }

 private:
  static bool agrees(u64 found, u64 wanted, int size, const Format* format, const Expected& expected) {
    if (!format) return found == wanted;
    if (expected.tolerance >= 0) {
      double number = format->decode(found);
      if (std::isnan(expected.number)) return std::isnan(number);
      return std::fabs(number - expected.number) <= expected.tolerance ||
             found == format->encode(expected.number);
    }
    for (int at = 0; at < 8 * size; at += format->bits) {
      bool both_nan = std::isnan(format->decode(found >> at)) && std::isnan(format->decode(wanted >> at));
      if (!both_nan && ((found ^ wanted) >> at << (64 - format->bits))) return false;
    }
    return true;
  }

  u64* results_;
  const Sample& sample_;
  Verdicts* verdicts_;
  int count_ = 0;
};

#define H(value) "h"(u16(value))
#define R(value) "r"(u32(value))
#define L(value) "l"(u64(value))
#define F(value) "f"(value)
#define D(value) "d"(value)

// A result's constraint, its C++ type and its format
#define RESULT_u16 "=&h", u16, nullptr
#define RESULT_u32 "=&r", u32, nullptr
#define RESULT_u64 "=&l", u64, nullptr
#define RESULT_f32 "=&f", f32, &kF32
#define RESULT_f64 "=&d", f64, &kF64
#define RESULT_f16 "=&h", u16, &kF16
#define RESULT_bf16 "=&h", u16, &kBf16
#define RESULT_f16x2 "=&r", u32, &kF16
#define RESULT_bf16x2 "=&r", u32, &kBf16

#ifdef __CUDA_ARCH__
#define ON_DEVICE(...) __VA_ARGS__
#define VALUE(Type, found, expected) ledger.record(to_bits(Type(found)))
#define CASE(constraint, Type, format, text, expected, ...)                   \
  do {                                                                        \
    Type result;                                                              \
    asm volatile("{" text "}" : constraint(result) : __VA_ARGS__ : "memory"); \
    ledger.record(to_bits(result));                                           \
  } while (0)
#else
#define ON_DEVICE(...)
#define VALUE(Type, found, expected) ledger.compare(__LINE__, #found, sizeof(Type), nullptr, expected)
#define CASE(constraint, Type, format, text, expected, ...) \
  ledger.compare(__LINE__, text, sizeof(Type), format, expected)
#endif

#define EXPAND(macro, ...) macro(__VA_ARGS__)
#define FIFTH(a, b, c, d, e, ...) e
#define SOURCES(...) FIFTH(__VA_ARGS__, "%1, %2, %3, %4", "%1, %2, %3", "%1, %2", "%1", )

// Whole statements, with the result in %0
#define ASM(type, text, expected, ...) EXPAND(CASE, RESULT_##type, text, expected, __VA_ARGS__)
// One instruction
#define OP(type, name, expected, ...) ASM(type, name " %0, " SOURCES(__VA_ARGS__) ";", expected, __VA_ARGS__)
// One instruction that sets a predicate
#define TEST(name, expected, ...) \
  ASM(u32, ".reg .pred p;" name " p, " SOURCES(__VA_ARGS__) "; selp.u32 %0, 1, 0, p;", expected, __VA_ARGS__)

// The first samples pair every edge with every other. The rest are random.
class Sampler {
 public:
  Sample operator()(u32 index) {
    Sample s;
    s.index = index_ = index, s.lane = index % 32;
    s.a = whole(32, 0), s.b = whole(32, 1), s.c = whole(32, 2), s.d = next();
    s.la = whole(64, 0), s.lb = whole(64, 1), s.lc = whole(64, 2);
    s.ha = whole(16, 0), s.hb = whole(16, 1), s.hc = whole(16, 2);
    s.n = amount(), s.m = amount();
    s.x = from_bits<f32>(real(kF32, 0)), s.y = from_bits<f32>(real(kF32, 1)),
    s.z = from_bits<f32>(real(kF32, 2));
    s.dx = from_bits<f64>(real(kF64, 0)), s.dy = from_bits<f64>(real(kF64, 1)),
    s.dz = from_bits<f64>(real(kF64, 2));
    s.hx = pair(kF16, 0), s.hy = pair(kF16, 1), s.hz = pair(kF16, 2);
    s.bx = pair(kBf16, 0), s.by = pair(kBf16, 1), s.bz = pair(kBf16, 2);
    return s;
  }

 private:
  u64 pick(const std::vector<u64>& edges, int position, u64 otherwise) {
    size_t count = edges.size();
    if (index_ >= count * count) return next() % 16 ? otherwise : edges[next() % count];
    return edges[(position == 0 ? index_ : position == 1 ? index_ / count : next()) % count];
  }

  u64 whole(int bits, int position) {
    u64 top = u64(1) << (bits - 1), root = u64(1) << bits / 2, number = next();
    if (next() % 2) number = s64(number) >> next() % 64;
    return pick({0, 1, 2, ~u64(0), ~u64(1), top, top - 1, top + 1, root, root - 1, 127, 128, 255, 1 << 23},
                position, number);
  }

  u32 amount() {
    u32 power = 1 << next() % 18;
    return next() % 8 ? next() % 68 : power - next() % 2;
  }

  u64 real(const Format& format, int position) {
    u64 sign = u64(1) << (format.bits - 1), normal = u64(1) << format.fraction, infinity = sign - normal;
    std::vector<u64> edges = {0, 1, normal - 1, normal, infinity - 1, infinity, sign - 1};
    for (double number : {0.5, 1.0, 1.5, 2.5, 65520.0, 0x1p31, 0x1p32, 0x1p63})
      edges.push_back(format.encode(number));
    for (size_t i = 0, count = edges.size(); i < count; i++) edges.push_back(edges[i] | sign);
    // Few digits make ties and exact results likely; nearby exponents make sums interesting.
    u64 bits = next() & (2 * sign - 1);
    if (next() % 2) bits &= ~u64(0) << next() % format.fraction;
    int spread = next() % 2 ? 4 : std::min(format.bias(), 30);
    u64 exponent = format.bias() - spread + next() % (2 * spread + 1);
    if (next() % 4) bits = (bits & ~infinity) | exponent << format.fraction;
    return pick(edges, position, bits);
  }

  u32 pair(const Format& format, int position) {
    u32 low = real(format, position);
    return low | real(format, 2) << 16;
  }

  // SplitMix64, since <random> takes longer to compile than the rest of a program.
  u64 next() {
    u64 bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  u64 state_ = 1;
  size_t index_ = 0;
};

__global__ void run_cases(const Sample* samples, u64* results) {
  const Sample& sample = samples[blockIdx.x * kBlock + threadIdx.x];
  Ledger ledger(results, sample);
  sample.cases(ledger);
}

int main() {
  std::vector<Sample> samples;
  Sampler sampler;
  for (int i = 0; i < kSamples; i++) samples.push_back(sampler(i));
  std::vector<u64> results(kSamples * kMostCases);
  Sample* device_samples;
  u64* device_results;
  cudaMalloc(&device_samples, kSamples * sizeof(Sample));
  cudaMalloc(&device_results, results.size() * sizeof(u64));
  cudaMemcpy(device_samples, samples.data(), kSamples * sizeof(Sample), cudaMemcpyHostToDevice);
  run_cases<<<kSamples / kBlock, kBlock>>>(device_samples, device_results);
  cudaMemcpy(results.data(), device_results, results.size() * sizeof(u64), cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) return printf("%s\n", cudaGetErrorName(error)), 1;

  Verdicts verdicts;
  for (const Sample& sample : samples) {
    Ledger ledger(results.data(), sample, &verdicts);
    sample.cases(ledger);
  }
  int wrong = 0;
  for (int i = 0; i < verdicts.cases; i++) {
    if (verdicts.checked[i] < kBlock) printf("case %d applies to only %d samples\n", i, verdicts.checked[i]);
    wrong += verdicts.wrong[i] > 0;
  }
  printf("%d cases, %d wrong\n", verdicts.cases, wrong);
}
