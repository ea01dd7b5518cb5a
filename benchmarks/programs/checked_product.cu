// One tiled product of M x K by K x N. Prints the kernel's seconds, and the process's peak memory in bytes.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "check.cuh"
#include "peak_memory.h"

constexpr int tile = 16;

__global__ void product(const float* a, const float* b, float* c, int n, int k) {
  __shared__ float rows[tile][tile], columns[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.x * tile + y, column = blockIdx.y * tile + x;
  float sum = 0;
  for (int start = 0; start < k; start += tile) {
    rows[y][x] = a[row * k + start + x];
    columns[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int step = 0; step < tile; step++) sum += rows[y][step] * columns[step][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

float* zeros(size_t count) {
  float* data;
  check(cudaMalloc(&data, count * sizeof(float)));
  check(cudaMemset(data, 0, count * sizeof(float)));
  return data;
}

int main(int, char** arguments) {
  const size_t m = atoi(arguments[1]), n = atoi(arguments[2]), k = atoi(arguments[3]);
  float *a = zeros(m * k), *b = zeros(k * n), *c = zeros(m * n);
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  product<<<dim3(m / tile, n / tile), dim3(tile, tile)>>>(a, b, c, n, k);
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  printf("%f %f\n", elapsed.count(), peak_memory());
  for (float* each : {a, b, c}) check(cudaFree(each));
}
