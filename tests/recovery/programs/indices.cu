// One product, with its tiles found and fetched in the many ways that people write.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>

#include <cuda/pipeline>

#include "common.cuh"

constexpr int M = 64, N = 96, K = 1152, batches = 3;
using Tile = half[16][16];
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__device__ void multiply(Sums& sums, const Tile& left, const Tile& right) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> y;
  __syncthreads();
  wmma::load_matrix_sync(x, left[0], 16);
  wmma::load_matrix_sync(y, right[0], 16);
  wmma::mma_sync(sums, x, y, sums);
  __syncthreads();
}

// `a(row, k)` and `b(k, column)` give elements, for rows and columns of the tile.
template <class A, class B>
__device__ void product(float* corner, int n, int k, A a, B b) {
  __shared__ __align__(32) Tile left, right;
  Sums sums;
  wmma::fill_fragment(sums, 0.f);
  for (int at = 0; at < k; at += 16) {
    for (int i = threadIdx.x; i < 256; i += 32) {
      left[i / 16][i % 16] = a(i / 16, at + i % 16);
      right[i / 16][i % 16] = b(at + i / 16, i % 16);
    }
    multiply(sums, left, right);
  }
  wmma::store_matrix_sync(corner, sums, n, wmma::mem_row_major);
}

__device__ void tile_at(const half* a, const half* b, float* c, int n, int k, int top, int left) {
  product(
      c + top * n + left, n, k, [=](int row, int i) { return a[(top + row) * k + i]; },
      [=](int i, int column) { return b[i * n + left + column]; });
}

#define KERNEL(name) \
  __global__ void name(const half* a, const half* b, float* c, int m, int n, int k, int option)

KERNEL(edges) {
  const int top = blockIdx.y * 16, left = blockIdx.x * 16;
  product(
      c + top * n + left, n, k, [=](int row, int i) { return a[min(top + row, m - 1) * k + i]; },
      [=](int i, int column) { return b[i * n + (left + column) % n]; });
}

KERNEL(transposing) {
  const int top = blockIdx.y * 16, left = blockIdx.x * 16;
  product(
      c + top * n + left, n, k, [=](int row, int i) { return a[(top + row) * k + i]; },
      [=](int i, int column) { return b[option ? (left + column) * k + i : i * n + left + column]; });
}

KERNEL(shifting) {
  const int top = (blockIdx.x >> option) * 16;
  const int left = ((blockIdx.y << option) + (blockIdx.x & ((1 << option) - 1))) * 16;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(a + top * k + threadIdx.x));
  if (left < n) tile_at(a, b, c, n, k, top, left);
}

KERNEL(flat) {
  const int tiles = m / 16 * (n / 16), batch = blockIdx.x / tiles, tile = blockIdx.x % tiles;
  tile_at(a + size_t(batch) * m * k, b, c + size_t(batch) * m * n, n, k, tile / (n / 16) * 16,
          tile % (n / 16) * 16);
}

KERNEL(striding) {
  for (size_t batch = blockIdx.z; batch < option; batch += gridDim.z)
    tile_at(a + batch * m * k, b, c + batch * m * n, n, k, blockIdx.y * 16, blockIdx.x * 16);
}

KERNEL(piped) {
  __shared__ __align__(32) Tile left[3], right[3];
  const int top = blockIdx.y * 16, first = blockIdx.x * 16, line = threadIdx.x / 2,
            chunk = threadIdx.x % 2 * 8;
  auto pipeline = cuda::make_pipeline();
  Sums sums;
  wmma::fill_fragment(sums, 0.f);
  for (int step = 0, next = 0; step < k / 16; step++) {
    for (; next < k / 16 && next < step + 3; next++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&left[next % 3][line][chunk], a + (top + line) * k + next * 16 + chunk,
                         cuda::aligned_size_t<16>(16), pipeline);
      cuda::memcpy_async(&right[next % 3][line][chunk], b + (next * 16 + line) * n + first + chunk,
                         cuda::aligned_size_t<16>(16), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    multiply(sums, left[step % 3], right[step % 3]);
    pipeline.consumer_release();
  }
  wmma::store_matrix_sync(c + top * n + first, sums, n, wmma::mem_row_major);
}

KERNEL(together) {
  __shared__ __align__(32) Tile left, right;
  const int top = blockIdx.y * 16, first = blockIdx.x * 16;
  const auto block = cooperative_groups::this_thread_block();
  Sums sums;
  wmma::fill_fragment(sums, 0.f);
  for (int at = 0; at < k; at += 16) {
#pragma unroll 1
    for (int line = 0; line < 16; line++) {
      cooperative_groups::memcpy_async(block, left[line], a + (top + line) * k + at, 32);
      cooperative_groups::memcpy_async(block, right[line], b + (at + line) * n + first, 32);
    }
    cooperative_groups::wait(block);
    multiply(sums, left, right);
  }
  wmma::store_matrix_sync(c + top * n + first, sums, n, wmma::mem_row_major);
}

#define CHECK(name, kernel, grid, option)           \
  {                                                 \
    Buffer<float> c(batches * M * N, 3);            \
    kernel<<<grid, 32>>>(a, b, c, M, N, K, option); \
    c.print(name);                                  \
  }

int main() {
  Buffer<half> a(batches * M * K, 1), b(N * K, 2);
  const dim3 plain(N / 16, M / 16), swizzled(M / 16 * 4, 2), layers(N / 16, M / 16, 2);
  CHECK("clamped rows and wrapped columns", edges, plain, 0)
  CHECK("a flag that transposes", transposing, plain, 1)
  CHECK("that flag off", transposing, plain, 0)
  CHECK("a shift by a parameter", shifting, swizzled, 2)
  CHECK("a shift by nothing", shifting, dim3(M / 16, N / 16), 0)
  CHECK("batches in a flat grid", flat, batches * plain.x * plain.y, 0)
  CHECK("blocks that stride through batches", striding, layers, batches)
  CHECK("cuda::pipeline", piped, plain, 0)
  CHECK("a group's copies of unknown alignment", together, plain, 0)
}
