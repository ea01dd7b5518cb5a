// Checks of what threads do together: barriers, warp operations, atomics and matrix products.
#pragma once

#include <cuda_fp16.h>

#include "expect.h"

// In each round, the upper half of the threads that are left hand over their sums and exit.
__global__ void sum_and_leave(int* totals) {
  __shared__ int sums[256];
  int sum = thread_in_grid();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half) sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= half) return;
    sum += sums[threadIdx.x + half];
  }
  totals[blockIdx.x] = sum;
}

inline void check_barriers_after_exits() {
  OnDevice<int> totals(20);
  sum_and_leave<<<20, 256>>>(totals.data);
  totals.expect_each("totals", [](int block) { return 256 * 256 * block + 255 * 128; });
}

constexpr unsigned even_lanes = 0x55555555, odd_lanes = ~even_lanes;

// Even and odd lanes shuffle among themselves, a different number of times, and then all meet again.
__global__ void shuffle_apart(int* out) {
  int value = thread_in_grid();
  if (threadIdx.x % 2 == 0) {
    for (int distance = 2; distance < 32; distance *= 2)
      value += __shfl_xor_sync(even_lanes, value, distance);
  } else {
    value = -__shfl_down_sync(odd_lanes, value, 2, 16);
  }
  out[thread_in_grid()] = __shfl_sync(~0u, value, 31 - threadIdx.x % 32);
}

inline void check_divergent_shuffles() {
  OnDevice<int> out(3 * 96);
  shuffle_apart<<<3, 96>>>(out.data);
  out.expect_each("out", [](int reader) {
    const int i = reader ^ 31;
    return i % 2 == 0 ? 16 * (i & ~31) + 240 : -(i % 16 == 15 ? i : i + 2);
  });
}

// Lanes leave the loop eight at a time.
__global__ void vote_apart(unsigned* out) {
  const unsigned lane = threadIdx.x % 32;
  unsigned tally = 0;
  for (unsigned round = 0; round <= lane / 8; ++round) {
    const unsigned members = ~0u << 8 * round;
    tally += __ballot_sync(members, lane % 4 == round) + __all_sync(members, lane >= 16);
  }
  out[thread_in_grid()] = tally ^ __match_any_sync(~0u, lane / 4);
}

inline void check_divergent_votes() {
  OnDevice<unsigned> out(3 * 96);
  vote_apart<<<3, 96>>>(out.data);
  out.expect_each("out", [](unsigned i) {
    unsigned tally = 0;
    for (unsigned round = 0; round <= i % 32 / 8; ++round) tally += (0x11111111u << 9 * round) + (round >= 2);
    return tally ^ 0xfu << (i % 32 & ~3);
  });
}

// Every thread adds to one total directly, and to another by way of its block's.
template <class T>
__global__ void add_atomically(T* totals, T step) {
  __shared__ T in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  atomicAdd(&totals[0], step);
  atomicAdd(&in_block, step);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&totals[1], in_block);
  if constexpr (std::is_integral_v<T>) {
    atomicMax(&totals[2], step * (thread_in_grid() + 1));
    for (T seen = 0, old; (old = atomicCAS(&totals[3], seen, seen + step)) != seen;) seen = old;
  }
}

template <class T>
void check_atomics() {
  constexpr int blocks = 8, threads = 96;
  // Sums are exact in any order, and those of 64 bits carry between their words.
  const T step = sizeof(T) == 8 ? T(0xfffffffdu) : T(3);
  OnDevice<T> totals(std::is_integral_v<T> ? 4 : 2);
  add_atomically<<<blocks, threads>>>(totals.data, step);
  totals.expect_each("totals", [&](int) { return step * (blocks * threads); });
}

__host__ __device__ inline int element_of_a(int row, int k) { return (row * 5 + k * 3) % 13 - 6; }
__host__ __device__ inline int element_of_b(int k, int column) { return (k * 7 + column * 2) % 11 - 5; }

__device__ inline unsigned two_halves(int low, int high) {
  return __half_as_ushort(__int2half_rn(low)) | unsigned(__half_as_ushort(__int2half_rn(high))) << 16;
}

// The fragments are those of the PTX manual's "Matrix Fragments for mma.m16n8k16".
__global__ void multiply_matrices(float* out) {
  const int group = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;
  const auto a = [](int row, int k) { return two_halves(element_of_a(row, k), element_of_a(row, k + 1)); };
  const auto b = [](int k, int column) {
    return two_halves(element_of_b(k, column), element_of_b(k + 1, column));
  };
  float sums[4] = {0.5f, 0.5f, 0.5f, 0.5f};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a(group, pair)), "r"(a(group + 8, pair)), "r"(a(group, pair + 8)), "r"(a(group + 8, pair + 8)),
        "r"(b(pair, group)), "r"(b(pair + 8, group)));
  for (int i = 0; i < 4; ++i) out[(group + i / 2 * 8) * 8 + pair + i % 2] = sums[i];
}

inline void check_matrix_product() {
  OnDevice<float> product(16 * 8);
  multiply_matrices<<<1, 32>>>(product.data);
  product.expect_each("product", [](int i) {
    float sum = 0.5f;
    for (int k = 0; k < 16; ++k) sum += element_of_a(i / 8, k) * element_of_b(k, i % 8);
    return sum;
  });
}
