constexpr int BINS = 256;

__global__ void histogram(const unsigned char* data, unsigned* counts, int n) {
  __shared__ unsigned block_counts[BINS];
  for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) block_counts[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&block_counts[data[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) atomicAdd(&counts[bin], block_counts[bin]);
}
