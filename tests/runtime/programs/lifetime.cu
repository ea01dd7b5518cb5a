// The runtime before main, after it, and at an exit with work pending; and what it costs a process.
#include "cases.h"

__global__ void add(int* total, int value) { *total += value; }
__global__ void spin(volatile int* flag) {
  while (!*flag) {
  }
}
__global__ void add_after_barrier(int* values) {
  __syncthreads();
  values[blockIdx.x * blockDim.x + threadIdx.x]++;
}

struct Global {
  Global() {
    if (!getenv("USE_GLOBAL")) return;
    total = zeros<int>(1);
    add<<<1, 1>>>(total, 1);
    OK(cudaGetLastError());
  }
  ~Global() {
    if (!total) return;
    add<<<1, 1, 0, cudaStreamPerThread>>>(total, 100);
    printf("%d\n", value_at(total));
    OK(cudaFree(total));
  }
  int* total = nullptr;
} global;

CASE(use_global) { add<<<1, 1>>>(global.total, 10); }

CASE(exit_does_not_wait_for_pending_work) {
  int* flag = zeros<int>(1);
  for (int i = 0; i < 10; i++) spin<<<8, 32>>>(flag);
  EQUAL(cudaStreamQuery(nullptr), cudaErrorNotReady);
}

CASE(memory_is_the_allocations_and_little_more) {
  setenv("HEDDLE_THREADS", "2", 1);
  constexpr int blocks = 600, arrays = 30;  // each a little over a huge page
  for (int i = 0; i < arrays; i++) add_after_barrier<<<blocks, 1024>>>(zeros<int>(blocks * 1024));
  OK(cudaDeviceSynchronize());
  FILE* status = fopen("/proc/self/status", "r");
  long peak_kib = 0;
  for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, "VmHWM: %ld", &peak_kib);
  EXPECT(peak_kib > arrays * blocks * 4 && peak_kib < arrays * blocks * 4 + 32 * 1024);
}

CASE(describe) {
  cudaDeviceProp device;
  int count = -1;
  const cudaError_t first = cudaGetDeviceCount(&count), second = cudaGetDeviceProperties(&device, 0);
  EQUAL(second, first);
  if (first) {
    printf("%s, %d devices\n", cudaGetErrorName(first), count);
  } else {
    printf("%.6s %d.%d, %d multiprocessors\n", device.name, device.major, device.minor,
           device.multiProcessorCount);
  }
}
