// The module that driver_modules.cu loads.
#include <stdio.h>

__device__ int total = 100;
__managed__ int last_step = -1;

struct Wide {
  double a;
  char b;
};

extern "C" __global__ void mix(char c, Wide wide, short s, int* to) {
  to[threadIdx.x] = c + int(wide.a) + wide.b + s + threadIdx.x;
}

extern "C" __global__ void __launch_bounds__(128) add(int step) {
  extern __shared__ int steps[];
  steps[threadIdx.x] = step;
  __syncthreads();
  last_step = step;
  atomicAdd(&total, steps[blockDim.x - 1 - threadIdx.x]);
}

extern "C" __global__ void greet(float x) { printf("hello %g\n", x); }
