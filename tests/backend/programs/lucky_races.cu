// What CUDA does not promise, but cards do, and so real programs rely on.
#include "expect.cuh"

__device__ int warp_sum(int value) {
  for (int step = 16; step; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

// Neither sum ends with the barrier that would keep the next call from overwriting it.
__device__ int sum_in_first_warp(int value, bool may_stop_early = false) {
  __shared__ int partial[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  if (may_stop_early && blockDim.x <= 32) return partial[0];
  if (threadIdx.x < 32) partial[0] = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
  __syncthreads();
  return partial[0];
}

__device__ int sum_in_every_warp(int value) {
  __shared__ int partial[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : 0);
}

__global__ void sums_in_a_row(const int* ones, int* out) {
  const int first = sum_in_first_warp(ones[threadIdx.x]);
  const int second = sum_in_first_warp(first * ones[threadIdx.x + first]);
  const int third = sum_in_every_warp(ones[threadIdx.x + second % 3]);
  out[threadIdx.x] = second + sum_in_every_warp(third * ones[threadIdx.x + third]);
}

__global__ void sums_with_two_ways_out(const int* ones, int* out) {
  const int first = sum_in_first_warp(ones[threadIdx.x], true);
  out[threadIdx.x] = sum_in_first_warp(first * ones[threadIdx.x + first], true);
}

// Each half of a warp has rows of its own, and of other lengths, yet names the whole warp.
__global__ void sums_in_half_warps(int rows, int* out) {
  for (int row = threadIdx.y; row < rows; row += blockDim.y) {
    int sum = 0;
    for (int round = 0; round <= row; round++) sum += __shfl_sync(~0u, int(threadIdx.x), round, 16);
    if (threadIdx.x == 0) out[row] = sum;
  }
}

int main() {
  int* out = managed<int>(128);
  sums_in_a_row<<<1, 128>>>(managed(std::vector<int>(256, 1)), out);
  expect_equal("sums in a row", out, std::vector<int>(128, 2 * 128 * 128));
  sums_with_two_ways_out<<<1, 128>>>(managed(std::vector<int>(256, 1)), out);
  expect_equal("sums with two ways out", out, std::vector<int>(128, 128 * 128));
  sums_in_half_warps<<<1, dim3(16, 2)>>>(6, out);
  expect_equal("sums in half warps", out, {0, 1, 3, 6, 10, 15});
  return finish();
}
