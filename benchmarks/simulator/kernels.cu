// The kernels on which predictions are judged. None has a part in calibration. Grids have one dimension.
#include <cuda_fp16.h>

#include "stopwatch.cuh"

TIMED(scale_add, float4) {
  for (int i = global_thread(); i < n; i += gridDim.x * blockDim.x) {
    const float4 x = a[i], y = b[i];
    reinterpret_cast<float4*>(out)[i] = {2 * x.x + y.x, 2 * x.y + y.y, 2 * x.z + y.z, 2 * x.w + y.w};
  }
}

// The rest work on squares whose side is 2 to the `n`. This finds a block's tile.
__device__ inline uint2 corner(int n, int log_side) {
  return {(blockIdx.x & ((1 << (n - log_side)) - 1)) << log_side, blockIdx.x >> (n - log_side) << log_side};
}

// Its tile has no padding, so a column lies in one bank.
TIMED(transpose, float) {
  __shared__ float tile[32][32];
  const uint2 at = corner(n, 5);
  const unsigned x = threadIdx.x % 32, y = threadIdx.x / 32;
  for (int i = 0; i < 32; i += 8) tile[y + i][x] = a[((at.y + y + i) << n) + at.x + x];
  __syncthreads();
  for (int i = 0; i < 32; i += 8) out[((at.x + y + i) << n) + at.y + x] = tile[x][y + i];
}

TIMED(stencil, float) {
  const uint2 at = corner(n, 4);
  const int x = at.x + threadIdx.x % 16, y = at.y + threadIdx.x / 16, side = 1 << n, i = y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
    out[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - side] + a[i + side]);
}

TIMED(tree_sum, float) {
  __shared__ float sums[256];
  sums[threadIdx.x] = a[global_thread()] + b[global_thread()];
  for (unsigned half = 128; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

TIMED(gather, float) {
  float sum = 0;
  for (unsigned i = 0, place = global_thread(); i < 8; i++)
    sum += a[(place = place * 1664525 + 1013904223) >> (32 - 2 * n)];
  out[global_thread()] = sum;
}

TIMED(forces, float2) {
  __shared__ float2 others[128];
  const float2 own = a[global_thread()];
  float pull = 0;
  for (int start = 0; start < n; start += 128) {
    __syncthreads();
    others[threadIdx.x] = b[start + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const float2& other : others) {
      const float dx = other.x - own.x, dy = other.y - own.y, inverse = rsqrtf(dx * dx + dy * dy + 0.01f);
      pull += dx * inverse * inverse * inverse;
    }
  }
  out[global_thread()] = pull;
}

TIMED(matmul_naive, float) {
  const uint2 at = corner(n, 4);
  const int x = at.x + threadIdx.x % 16, y = at.y + threadIdx.x / 16, side = 1 << n;
  float sum = 0;
  for (int k = 0; k < side; k++) sum += a[y * side + k] * b[k * side + x];
  out[y * side + x] = sum;
}

TIMED(matmul_tiled, float) {
  __shared__ float left[16][16], right[16][16];
  const uint2 at = corner(n, 4);
  const int x = threadIdx.x % 16, y = threadIdx.x / 16, side = 1 << n;
  float sum = 0;
  for (int start = 0; start < side; start += 16) {
    left[y][x] = a[(at.y + y) * side + start + x], right[y][x] = b[(start + y) * side + at.x + x];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[(at.y + y) * side + at.x + x] = sum;
}

// Four warps make 64 by 64 of `a` times the transpose of `b`, with a depth of 256.
template <bool is_swizzled>
__device__ void tensor_product(const uint4* a, const uint4* b, float* out, int n) {
  __shared__ uint4 tiles[2][64][8];
  const auto stored = [](int which, int row, int chunk) {
    return &tiles[which][row][is_swizzled ? chunk ^ row % 8 : chunk];
  };
  const uint2 at = corner(n, 6);
  const unsigned lane = threadIdx.x % 32, top = threadIdx.x / 64 * 32, left = threadIdx.x / 32 % 2 * 32;
  float sums[2][4][4] = {};
#pragma unroll 1
  for (int start = 0; start < 32; start += 8) {
    __syncthreads();
    for (unsigned i = 0; i < 4; i++) {
      const unsigned row = threadIdx.x / 8 + 16 * i, chunk = threadIdx.x % 8;
      *stored(0, row, chunk) = a[(at.y + row) * 32 + start + chunk];
      *stored(1, row, chunk) = b[(at.x + row) * 32 + start + chunk];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; k += 2) {
      unsigned rows[2][4], columns[2][4];
      for (int i = 0; i < 2; i++) {
        load_matrices(rows[i], shared_address(stored(0, top + 16 * i + lane % 16, k + lane / 16)));
        load_matrices(columns[i], shared_address(stored(1, left + 16 * i + lane % 16, k + lane / 16)));
      }
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++)
          multiply_add(sums[i][j], rows[i], columns[j / 2][j % 2], columns[j / 2][j % 2 + 2]);
    }
  }
  for (int i = 0; i < 4; i++) {
    for (int j = 0; j < 4; j++) {
      float* place = out + ((at.y + top + 8 * i + lane / 4) << n) + at.x + left + 8 * j + lane % 4 * 2;
      *reinterpret_cast<float2*>(place) = {sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]};
    }
  }
}

TIMED(mma_conflicted, uint4) { tensor_product<false>(a, b, out, n); }
TIMED(mma_swizzled, uint4) { tensor_product<true>(a, b, out, n); }
