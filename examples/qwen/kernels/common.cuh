// How activations and weights lie in memory.
//
// Both come in groups of 32 columns. A matrix is cut into tiles of 32 rows, in which each word of a row lies
// beside the same word of the other rows. So a lane has a row to itself: loads coalesce, and sums need no
// shuffles.
#pragma once

#include <cuda_fp16.h>
#include <stdint.h>

constexpr int lanes = 32;

__host__ __device__ constexpr int groups_of(int count) { return (count + lanes - 1) / lanes; }
__host__ __device__ constexpr int padded(int count) { return groups_of(count) * lanes; }

struct Bfloat16Group {
  uint32_t words[16][lanes];  // The even column is the low half.
};

struct FourBitGroup {
  uint32_t words[4][lanes];  // A weight is scale * (nibble - 8), from the low nibble up.
  __half scales[lanes];
};

struct Matrix {
  void* data;
  int tiles, groups;
  bool has_four_bits;

  __host__ __device__ size_t group_bytes() const {
    return has_four_bits ? sizeof(FourBitGroup) : sizeof(Bfloat16Group);
  }
};

struct Cursor {
  int token, position;
};

__host__ __device__ inline uint32_t scrambled(uint32_t bits) {
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 16) * 0x9e3779b1u;
  return bits ^ bits >> 16;
}

__device__ inline int lane() { return threadIdx.x % lanes; }
__device__ inline float sigmoid(float x) { return 1 / (1 + expf(-x)); }
__device__ inline float silu(float x) { return x * sigmoid(x); }

__device__ inline float warp_sum(float value) {
  for (int bit = 16; bit; bit /= 2) value += __shfl_xor_sync(~0u, value, bit);
  return value;
}

__device__ inline float warp_max(float value) {
  for (int bit = 16; bit; bit /= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, bit));
  return value;
}

// The input of a product. Whoever writes a group also sums it, which saves every reader the work.
struct Activation {
  float *values, *sums;

  // A whole warp calls it, for one group.
  __device__ void put(int index, float value) const {
    const float sum = warp_sum(values[index] = value);
    if (lane() == 0) sums[index / lanes] = sum;
  }
};

// The residual stream, with the next RMS norm half done: its gain is applied here, and its divisor after the
// product.
struct Residual {
  float *stream, *squares;
  Activation gained;
  const float* gain;
  int width;
  float epsilon;

  __device__ void put(int index, float value) const {
    stream[index] = value;
    gained.put(index, value * gain[index]);
    const float sum = warp_sum(value * value);
    if (lane() == 0) squares[index / lanes] = sum;
  }

  __device__ float norm_factor() const {
    float sum = 0;
    for (int group = lane(); group < groups_of(width); group += lanes) sum += squares[group];
    return rsqrtf(warp_sum(sum) / width + epsilon);
  }
};
