constexpr int BLOCK = 256;

// One block a row.
__global__ void softmax(const float* in, float* out, int columns) {
  __shared__ float partial[BLOCK];
  int tid = threadIdx.x;
  in += (size_t)blockIdx.x * columns;
  out += (size_t)blockIdx.x * columns;

  float largest = -INFINITY;
  for (int i = tid; i < columns; i += BLOCK) largest = fmaxf(largest, in[i]);
  partial[tid] = largest;
  __syncthreads();
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (tid < stride) partial[tid] = fmaxf(partial[tid], partial[tid + stride]);
    __syncthreads();
  }
  largest = partial[0];
  __syncthreads();

  float sum = 0.0f;
  for (int i = tid; i < columns; i += BLOCK) {
    float weight = expf(in[i] - largest);
    out[i] = weight;
    sum += weight;
  }
  partial[tid] = sum;
  __syncthreads();
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (tid < stride) partial[tid] += partial[tid + stride];
    __syncthreads();
  }

  float scale = 1.0f / partial[0];
  for (int i = tid; i < columns; i += BLOCK) out[i] *= scale;
}
