// What kernels get from the runtime while they run: output, a heap and a stack.
#include "cases.h"

__global__ void greet() { printf("device\n"); }
__global__ void chatter() { printf("%d %099d\n", blockIdx.x * blockDim.x + threadIdx.x, 0); }
__global__ void odd_formats() {
  printf("[%*d] [%-*.*f] [%hhd] [%zu] [%s] [%q]\n", 4, 7, 6, 2, 0.5, 300, size_t(1) << 40, (char*)nullptr);
}

__global__ void take(void** blocks, size_t bytes) { blocks[threadIdx.x] = malloc(bytes); }
__global__ void give_back(void** blocks) { free(blocks[threadIdx.x]); }

__device__ __noinline__ int descend(volatile int* above, int depth) {
  volatile int frame[64];
  frame[depth % 64] = 1;
  return depth ? descend(frame + depth % 64, depth - 1) + *above : *above;
}
__global__ void recurse(int* result, int depth) {
  int one = 1;
  __syncthreads();
  result[threadIdx.x] = descend(&one, depth);
}

CASE(output_order) {
  greet<<<1, 1>>>();
  printf("before\n");
  OK(cudaDeviceSynchronize());
  printf("after\n");
}

CASE(much_output) {
  chatter<<<200, 100>>>();
  OK(cudaDeviceSynchronize());
}

CASE(formats) {
  odd_formats<<<1, 1>>>();
  OK(cudaDeviceSynchronize());
}

CASE(the_heap_is_bounded_and_reused) {
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 20));
  void** blocks = zeros<void*>(8);
  for (int round = 0; round < 2; round++) {
    take<<<1, 8>>>(blocks, 200'000);
    int granted = 0;
    for (void* block : download(blocks, 8)) granted += block != nullptr;
    EQUAL(granted, 5);
    give_back<<<1, 8>>>(blocks);
  }
  OK(cudaDeviceSynchronize());
}

CASE(double_free) {
  void** blocks = zeros<void*>(1);
  take<<<1, 1>>>(blocks, 100);
  give_back<<<1, 1>>>(blocks);
  give_back<<<1, 1>>>(blocks);
  FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

CASE(the_stack_grows_with_its_limit) {
  int* result = zeros<int>(40);
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 400'000));
  recurse<<<1, 40>>>(result, 1000);
  for (int depth : download(result, 40)) EQUAL(depth, 1001);
}

CASE(stack_overflow) {
  recurse<<<1, 40>>>(zeros<int>(40), 100'000'000);
  FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}
