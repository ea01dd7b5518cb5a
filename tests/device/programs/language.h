// Runs a function of the thread's number on the device and on the host, and compares. Threads of a warp
// diverge.
#pragma once

#include <cmath>
#include <cstdio>
#include <vector>

const int THREADS = 80;

template <double (*Function)(int)>
__global__ void each_thread(double* results, int zero) {
  results[threadIdx.x] = Function(threadIdx.x + zero);
}

inline std::vector<void (*)()>& cases() {
  static std::vector<void (*)()> all;
  return all;
}

inline void compare(const char* name, void (*kernel)(double*, int), double (*expected)(int)) {
  double results[THREADS], *out;
  cudaMalloc(&out, sizeof results);
  kernel<<<1, THREADS>>>(out, 0);
  cudaError_t error = cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  cudaFree(out);
  if (error) return void(printf("FAIL %s: %s\n", name, cudaGetErrorName(error)));
  for (int t = 0; t < THREADS; t++) {
    double wanted = expected(t), room = wanted == std::rint(wanted) ? 0 : 1e-5 * std::fabs(wanted);
    if (!(std::fabs(results[t] - wanted) <= room))
      return void(printf("FAIL %s: thread %d gave %.17g, not %.17g\n", name, t, results[t], wanted));
  }
  printf("ok %s\n", name);
}

#define BOTH __host__ __device__
#define REGISTER(name, expected) \
  static bool name##_known = (cases().push_back([] { compare(#name, each_thread<name>, expected); }), true);

// A whole number must match exactly.
#define CASE(name)                                 \
  BOTH double name(int);                           \
  double name##_on_host(int t) { return name(t); } \
  REGISTER(name, name##_on_host)                   \
  BOTH double name(int t)
#define DEVICE_CASE(name, ...)                         \
  __device__ double name(int);                         \
  double name##_on_host(int t) { return __VA_ARGS__; } \
  REGISTER(name, name##_on_host)                       \
  __device__ double name(int t)

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);
  for (auto run : cases()) run();
}
