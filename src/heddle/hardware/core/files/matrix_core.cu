// The core as a kernel, with a block of one warp for each tile. On Hopper its bits are those of the circuit.
#include <cuda_fp16.h>
#include <mma.h>

extern "C" __global__ void matrix_core(const __half* a, const __half* b, const float* c, float* d) {
  using namespace nvcuda::wmma;
  constexpr int size = 16;
  const size_t tile = size_t(blockIdx.x) * size * size;
  fragment<matrix_a, size, size, size, __half, row_major> left;
  fragment<matrix_b, size, size, size, __half, row_major> right;
  fragment<accumulator, size, size, size, float> sums;
  load_matrix_sync(left, a + tile, size);
  load_matrix_sync(right, b + tile, size);
  load_matrix_sync(sums, c + tile, size, mem_row_major);
  mma_sync(sums, left, right, sums);
  store_matrix_sync(d + tile, sums, size, mem_row_major);
}
