// Threads that cooperate: a sum by warp shuffles, then shared memory, then one atomic for each block.
#include "check.h"

constexpr int kWarp = 32, kThreads = 256, kBlocks = 64;

// The result is in lane 0.
__device__ unsigned warp_sum(unsigned value) {
  for (int offset = kWarp / 2; offset > 0; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
  return value;
}

__global__ void sum(const unsigned* values, int n, unsigned long long* total) {
  __shared__ unsigned warp_totals[kThreads / kWarp];
  unsigned mine = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) mine += values[i];

  mine = warp_sum(mine);
  if (threadIdx.x % kWarp == 0) warp_totals[threadIdx.x / kWarp] = mine;
  __syncthreads();

  if (threadIdx.x < kWarp) {
    mine = warp_sum(threadIdx.x < kThreads / kWarp ? warp_totals[threadIdx.x] : 0);
    if (threadIdx.x == 0) atomicAdd(total, mine);
  }
}

int main() {
  constexpr int n = 1 << 22;
  unsigned* values;
  unsigned long long *total, expected = 0;
  CHECK(cudaMallocManaged(&values, n * sizeof *values));
  CHECK(cudaMallocManaged(&total, sizeof *total));
  for (int i = 0; i < n; ++i) expected += values[i] = i % 1000;
  *total = 0;

  sum<<<kBlocks, kThreads>>>(values, n, total);
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());

  printf("sum %llu, expected %llu\n", *total, expected);
  const bool right = *total == expected;
  CHECK(cudaFree(values));
  CHECK(cudaFree(total));
  return !right;
}
