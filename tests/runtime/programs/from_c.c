/* The runtime API is usable from C. */
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
  void* memory;
  int value = 0, version = 0;
  cudaProfilerStart();
  cudaMalloc(&memory, sizeof value);
  cudaMemset(memory, 1, sizeof value);
  cudaThreadSynchronize();
  cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost);
  cudaRuntimeGetVersion(&version);
  cudaProfilerStop();
  cudaThreadExit();
  printf("%x %d %d %s\n", value, version, CUDA_VERSION, cudaGetErrorName(cudaGetLastError()));
  return 0;
}
