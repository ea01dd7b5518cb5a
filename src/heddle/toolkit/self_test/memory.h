// Checks of launches, of each kind of memory, and of pointers.
#pragma once

#include "expect.h"

// Larger than what a driver passes directly.
struct Weights {
  unsigned values[100];
};

__global__ void number_threads(unsigned* out, Weights weights) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[i] = i + weights.values[i % 100];
}

inline void check_launch() {
  Weights weights;
  for (unsigned i = 0; i < 100; ++i) weights.values[i] = i << 16;
  OnDevice<unsigned> out(2 * 3 * 4 * 7 * 5 * 3);
  number_threads<<<dim3(2, 3, 4), dim3(7, 5, 3)>>>(out.data, weights);
  out.expect_each("out", [&](unsigned i) { return i + weights.values[i % 100]; });
}

__global__ void increment_bytes(unsigned char* bytes) { ++bytes[thread_in_grid()]; }

// Nothing here is aligned, and neighbouring threads write bytes of one word.
inline void check_copies() {
  OnDevice<unsigned char> bytes(1000);
  MUST(cudaMemset(bytes.data + 1, 7, 301));
  increment_bytes<<<3, 67>>>(bytes.data + 3);
  MUST(cudaMemcpy(bytes.data + 501, bytes.data, 403, cudaMemcpyDeviceToDevice));
  bytes.expect_each("bytes", [](size_t i) {
    if (i >= 501) i -= 501;
    return 7 * (i >= 1 && i < 302) + (i >= 3 && i < 204);
  });
}

__constant__ int steps[4];
__device__ int counters[4] = {10, 20, 30, 40};
__device__ int* first_counter = counters;

__global__ void step_counters() { first_counter[threadIdx.x] += steps[threadIdx.x]; }

inline void check_variables() {
  int values[4] = {1, 2, 3, 4};
  MUST(cudaMemcpyToSymbol(steps, values, sizeof values));
  step_counters<<<1, 4>>>();
  finish_kernels();
  MUST(cudaMemcpyFromSymbol(values, counters, sizeof values));
  expect_each("counters", values, 4, [](int i) { return 11 * (i + 1); });
}

struct Link {
  Link* next;
  int* values;
};

__global__ void follow_links(Link* link, int* sums, int** last_seen) {
  for (; link; link = link->next) {
    sums[threadIdx.x] += link->values[threadIdx.x];
    last_seen[threadIdx.x] = link->values + threadIdx.x;
  }
}

// The host writes pointers that a kernel follows, and reads those that the kernel wrote.
inline void check_pointers_in_memory() {
  constexpr int threads = 40;
  Link* head = nullptr;
  int* tail_values = nullptr;
  for (int value = 1; value <= 5; ++value) {
    int* values = OnDevice<int>(std::vector<int>(threads << 3 * value, value)).data;
    if (!head) tail_values = values;
    head = OnDevice<Link>(std::vector<Link>{{head, values}}).data;
  }
  OnDevice<int> sums(threads);
  OnDevice<size_t> last_seen(threads);
  follow_links<<<1, threads>>>(head, sums.data, reinterpret_cast<int**>(last_seen.data));
  sums.expect_each("sums", [](int) { return 15; });
  last_seen.expect_each("pointers", [&](int i) { return size_t(tail_values + i); });
}

__global__ void write_through_any_pointer(int* out) {
  __shared__ int in_block[64];
  int own[4] = {};
  const int i = threadIdx.x;
  in_block[i] = 0;
  int* volatile choices[3] = {out + i, in_block + i, own + i % 4};
  *choices[i % 3] = i;
  out[i] += 100 * in_block[i] + 10000 * own[i % 4];
}

inline void check_mixed_pointers() {
  OnDevice<int> out(64);
  write_through_any_pointer<<<1, 64>>>(out.data);
  out.expect_each("out", [](int i) { return i * (i % 3 == 0 ? 1 : i % 3 == 1 ? 100 : 10000); });
}

__global__ void triple(int* values) { values[thread_in_grid()] *= 3; }

constexpr int shared_with_host = 1 << 14;

// The host and the device each see what the other wrote, again and again.
inline void take_turns(int* for_host, int* for_device) {
  for (int turn = 1; turn <= 3; ++turn) {
    for (int i = 0; i < shared_with_host; ++i) for_host[i] = turn * i;
    triple<<<shared_with_host / 128, 128>>>(for_device);
    finish_kernels();
    expect_each("values", for_host, shared_with_host, [&](int i) { return 3 * turn * i; });
  }
}

inline void check_managed_memory() {
  int* values;
  MUST(cudaMallocManaged(&values, shared_with_host * sizeof(int)));
  take_turns(values, values);
  MUST(cudaFree(values));
}

inline void check_pinned_memory() {
  int *values, *mapped;
  MUST(cudaHostAlloc(&values, shared_with_host * sizeof(int), cudaHostAllocMapped));
  MUST(cudaHostGetDevicePointer(&mapped, values, 0));
  take_turns(values, mapped);
  MUST(cudaFreeHost(values));
}

// Writes words, and reads them back as bytes from the other end.
__global__ void reverse_in_shared(unsigned char* out, unsigned bytes) {
  extern __shared__ unsigned words[];
  for (unsigned i = threadIdx.x; i < bytes / 4; i += blockDim.x) words[i] = (i + blockIdx.x) * 0x9e3779b1u;
  __syncthreads();
  for (unsigned i = threadIdx.x; i < bytes; i += blockDim.x) {
    out[blockIdx.x * bytes + i] = reinterpret_cast<unsigned char*>(words)[bytes - 1 - i];
  }
}

// Both the default limit, and the most that a kernel may ask for.
inline void check_large_shared_memory() {
  constexpr int blocks = 5;
  int most;
  MUST(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  MUST(cudaFuncSetAttribute(reverse_in_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  for (unsigned bytes : {48 << 10, most}) {
    OnDevice<unsigned char> out(blocks * bytes);
    reverse_in_shared<<<blocks, 256, bytes>>>(out.data, bytes);
    out.expect_each(formatted("with %u bytes, out", bytes).c_str(), [&](unsigned i) {
      const unsigned byte = bytes - 1 - i % bytes;
      return (byte / 4 + i / bytes) * 0x9e3779b1u >> byte % 4 * 8;
    });
  }
}
