// A matrix in compressed sparse rows times a vector, one thread a row.
__global__ void spmv(const int* row_starts, const int* columns, const float* values, const float* x, float* y,
                     int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int k = row_starts[row]; k < row_starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}
