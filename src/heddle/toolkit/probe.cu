// What `heddle doctor` builds and runs. Prints the device's name, or what went wrong.
#include <cstdio>

__device__ int total;

__global__ void count() { atomicAdd(&total, 1); }

int main() {
  constexpr int blocks = 3, threads = 50;
  count<<<blocks, threads>>>();
  int counted = 0;
  cudaDeviceProp device;
  cudaError_t error = cudaGetLastError();
  if (!error) error = cudaMemcpyFromSymbol(&counted, total, sizeof counted);
  if (!error) error = cudaGetDeviceProperties(&device, 0);
  const bool right = counted == blocks * threads;
  puts(error ? cudaGetErrorString(error) : right ? device.name : "the kernel gave a wrong result");
  return error || !right;
}
