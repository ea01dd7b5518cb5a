// Prints the peak resident memory beyond the program's own allocation, in MiB. Linux only.

#include "check.cuh"
#include "peak_memory.h"

constexpr int BLOCK = 1024;
constexpr size_t ALLOCATED_MIB = 256;

// The largest block, with a barrier, so that an engine needs all the state that it ever keeps for one.
__global__ void fill(int* out) {
  __shared__ int ids[BLOCK];
  ids[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[blockIdx.x * BLOCK + threadIdx.x] = ids[BLOCK - 1 - threadIdx.x];
}

int main() {
  size_t bytes = ALLOCATED_MIB << 20;
  int* data;
  check(cudaMalloc(&data, bytes));
  fill<<<bytes / sizeof(int) / BLOCK, BLOCK>>>(data);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  std::printf("%f\n", peak_memory() / (1 << 20) - ALLOCATED_MIB);
}
