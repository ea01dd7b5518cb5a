// Evaluates a function on the device over many arguments, for comparison with a reference on the host.
//
// A program prints one line for each check, starting with "ok" or "FAIL".
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#ifndef SAMPLES
#define SAMPLES 8192
#endif

static std::mt19937_64 random_bits(2024);

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  printf("FAIL %s\n", cudaGetErrorName(status));
  exit(1);
}

template <class Value>
struct Operands {
  Value x, y, z;
};

template <class Value, class Result, class Function>
__global__ void apply(const Operands<Value>* operands, Result* results, int count, Function function) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) results[i] = function(operands[i].x, operands[i].y, operands[i].z);
}

template <class Result, class Value, class Function>
std::vector<Result> on_device(const std::vector<Operands<Value>>& operands, Function function) {
  int count = operands.size();
  Operands<Value>* inputs;
  Result* outputs;
  require(cudaMalloc(&inputs, count * sizeof *inputs));
  require(cudaMalloc(&outputs, count * sizeof *outputs));
  require(cudaMemcpy(inputs, operands.data(), count * sizeof *inputs, cudaMemcpyHostToDevice));
  apply<<<(count + 127) / 128, 128>>>(inputs, outputs, count, function);
  require(cudaGetLastError());
  std::vector<Result> results(count);
  require(cudaMemcpy(results.data(), outputs, count * sizeof *outputs, cudaMemcpyDeviceToHost));
  require(cudaFree(inputs));
  require(cudaFree(outputs));
  return results;
}

#define DEVICE_FUNCTION(Value, ...) [] __device__(Value x, Value y, Value z) { return __VA_ARGS__; }

template <class Value>
Value any_bits() {
  uint64_t bits = random_bits();
  Value value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class Value>
uint64_t bits_of(Value value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

inline long double uniform(long double low, long double high) {
  return low + (high - low) * 0x1p-64L * random_bits();
}

template <class Real>
std::vector<Real> special_reals() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> values = {Limits::quiet_NaN()};
  for (Real value :
       {Real(0), Limits::denorm_min(), Limits::min(), Limits::epsilon(), Real(0.5), 1 - Limits::epsilon() / 2,
        Real(1), 1 + Limits::epsilon(), Real(1.5), Real(2), Real(3), Real(0x1p31), Real(0x1p63),
        1 / Limits::epsilon() + 1, Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

// Every pair of special values, then random triples.
template <class Value, class Draw>
std::vector<Operands<Value>> operands_from(const std::vector<Value>& specials, Draw draw) {
  std::vector<Operands<Value>> operands;
  for (Value x : specials) {
    for (Value y : specials) operands.push_back({x, y, specials[random_bits() % specials.size()]});
  }
  for (int i = 0; i < SAMPLES; i++) operands.push_back({draw(i), draw(i), draw(i)});
  return operands;
}

// Half are uniform in the range, a quarter are scaled towards zero, and a quarter are any bits at all.
template <class Real>
std::vector<Operands<Real>> real_operands(double low, double high) {
  return operands_from(special_reals<Real>(), [=](int i) -> Real {
    if (i % 4 == 0) return any_bits<Real>();
    Real value = uniform(low, high);
    return i % 4 == 1 ? std::ldexp(value, -int(random_bits() % 24)) : value;
  });
}

template <class Integer>
std::vector<Operands<Integer>> integer_operands() {
  using Limits = std::numeric_limits<Integer>;
  std::vector<Integer> specials = {0, 1, 31, 32, 33, Integer(-1), Limits::min(), Limits::max()};
  for (unsigned word : {0x80808080u, 0x7f7f7f7fu, 0x80007fffu, 0x7fff8000u, 0x80000000u, 0x00ff0180u})
    specials.push_back(word);
  return operands_from(specials, [](int i) -> Integer {
    return any_bits<Integer>() >> (i % 2 ? 0 : random_bits() % (8 * sizeof(Integer)));
  });
}

// Results must match bit for bit, except that any NaN matches any other.
template <class Value, class Function, class Reference>
void check_exact(const char* name, const std::vector<Operands<Value>>& operands, Function function,
                 Reference reference) {
  using Result = decltype(reference(Value(), Value(), Value()));
  std::vector<Result> results = on_device<Result>(operands, function);
  for (size_t i = 0; i < operands.size(); i++) {
    auto [x, y, z] = operands[i];
    Result expected = reference(x, y, z), got = results[i];
    if (bits_of(got) == bits_of(expected) || (got != got && expected != expected)) continue;
    printf("FAIL %s: bits %lx %lx %lx gave %lx, not %lx\n", name, bits_of(x), bits_of(y), bits_of(z),
           bits_of(got), bits_of(expected));
    return;
  }
  printf("ok %s\n", name);
}
