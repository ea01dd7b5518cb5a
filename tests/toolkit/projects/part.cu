#include <cstdio>

#include "step.h"

static __device__ int architecture;

static __global__ void advance(int* counter) {
#ifdef __CUDA_ARCH__
  architecture = __CUDA_ARCH__;
#endif
  *counter += STEP;
}

// The stream and the counter come from the program's copy of the runtime.
extern "C" int NAME(cudaStream_t stream, int* counter) {
  static_assert(sizeof GREETING == 5, "the definition arrives whole");
  int seen = 0;
  advance<<<1, 1, 0, stream>>>(counter);
  cudaStreamSynchronize(stream);
  cudaMemcpyFromSymbol(&seen, architecture, sizeof seen);
  return seen;
}
