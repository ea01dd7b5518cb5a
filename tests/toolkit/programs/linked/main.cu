#include <cstdio>

#include "shared.cuh"

// library.cu has private things of the same names.
static __device__ int helper(int value) { return value + one(); }
static __device__ int hidden;
namespace {
__global__ void hide() { hidden = 10; }
}  // namespace

__global__ void use(int* out) {
  void* place[2];
  out[0] = sum_of_block(twice(table[threadIdx.x]));
  out[1] = helper(chosen(5));
  out[2] = make_square(place)->corners();
}

int main() {
  int *out, count, own;
  const int replacement = 100;
  cudaMallocManaged(&out, 4 * sizeof *out);
  cudaMemcpyToSymbol(table, &replacement, sizeof replacement);
  use<<<1, 4, 4 * sizeof(int)>>>(out);
  store<<<1, 1>>>(out + 3, 6);
  increment<<<1, 1>>>(out + 3);
  hide<<<1, 1>>>();
  const int other = other_private();
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
  cudaMemcpyFromSymbol(&own, hidden, sizeof own);
  printf("%d %d %d %d %d %d %d %s\n", out[0], out[1], out[2], out[3], count, own, other,
         cudaGetErrorName(cudaGetLastError()));
}
