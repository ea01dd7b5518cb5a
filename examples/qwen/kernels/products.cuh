// Matrices times one vector. A block has a tile of rows, and its warps share out the columns.
#pragma once

#include "kernels/common.cuh"

constexpr int most_warps = 32, line_bytes = 128;

__device__ inline float dot(const Bfloat16Group& group, const float* __restrict__ x, float) {
  float sums[4] = {};
#pragma unroll
  for (int n = 0; n < 8; ++n) {
    const float4 four = reinterpret_cast<const float4*>(x)[n];
    const uint32_t first = group.words[2 * n][lane()], second = group.words[2 * n + 1][lane()];
    sums[0] += __uint_as_float(first << 16) * four.x;
    sums[1] += __uint_as_float(first & 0xffff0000) * four.y;
    sums[2] += __uint_as_float(second << 16) * four.z;
    sums[3] += __uint_as_float(second & 0xffff0000) * four.w;
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// Put at the top of the mantissa of 16.0f, a nibble gives 16 more than itself, with no conversion.
__device__ inline float sixteen_plus(uint32_t word, int nibble) {
  const uint32_t moved = nibble < 5 ? word << (19 - 4 * nibble) : word >> (4 * nibble - 19);
  return __uint_as_float((moved & 0x00780000) | 0x41800000);
}

__device__ inline float dot(const FourBitGroup& group, const float* __restrict__ x, float sum_of_x) {
  float sums[4] = {-24 * sum_of_x};
#pragma unroll
  for (int n = 0; n < 8; ++n) {
    const float4 four = reinterpret_cast<const float4*>(x)[n];
    const uint32_t word = group.words[n / 2][lane()];
    sums[0] += sixteen_plus(word, n % 2 * 4) * four.x;
    sums[1] += sixteen_plus(word, n % 2 * 4 + 1) * four.y;
    sums[2] += sixteen_plus(word, n % 2 * 4 + 2) * four.z;
    sums[3] += sixteen_plus(word, n % 2 * 4 + 3) * four.w;
  }
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) * __half2float(group.scales[lane()]);
}

template <class Group>
__device__ float dot_groups(const Matrix& matrix, int tile, const Activation& x, int offset, int begin,
                            int end) {
  const Group* __restrict__ groups = static_cast<const Group*>(matrix.data) + size_t(tile) * matrix.groups;
  float sum = 0;
  // A share is so short that its time is that of its loads, one after another, unless all are asked for now.
  if (blockDim.x > lanes)
    for (int at = line_bytes * lane(); at < (end - begin) * int(sizeof(Group)); at += line_bytes * lanes)
      asm("prefetch.global.L2 [%0];" ::"l"(reinterpret_cast<const char*>(groups + begin) + at));
#pragma unroll 2
  for (int at = begin; at < end; ++at)
    sum += dot(groups[at], x.values + (offset + at) * lanes, x.sums[offset + at]);
  return sum;
}

// This warp's share of this lane's row, summed over `slots` matrices. Each has its own stretch of x, and
// `tile_of(slot)`.
template <class TileOf>
__device__ float share_of_product(const Matrix& matrix, const Activation& x, int slots, TileOf tile_of) {
  const int warp = threadIdx.x / lanes, warps = blockDim.x / lanes, total = slots * matrix.groups;
  const int begin = total * warp / warps, end = total * (warp + 1) / warps;
  float sum = 0;
  for (int slot = begin / matrix.groups; slot * matrix.groups < end; ++slot) {
    const int offset = slot * matrix.groups, from = max(begin - offset, 0),
              to = min(end - offset, matrix.groups);
    sum += matrix.has_four_bits ? dot_groups<FourBitGroup>(matrix, tile_of(slot), x, offset, from, to)
                                : dot_groups<Bfloat16Group>(matrix, tile_of(slot), x, offset, from, to);
  }
  return sum;
}

// Gives the first warp the sum of all shares. A kernel's calls must differ in `call`.
template <int call = 0>
__device__ float sum_over_warps(float share) {
  __shared__ float shares[most_warps][lanes];
  shares[threadIdx.x / lanes][lane()] = share;
  __syncthreads();
  if (threadIdx.x < lanes)
    for (unsigned warp = 1; warp < blockDim.x / lanes; ++warp) share += shares[warp][lane()];
  return share;
}

// The causal convolution and SiLU that a DeltaNet's first `channels` outputs go through.
struct Convolution {
  const float* weights;  // [width][channels]
  float* history;        // [width - 1][channels]
  int channels, width;

  __device__ float next(int channel, float input, bool is_first) const {
    float sum = weights[(width - 1) * channels + channel] * input;
    for (int k = width - 2; k >= 0; --k) {
      const float earlier = is_first ? 0 : history[k * channels + channel];
      history[k * channels + channel] = input;
      sum += weights[k * channels + channel] * (input = earlier);
    }
    return silu(sum);
  }
};

// out = matrix * norm(residual)
__global__ void __launch_bounds__(most_warps* lanes)
    project(Matrix matrix, Residual residual, const float* biases, Convolution convolution,
            const Cursor* cursor, float* out) {
  const int row = blockIdx.x * lanes + lane();
  float sum = sum_over_warps(share_of_product(matrix, residual.gained, 1, [](int) { return blockIdx.x; }));
  if (threadIdx.x >= lanes) return;
  sum = sum * residual.norm_factor() + (biases ? biases[row] : 0);
  out[row] = row < convolution.channels ? convolution.next(row, sum, cursor->position == 0) : sum;
}

// Which expert each slot has, and with what weight.
struct Routes {
  int* experts;
  float* weights;
};

// The hidden units of the expert in slot blockIdx.y. Tiles of its gate and of its up projection alternate.
__global__ void __launch_bounds__(most_warps* lanes)
    expand(Matrix matrix, Residual residual, Routes routes, Activation out) {
  const int tile = 2 * (routes.experts[blockIdx.y] * gridDim.x + blockIdx.x);
  const float gate_share = share_of_product(matrix, residual.gained, 1, [=](int) { return tile; });
  const float up_share = share_of_product(matrix, residual.gained, 1, [=](int) { return tile + 1; });
  const float gate = sum_over_warps<0>(gate_share), up = sum_over_warps<1>(up_share);
  if (threadIdx.x >= lanes) return;
  const float factor = residual.norm_factor();
  out.put((blockIdx.y * gridDim.x + blockIdx.x) * lanes + lane(),
          silu(gate * factor) * up * factor * routes.weights[blockIdx.y]);
}

// residual += matrix * x. With `experts`, it sums over the matrices of all slots.
__global__ void __launch_bounds__(most_warps* lanes)
    add_product(Matrix matrix, Activation x, int slots, const int* experts, Residual residual) {
  const auto tile_of = [=](int slot) { return (experts ? experts[slot] : 0) * gridDim.x + blockIdx.x; };
  const float sum = sum_over_warps(share_of_product(matrix, x, slots, tile_of));
  const int row = blockIdx.x * lanes + lane();
  if (threadIdx.x < lanes) residual.put(row, residual.stream[row] + sum);
}
