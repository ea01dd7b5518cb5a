// Launch checks, and what devices and kernels say about themselves.
#include "cases.h"

__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void __launch_bounds__(128) bounded(int* total) { atomicAdd(total, 1); }

__global__ void reverse(int* values) {
  __shared__ int held[1024];
  held[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];
}

#define LAUNCH(...) ((__VA_ARGS__), cudaGetLastError())

// CUDA 12 gives the first, and CUDA 13 the second.
static bool is_refused(cudaError_t error) {
  return error == cudaErrorInvalidConfiguration || error == cudaErrorInvalidValue;
}

CASE(shapes_are_checked) {
  int* total = zeros<int>(1);
  for (dim3 block : {dim3(0), dim3(1025), dim3(1, 1, 65), dim3(32, 32, 2), dim3(65536, 65536)})
    EXPECT(is_refused(LAUNCH(count<<<1, block>>>(total))));
  for (dim3 grid : {dim3(1, 0), dim3(1u << 31), dim3(1, 65536), dim3(1, 1, 65536)})
    EXPECT(is_refused(LAUNCH(count<<<grid, 1>>>(total))));
  OK(LAUNCH(count<<<1, dim3(4, 4, 64)>>>(total)));
  EQUAL(value_at(total), 1024);
}

CASE(launch_bounds_are_checked) {
  int* total = zeros<int>(1);
  EQUAL(LAUNCH(bounded<<<1, 129>>>(total)), cudaErrorInvalidValue);
  OK(LAUNCH(bounded<<<1, 128>>>(total)));
  EQUAL(value_at(total), 128);
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, bounded));
  EQUAL(attributes.maxThreadsPerBlock, 128);
}

CASE(static_shared_memory_counts_against_the_limits) {
  int *values = zeros<int>(32), most;
  OK(LAUNCH(reverse<<<1, 32, 44 * 1024>>>(values)));
  EQUAL(LAUNCH(reverse<<<1, 32, 44 * 1024 + 1>>>(values)), cudaErrorInvalidValue);
  OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  FAILS(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
        cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, most - 4096));
  OK(LAUNCH(reverse<<<1, 32, most - 4096>>>(values)));
  OK(cudaDeviceSynchronize());
}

static int* counted_to_three() {
  int* total = zeros<int>(1);
  count<<<1, 3>>>(total);
  return total;
}

CASE(a_launch_may_occur_in_the_arguments_of_another) {
  int* total;
  count<<<2, 20>>>(total = counted_to_three());
  EQUAL(value_at(total), 43);
}

CASE(occupancy_follows_threads_and_shared_memory) {
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  int blocks, grid, size;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 256, 0));
  EQUAL(blocks, device.maxThreadsPerMultiProcessor / 256);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 32, 40 * 1024));
  EQUAL(blocks, device.sharedMemPerMultiprocessor / (41 * 1024));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count, 32, 1 << 20));
  EQUAL(blocks, 0);
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &size, bounded));
  EQUAL(size, 128);
  EQUAL(grid, device.multiProcessorCount * device.maxThreadsPerMultiProcessor / 128);
}

CASE(properties_describe_a_card) {
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  EXPECT(device.name[0] && device.totalGlobalMem > 1 << 20 && device.major >= 5 && device.managedMemory);
  EXPECT(device.warpSize == 32 && device.maxThreadsDim[2] == 64 && device.maxGridSize[1] == 65535);
  EXPECT(device.sharedMemPerBlock == 48 * 1024 && device.totalConstMem == 64 * 1024);
  int devices, value;
  OK(cudaGetDeviceCount(&devices));
  FAILS(cudaGetDeviceProperties(&device, devices), cudaErrorInvalidDevice);
  FAILS(cudaDeviceGetAttribute(&value, cudaDeviceAttr(0), 0), cudaErrorInvalidValue);
  OK(cudaDeviceCanAccessPeer(&value, 0, 0));
  EQUAL(value, 0);
}

CASE(settings_last_until_a_reset) {
  size_t heap;
  cudaFuncCache cache;
  OK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  OK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  OK(cudaFuncSetCacheConfig(count, cudaFuncCachePreferShared));
  OK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  OK(cudaDeviceGetCacheConfig(&cache));
  EXPECT(heap == 32 << 20 && cache == cudaFuncCachePreferL1);
  OK(cudaDeviceReset());
  OK(cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize));
  EQUAL(heap, 8 << 20);
}
