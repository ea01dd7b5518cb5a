#include <cuda_runtime.h>

#include <cstdio>

extern "C" int part(cudaStream_t, int*);

int main() {
  int* counter;
  cudaMallocManaged(&counter, sizeof *counter);
  *counter = 0;
  const int architecture = part(nullptr, counter);
  std::printf("%d %d\n", architecture, *counter);
}
