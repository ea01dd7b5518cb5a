// Allocation, copies, fills and variables.
#include <stdint.h>

#include <algorithm>
#include <numeric>

#include "cases.h"

__device__ int counter = 5;
__device__ int table[100];
__constant__ float weights[4] = {1, 2, 3, 4};

__global__ void increment(int* values) { values[threadIdx.x]++; }
__global__ void use_variables(int** address) {
  counter += weights[threadIdx.x];
  table[7] = counter;
  *address = &table[7];
}

static cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes;
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

CASE(allocations_are_aligned_and_apart) {
  std::vector<std::pair<unsigned char*, size_t>> all;
  for (size_t size = 1; size < 20'000'000; size = size * 2 + size % 3) {
    for (int copy = 0; copy < 2; copy++) {
      unsigned char* data;
      OK(cudaMalloc(&data, size));
      EQUAL(uintptr_t(data) % 256, 0);
      OK(cudaMemset(data, all.size(), size));
      all.push_back({data, size});
    }
  }
  for (size_t i = 0; i < all.size(); i++) {
    const auto bytes = download(all[i].first, all[i].second);
    EQUAL(std::count(bytes.begin(), bytes.end(), i), bytes.size());
    OK(cudaFree(all[i].first));
  }
}

CASE(empty_and_absurd_sizes) {
  void* data = &data;
  size_t pitch;
  OK(cudaMalloc(&data, 0));
  EQUAL(data, nullptr);
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  OK(cudaMemset(nullptr, 0, 0));
  FAILS(cudaMalloc(&data, size_t(1) << 60), cudaErrorMemoryAllocation);
  FAILS(cudaMallocPitch(&data, &pitch, 1 << 20, size_t(1) << 30), cudaErrorMemoryAllocation);
  FAILS(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
}

CASE(bad_frees_are_refused) {
  int *device = zeros<int>(100), *pinned;
  OK(cudaMallocHost(&pinned, 400));
  FAILS(cudaFree(device + 1), cudaErrorInvalidValue);
  FAILS(cudaFree(pinned), cudaErrorInvalidValue);
  FAILS(cudaFreeHost(device), cudaErrorInvalidValue);
  OK(cudaFree(device));
  FAILS(cudaFree(device), cudaErrorInvalidValue);
  OK(cudaFreeHost(pinned));
  FAILS(cudaFreeHost(pinned), cudaErrorInvalidValue);
}

CASE(bad_copies_are_refused) {
  int *device = zeros<int>(100), host[200] = {};
  FAILS(cudaMemcpy(device, host, 404, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device + 99, 8, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device + 99, 8, cudaMemcpyDefault), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(device, host, 4, cudaMemcpyKind(7)), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemcpy2D(device, 16, host, 32, 20, 2, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  FAILS(cudaMemcpy2D(device, 4, host, 4, 8, 1, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy2D(device, 100, host, 20, 20, 5, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemset(device, 0, 404), cudaErrorInvalidValue);
  FAILS(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
  OK(cudaDeviceSynchronize());
}

CASE(large_copies_reach_every_byte_and_no_other) {
  for (size_t size : {700'001, 9'000'003}) {
    std::vector<unsigned char> pattern(size);
    for (size_t i = 0; i < size; i++) pattern[i] = i % 251 + 1;
    unsigned char *first = zeros<unsigned char>(size + 20), *second = zeros<unsigned char>(size + 20);
    OK(cudaMemcpy(first + 3, pattern.data(), size, cudaMemcpyHostToDevice));
    OK(cudaMemcpyPeer(second + 11, 0, first + 3, 0, size));
    pattern.insert(pattern.begin(), 11, 0);
    pattern.resize(size + 20);
    EXPECT(download(second, size + 20) == pattern);
  }
}

CASE(pitched_copies_touch_only_their_box) {
  constexpr size_t width = 700, height = 90, depth = 20;
  cudaPitchedPtr volume;
  OK(cudaMalloc3D(&volume, make_cudaExtent(width, height, depth)));
  OK(cudaMemset3D(volume, 255, make_cudaExtent(width, height, depth)));
  std::vector<unsigned char> source(width * height * depth), result(source.size());
  for (size_t i = 0; i < source.size(); i++) source[i] = i % 251;

  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(source.data(), width, width, height);
  copy.dstPtr = volume;
  copy.srcPos = copy.dstPos = make_cudaPos(5, 2, 1);
  copy.extent = make_cudaExtent(690, 80, 18);
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));

  OK(cudaMemcpy2D(result.data(), width, volume.ptr, volume.pitch, width, height * depth,
                  cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < result.size(); i++) {
    const bool inside = i % width - 5 < 690 && i / width % height - 2 < 80 && i / width / height - 1 < 18;
    EQUAL(result[i], inside ? source[i] : 255);
  }
}

CASE(each_kind_of_memory_knows_itself) {
  int *device = zeros<int>(4), *managed, *pinned, plain;
  OK(cudaMallocManaged(&managed, 16));
  OK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
  EQUAL(attributes_of(device + 3).type, cudaMemoryTypeDevice);
  EQUAL(attributes_of(device + 3).devicePointer, device + 3);
  EQUAL(attributes_of(device).hostPointer, nullptr);
  EQUAL(attributes_of(managed).type, cudaMemoryTypeManaged);
  EQUAL(attributes_of(pinned).type, cudaMemoryTypeHost);
  EQUAL(attributes_of(&plain).type, cudaMemoryTypeUnregistered);
  unsigned flags;
  OK(cudaHostGetFlags(&flags, pinned));
  EQUAL(flags, cudaHostAllocMapped);
}

CASE(registered_memory_is_seen_by_kernels) {
  std::vector<int> host(4096, 1);
  int* alias;
  OK(cudaHostRegister(host.data(), 4096 * sizeof(int), cudaHostRegisterMapped));
  FAILS(cudaHostRegister(host.data() + 8, 64, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&alias, host.data() + 8, 0));
  increment<<<1, 3>>>(alias);
  OK(cudaDeviceSynchronize());
  EQUAL(std::accumulate(host.begin(), host.end(), 0), 4099);
  OK(cudaHostUnregister(host.data()));
  FAILS(cudaHostUnregister(host.data()), cudaErrorHostMemoryNotRegistered);
}

CASE(managed_memory_takes_hints) {
  int* managed;
  OK(cudaMallocManaged(&managed, 400));
  OK(cudaMemset(managed, 0, 400));
  OK(cudaMemAdvise(managed, 400, cudaMemAdviseSetPreferredLocation, 0));
  OK(cudaMemPrefetchAsync(managed, 400, 0));
  increment<<<1, 100>>>(managed);
  OK(cudaMemPrefetchAsync(managed, 400, cudaCpuDeviceId));
  OK(cudaDeviceSynchronize());
  EQUAL(std::accumulate(managed, managed + 100, 0), 100);
  FAILS(cudaMemPrefetchAsync(zeros<int>(1), 4, 0), cudaErrorInvalidValue);
}

CASE(free_memory_falls_with_an_allocation) {
  constexpr size_t bytes = 64 << 20;
  size_t before, after, total;
  for (int attempt = 0; attempt < 5; attempt++) {  // Another process on the card may free memory meanwhile.
    OK(cudaMemGetInfo(&before, &total));
    zeros<char>(bytes);
    OK(cudaMemGetInfo(&after, &total));
    if (after + bytes <= before) break;
  }
  EXPECT(before <= total && after + bytes <= before);
}

CASE(variables_are_device_memory) {
  int** address = zeros<int*>(1);
  const float weight = 10;
  OK(cudaMemcpyToSymbol(weights, &weight, sizeof weight));
  use_variables<<<1, 1>>>(address);
  EQUAL(value_at(value_at(address)), 15);
  EQUAL(attributes_of(value_at(address)).type, cudaMemoryTypeDevice);

  int value, plain = 0;
  OK(cudaMemcpyFromSymbol(&value, table, sizeof value, 7 * sizeof(int)));
  EQUAL(value, 15);
  FAILS(cudaMemcpyToSymbol(table, &value, sizeof value, 398), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(plain, &value, sizeof value), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol(table, &value, sizeof value, 0, cudaMemcpyDeviceToHost),
        cudaErrorInvalidMemcpyDirection);
}

CASE(a_reset_frees_memory_and_restores_variables) {
  int** address = zeros<int*>(1);
  use_variables<<<1, 1>>>(address);
  OK(cudaDeviceReset());
  FAILS(cudaFree(address), cudaErrorInvalidValue);
  int value;
  OK(cudaMemcpyFromSymbol(&value, counter, sizeof value));
  EQUAL(value, 5);
  OK(cudaMemcpyFromSymbol(&value, table, sizeof value, 7 * sizeof(int)));
  EQUAL(value, 0);
}
