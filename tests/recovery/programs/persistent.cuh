// C = A * B^T. Each block takes tile after tile, rotates shared rows, and gathers its sums by shuffles.
__global__ void gemm(const half* a, const half* b, float* c, int m, int n, int k) {
  __shared__ uint32_t b_tile[8][8];
  const int thread = threadIdx.x, lane = thread % 32, warp = thread / 32;
  const int across = n / 8;
  for (int tile = blockIdx.x; tile < m / 32 * across; tile += gridDim.x) {
    const int top = tile / across * 32, left = tile % across * 8;
    const int row = top + warp * 16 + lane / 4;
    float sums[4] = {};
    for (int step = 0; step < k / 16; step++) {
      const int line = thread / 8, word = thread % 8;
      b_tile[line][(word + line) % 8] = *(const uint32_t*)(b + (left + line) * k + step * 16 + word * 2);
      __syncthreads();
      uint32_t x[4];
      for (int e = 0; e < 4; e++) {
        x[e] = *(const uint32_t*)(a + (row + e % 2 * 8) * k + step * 16 + e / 2 * 8 + lane % 4 * 2);
      }
      const uint32_t* own = b_tile[lane / 4];
      mma(half(), sums, x, own[(lane % 4 + lane / 4) % 8], own[(lane % 4 + 4 + lane / 4) % 8]);
      __syncthreads();
    }
    for (int side = 0; side < 2; side++) {
      const float third = __shfl_down_sync(~0u, sums[side * 2], 1);
      const float fourth = __shfl_down_sync(~0u, sums[side * 2 + 1], 1);
      const int column = left + lane % 4 * 2;
      const float4 four = {sums[side * 2], sums[side * 2 + 1], third, fourth};
      if (lane % 2 == 0) *(float4*)&c[(row + side * 8) * n + column] = four;
    }
  }
}

void launch(const half* a, const half* b, float* c, int m, int n, int k) {
  gemm<<<5, 64>>>(a, b, c, m, n, k);
}
