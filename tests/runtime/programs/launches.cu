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

__global__ void store_sum(double* out, char small, double large) { *out = small + large; }

CASE(launches_with_attributes) {
  double* sum = zeros<double>(1);
  cudaLaunchAttribute attributes[2] = {{cudaLaunchAttributeProgrammaticStreamSerialization},
                                       {cudaLaunchAttributeCooperative}};
  attributes[0].val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t configuration = {1, 1, 0, 0, attributes, 2};
  OK(cudaLaunchKernelEx(&configuration, store_sum, sum, 2, 40));
  EQUAL(value_at(sum), 42);
  attributes[1].val.cooperative = 1;
  configuration.gridDim.x = 1 << 30;
  FAILS(cudaLaunchKernelEx(&configuration, store_sum, sum, 2, 40), cudaErrorCooperativeLaunchTooLarge);
}

CASE(launches_in_three_steps) {
  double* sum = zeros<double>(1);
  size_t offset;
  OK(cudaFuncGetParamInfo((const void*)store_sum, 2, &offset, nullptr));
  OK(cudaConfigureCall(1, 1));
  OK(cudaSetupArgument(sum, 0));
  OK(cudaSetupArgument(char(3), 8));
  OK(cudaSetupArgument(4.0, offset));
  OK(cudaLaunch(store_sum));
  EQUAL(value_at(sum), 7);
  FAILS(cudaLaunch(store_sum), cudaErrorMissingConfiguration);
}

CASE(available_shared_memory_is_the_most_that_keeps_the_occupancy) {
  size_t bytes;
  int blocks;
  OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, reverse, 8, 64));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 64, bytes));
  EQUAL(blocks, 8);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 64, bytes + 1));
  EQUAL(blocks, 7);
}

CASE(streams_keep_their_access_policy) {
  cudaStreamAttrValue value = {}, read = {};
  value.accessPolicyWindow = {zeros<int>(4), 16, 0.5f, cudaAccessPropertyPersisting,
                              cudaAccessPropertyStreaming};
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 20));
  OK(cudaStreamSetAttribute(0, cudaStreamAttributeAccessPolicyWindow, &value));
  OK(cudaStreamCopyAttributes(stream, 0));
  OK(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &read));
  EXPECT(read.accessPolicyWindow.num_bytes == 16 && read.accessPolicyWindow.hitRatio == 0.5f);
  value.accessPolicyWindow.hitRatio = 2;
  FAILS(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value), cudaErrorInvalidValue);
}
