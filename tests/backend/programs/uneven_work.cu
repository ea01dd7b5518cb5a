// Shapes of code that the vector engine treats in a way of their own.
#include "expect.cuh"

constexpr int N = 256;

// Most lanes leave at once, and the few that stay finish one by one.
__host__ __device__ int least_factor(int n) {
  for (int d = 2; d * d <= n; ++d)
    if (n % d == 0) return d;
  return -n;
}
__global__ void factor(int* out) { out[threadIdx.x] = least_factor(1000000 + threadIdx.x); }

// A warp is eight rows of this block, and its lanes talk through volatile memory.
__global__ void sum_each_warp(int* out) {
  __shared__ volatile int sums[N + 16];
  int t = threadIdx.y * blockDim.x + threadIdx.x;
  sums[t] = t;
  for (int step = 16; step; step /= 2)
    if (t % 32 < step) sums[t] += sums[t + step];
  __syncthreads();
  out[t] = sums[t & ~31];
}

__device__ int mostly_zero[1 << 20] = {1, 2, 3};
__global__ void read_table(int* out) { out[threadIdx.x] = mostly_zero[threadIdx.x]; }

__global__ void convert_wide(int* out) {
  __int128 wide = __int128(out[threadIdx.x] * 0x1p70) + (__int128(1) << 70);
  out[threadIdx.x] = int(double(wide) * 0x1p-70);
}

int main() {
  std::vector<int> wanted(N);
  int* out = managed<int>(N);
  factor<<<1, N>>>(out);
  for (int t = 0; t < N; ++t) wanted[t] = least_factor(1000000 + t);
  expect_equal("stragglers", out, wanted);

  sum_each_warp<<<1, dim3(4, N / 4)>>>(out);
  for (int t = 0; t < N; ++t) wanted[t] = 32 * (t & ~31) + 496;
  expect_equal("volatile warps", out, wanted);

  read_table<<<1, 5>>>(out);
  expect_equal("large initialiser", out, std::vector<int>{1, 2, 3, 0, 0});
  convert_wide<<<1, 5>>>(out);
  expect_equal("128-bit conversions", out, std::vector<int>{2, 3, 4, 1, 1});
  return finish();
}
