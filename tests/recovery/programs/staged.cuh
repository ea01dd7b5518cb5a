// C = A * B^T, by cp.async in three stages, an XOR swizzle and ldmatrix.
__global__ void gemm(const half* a, const half* b, float* c, int m, int n, int k) {
  __shared__ __align__(128) half tiles[3][2][32][32];
  const int thread = threadIdx.x, lane = thread % 32, warp = thread / 32;
  const int top = blockIdx.y * 32, left = blockIdx.x * 32;
  const int steps = k / 32;
  auto at = [&](int stage, int side, int row, int chunk) {
    return &tiles[stage][side][row][(chunk ^ (row / 2 % 4)) * 8];
  };
  auto fetch = [&](int step) {
    const int row = thread / 4, chunk = thread % 4;
    if (step < steps) {
      copy_async(at(step % 3, 0, row, chunk), a + (top + row) * k + step * 32 + chunk * 8);
      copy_async(at(step % 3, 1, row, chunk), b + (left + row) * k + step * 32 + chunk * 8);
    }
    commit_copies();
  };
  fetch(0);
  fetch(1);
  float sums[2][4] = {};
  for (int step = 0; step < steps; step++) {
    wait_copies<1>();
    __syncthreads();
    fetch(step + 2);
    for (int part = 0; part < 2; part++) {
      uint32_t x[4], y[4];
      load_four(x, at(step % 3, 0, warp / 2 * 16 + lane % 16, part * 2 + lane / 16));
      load_four(y, at(step % 3, 1, warp % 2 * 16 + lane / 16 * 8 + lane % 8, part * 2 + lane / 8 % 2));
      mma(half(), sums[0], x, y[0], y[1]);
      mma(half(), sums[1], x, y[2], y[3]);
    }
  }
  for (int side = 0; side < 2; side++) {
    for (int e = 0; e < 4; e++) {
      const int row = top + warp / 2 * 16 + lane / 4 + e / 2 * 8;
      const int column = left + warp % 2 * 16 + side * 8 + lane % 4 * 2 + e % 2;
      c[row * n + column] = sums[side][e];
    }
  }
}

void launch(const half* a, const half* b, float* c, int m, int n, int k) {
  gemm<<<dim3(n / 32, m / 32), 128>>>(a, b, c, m, n, k);
}
