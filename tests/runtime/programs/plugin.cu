// A shared library with a copy of the runtime of its own.
__global__ void reverse(int* values) {
  const int value = values[threadIdx.x];
  __syncthreads();
  values[blockDim.x - 1 - threadIdx.x] = value;
}

extern "C" int reverse_in(cudaStream_t stream, int* values, int count) {
  reverse<<<1, count, 0, stream>>>(values);
  return cudaPeekAtLastError();
}

extern "C" int allocate(void** memory) { return cudaMalloc(memory, 4); }
extern "C" int release(void* memory) { return cudaFree(memory); }
