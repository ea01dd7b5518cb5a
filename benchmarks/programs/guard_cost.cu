// Prints the host's microseconds for a launch of a tiny GEMM, whose grid is `plain` or `reordered`.
#include <mma.h>

#include <chrono>
#include <cstdio>
#include <cstring>

using namespace nvcuda::wmma;

template <bool is_reordered>
__global__ void gemm(const half* a, const half* b, float* c, int n, int k, float beta) {
  const int row = 16 * (is_reordered ? gridDim.y - 1 - blockIdx.y : blockIdx.y), column = 16 * blockIdx.x;
  fragment<accumulator, 16, 16, 16, float> sums;
  load_matrix_sync(sums, c + row * n + column, n, mem_row_major);
  for (float& sum : sums.x) sum *= beta;
  for (int at = 0; at < k; at += 16) {
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    load_matrix_sync(left, a + row * k + at, k);
    load_matrix_sync(right, b + at * n + column, n);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * n + column, sums, n, mem_row_major);
}

int main(int argc, char** argv) {
  constexpr int size = 16, launches = 200, rounds = 200;
  half* factor;
  float* c;
  cudaMalloc(&factor, size * size * sizeof(half));
  cudaMalloc(&c, size * size * sizeof(float));
  const bool is_reordered = argc > 1 && !strcmp(argv[1], "reordered");
  double best = 1e9;
  for (int round = 0; round < rounds; round++) {
    const auto start = std::chrono::steady_clock::now();
    for (int launch = 0; launch < launches; launch++) {
      if (is_reordered) {
        gemm<true><<<1, 32>>>(factor, factor, c, size, size, 0);
      } else {
        gemm<false><<<1, 32>>>(factor, factor, c, size, size, 0);
      }
    }
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (took.count() < best) best = took.count();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  }
  printf("%f\n", best / launches);
}
