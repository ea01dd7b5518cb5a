#include <new>

#include "shared.cuh"

__device__ int calls;
__constant__ int table[4] = {1, 2, 3, 4};

struct Square : Shape {
  __device__ int corners() const override { return 4; }
};

static __device__ int helper(int value) { return -value; }
__device__ int (*chosen)(int) = helper;

__device__ int twice(int value) {
  atomicAdd(&calls, one());
  return 2 * value;
}

extern "C" __device__ int sum_of_block(int value) {
  extern __shared__ int parts[];
  parts[threadIdx.x] = value;
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < blockDim.x; i++) sum += parts[i];
  return sum;
}

__device__ Shape* make_square(void* place) { return new (place) Square; }
__global__ void store(int* out, int value) { *out = value; }

static __device__ int hidden;
namespace {
__global__ void hide() { hidden = 20; }
}  // namespace

int other_private() {
  int value, *address;
  hide<<<1, 1>>>();
  cudaGetSymbolAddress((void**)&address, hidden);
  increment<<<1, 1>>>(address);
  cudaMemcpyFromSymbol(&value, hidden, sizeof value);
  return value;
}
