// The programs here print one line for each check that fails, and then how many checks there were.
#pragma once

#include <cstdio>
#include <cstring>
#include <vector>

inline int checks = 0;

template <class T>
void expect_equal(const char* what, const T* got, const T* wanted, size_t count) {
  ++checks;
  if (cudaError_t error = cudaDeviceSynchronize()) std::printf("%s: %s\n", what, cudaGetErrorName(error));
  for (size_t i = 0; i < count; ++i) {
    if (std::memcmp(got + i, wanted + i, sizeof(T)) == 0) continue;
    std::printf("%s: element %zu differs\n", what, i);
    return;
  }
}

template <class T>
void expect_equal(const char* what, const T* got, const std::vector<T>& wanted) {
  expect_equal(what, got, wanted.data(), wanted.size());
}

template <class T>
T* managed(const std::vector<T>& values) {
  T* copy;
  cudaMallocManaged(&copy, values.size() * sizeof(T));
  std::memcpy(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

template <class T>
T* managed(size_t count) {
  return managed(std::vector<T>(count));
}

inline int finish() { return std::printf("%d checks\n", checks) < 0; }
