// JPEG's cosine transform, a block for each tile: first its columns, then its rows.
__global__ void dct8x8(const float* image, const float* basis, float* coefficients, int side) {
  __shared__ float tile[8][8], halfway[8][8];
  int x = threadIdx.x, y = threadIdx.y;
  int at = (blockIdx.y * 8 + y) * side + blockIdx.x * 8 + x;
  tile[y][x] = image[at];
  __syncthreads();
  float sum = 0.0f;
  for (int k = 0; k < 8; k++) sum += basis[y * 8 + k] * tile[k][x];
  halfway[y][x] = sum;
  __syncthreads();
  sum = 0.0f;
  for (int k = 0; k < 8; k++) sum += halfway[y][k] * basis[x * 8 + k];
  coefficients[at] = sum;
}
