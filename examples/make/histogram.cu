#include "histogram.h"

// Each block counts in shared memory, so that few atomics reach global memory.
static __global__ void histogram(const unsigned char* bytes, size_t size, unsigned* bins) {
  __shared__ unsigned own[bin_count];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    atomicAdd(&own[bytes[i]], 1);
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

void count_bytes(const unsigned char* bytes, size_t size, unsigned* bins) {
  histogram<<<32, bin_count>>>(bytes, size, bins);
}
