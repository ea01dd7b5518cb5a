constexpr int BLOCK = 256;

// Inclusive prefix sums inside each block (Hillis and Steele).
__global__ void scan(const int* in, int* out, int n) {
  __shared__ int sums[BLOCK];
  int tid = threadIdx.x;
  int i = blockIdx.x * blockDim.x + tid;
  sums[tid] = i < n ? in[i] : 0;
  __syncthreads();
  for (int offset = 1; offset < BLOCK; offset *= 2) {
    int before = tid >= offset ? sums[tid - offset] : 0;
    __syncthreads();
    sums[tid] += before;
    __syncthreads();
  }
  if (i < n) out[i] = sums[tid];
}
