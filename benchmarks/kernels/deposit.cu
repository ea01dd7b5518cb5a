// Particles share their charge among the four nodes of their cell.
__global__ void deposit(const float* xs, const float* ys, float* density, int n, int side) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int column = (int)xs[i], row = (int)ys[i];
  float right = xs[i] - column, up = ys[i] - row;
  atomicAdd(&density[row * side + column], (1.0f - right) * (1.0f - up));
  atomicAdd(&density[row * side + column + 1], right * (1.0f - up));
  atomicAdd(&density[(row + 1) * side + column], (1.0f - right) * up);
  atomicAdd(&density[(row + 1) * side + column + 1], right * up);
}
