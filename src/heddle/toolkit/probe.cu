// What `heddle doctor` builds and runs. Prints the device's name, or what went wrong. With any argument, it
// launches nothing, so the device need not be one that it was built for.
#include <cstdio>

__device__ int total;

__global__ void count() { atomicAdd(&total, 1); }

// Null if nothing.
const char* fault_of_kernel() {
  constexpr int blocks = 3, threads = 50;
  count<<<blocks, threads>>>();
  int counted = 0;
  cudaError_t error = cudaGetLastError();
  if (!error) error = cudaMemcpyFromSymbol(&counted, total, sizeof counted);
  if (error) return cudaGetErrorString(error);
  return counted == blocks * threads ? nullptr : "the kernel gave a wrong result";
}

int main(int words, char**) {
  cudaDeviceProp device;
  const cudaError_t error = cudaGetDeviceProperties(&device, 0);
  const char* fault = error ? cudaGetErrorString(error) : words > 1 ? nullptr : fault_of_kernel();
  puts(fault ? fault : device.name);
  return fault != nullptr;
}
