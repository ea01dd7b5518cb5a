#include <cuda_runtime.h>
#include <stdio.h>

typedef int Part(cudaStream_t, int*);
Part listed, native, every, resolved;

int main(void) {
  Part* parts[] = {listed, native, every, resolved};
  cudaStream_t stream;
  int* counter;
  cudaStreamCreate(&stream);
  cudaMallocManaged((void**)&counter, sizeof *counter, cudaMemAttachGlobal);
  *counter = 0;
  for (int i = 0; i < 4; i++) printf("%d ", parts[i](stream, counter));
  printf("%d\n", *counter);
  return cudaGetLastError();
}
