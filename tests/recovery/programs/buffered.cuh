// C = A * B + C / 2, by wmma. Registers fetch ahead into two padded stages, and sums leave through shared
// memory.
__global__ void gemm(const half* a, const half* b, float* c, int m, int n, int k) {
  __shared__ __align__(32) half a_tile[2][32][24], b_tile[2][16][40];
  __shared__ __align__(32) float c_tile[32][36];
  const int thread = threadIdx.x, warp = thread / 32;
  const int top = blockIdx.y * 32, left = blockIdx.x * 32;
  if (top >= m || left >= n) return;
  const half* from_a = a + (top + thread / 4) * k + thread % 4 * 4;
  const half* from_b = b + thread / 8 * n + left + thread % 8 * 4;
  int2 next_a = *(const int2*)from_a, next_b = *(const int2*)from_b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0.f);
  for (int at = 0, stage = 0; at < k; at += 16, stage ^= 1) {
    *(int2*)&a_tile[stage][thread / 4][thread % 4 * 4] = next_a;
    *(int2*)&b_tile[stage][thread / 8][thread % 8 * 4] = next_b;
    __syncthreads();
    if (at + 16 < k) {
      next_a = *(const int2*)(from_a + at + 16);
      next_b = *(const int2*)(from_b + (at + 16) * n);
    }
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> y;
    wmma::load_matrix_sync(x, &a_tile[stage][warp / 2 * 16][0], 24);
    wmma::load_matrix_sync(y, &b_tile[stage][0][warp % 2 * 16], 40);
    wmma::mma_sync(sums, x, y, sums);
  }
  wmma::store_matrix_sync(&c_tile[warp / 2 * 16][warp % 2 * 16], sums, 36, wmma::mem_row_major);
  __syncthreads();
  for (int i = thread; i < 32 * 32; i += 128) {
    const int row = top + i / 32, column = left + i % 32;
    c[row * n + column] = c_tile[i / 32][i % 32] + 0.5f * c[row * n + column];
  }
}

void launch(const half* a, const half* b, float* c, int m, int n, int k) {
  gemm<<<dim3(n / 32 + 1, m / 32), 128>>>(a, b, c, m, n, k);
}
