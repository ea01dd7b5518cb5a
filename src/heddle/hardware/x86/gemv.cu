// Prints the cycles that one core takes for each column of a 32-row GEMV whose matrix is in L1.
#include <algorithm>
#include <chrono>
#include <cstdio>

constexpr int rows = 32, few_columns = 64, many_columns = 192, products = 4000;

// Every block does the same product.
__global__ void gemv(const float* matrix, const float* x, float* y, int columns) {
  float sum = 0;
  for (int k = 0; k < columns; k++) sum += matrix[k * rows + threadIdx.x] * x[k];
  y[blockIdx.x * rows + threadIdx.x] = sum;
}

template <class Work>
void keep_best(double& seconds, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  seconds =
      std::min(seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

// Counters of cycles are often hidden, but an addition takes one on every x86.
void spend_cycles(long count) {
#ifndef __CUDA_ARCH__
  long chain = 1;
  for (long spent = 0; spent < count; spent += 100)
    asm volatile(".rept 100\n add %0, %0\n .endr" : "+r"(chain) : : "cc");
#endif
}

int main() {
  constexpr long clock_cycles = 1000000;
  float *matrix, *x, *y;
  cudaMalloc(&matrix, sizeof(float) * rows * many_columns);
  cudaMalloc(&x, sizeof(float) * many_columns);
  cudaMalloc(&y, sizeof(float) * rows * products);
  cudaMemset(matrix, 0, sizeof(float) * rows * many_columns);
  cudaMemset(x, 0, sizeof(float) * many_columns);
  const auto multiply = [&](int columns) {
    gemv<<<products, rows>>>(matrix, x, y, columns);
    cudaDeviceSynchronize();
  };
  double few = 1e9, many = 1e9, clock = 1e9;
  for (int round = 0; round < 100; round++) {
    keep_best(few, [&] { multiply(few_columns); });
    keep_best(many, [&] { multiply(many_columns); });
    keep_best(clock, [&] { spend_cycles(clock_cycles); });
  }
  std::printf("%f\n", (many - few) / clock * clock_cycles / products / (many_columns - few_columns));
  return cudaGetLastError();
}
