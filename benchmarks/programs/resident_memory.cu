// Prints the peak resident memory beyond the program's own allocation, in MiB. Linux only.
#include <fstream>
#include <string>

#include "check.cuh"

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

  // getrusage would also count the parent's pages from before exec.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kib; word == "VmHWM:" && status >> kib) {
      std::printf("%f\n", kib / 1024 - ALLOCATED_MIB);
      return 0;
    }
  }
  std::fprintf(stderr, "/proc/self/status has no VmHWM\n");
  return 1;
}
