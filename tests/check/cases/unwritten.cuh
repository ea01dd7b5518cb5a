// Reads of what nothing has written, or has not finished writing.

__global__ void accumulate(int* sums) {
  sums[threadIdx.x] += 1;  // ! unwritten
}
CASE(sums_never_cleared) { accumulate<<<1, 32>>>(Buffer<>(32, !faulty)); }

__global__ void twice(const int* x, int* out) {
  out[threadIdx.x] = 2 * x[threadIdx.x];  // ! unwritten
}
CASE(copy_counted_in_elements) {
  const int host[32] = {};
  Buffer<> x(32, false);
  cudaMemcpy(x, host, faulty ? 32 : sizeof host, cudaMemcpyHostToDevice);
  twice<<<1, 32>>>(x, Buffer<>(32));
}

__global__ void last_of(const int* x, int* out) {
  *out = x[31];  // ! unwritten
}
CASE(unwritten_then_copied) {
  Buffer<> x(32, false), y(32, false);
  cudaMemset(x, 0, faulty ? 127 : 128);
  cudaMemcpy(y, x, 128, cudaMemcpyDeviceToDevice);
  last_of<<<1, 1>>>(y, Buffer<>(1));
}

CASE(result_fetched_from_the_wrong_buffer) {
  int host[4];
  Buffer<> result(4), spare(4, false);
  cudaMemcpy(host, faulty ? spare : result, sizeof host, cudaMemcpyDeviceToHost);  // ! unwritten
}

__global__ void histogram(int* out) {
  __shared__ int bins[8];
  if (!faulty && threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 8], 1);  // ! unwritten
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x % 8];
}
CASE(shared_bins_never_cleared) { histogram<<<1, 64>>>(Buffer<>(64)); }

__global__ void ragged_sum(const int* x, int* out, int n) {
  __shared__ int tile[32];
  if (!faulty || global_index() < n) tile[threadIdx.x] = global_index() < n ? x[global_index()] : 0;
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < 32; i++) sum += tile[i];  // ! unwritten
  out[global_index()] = sum;
}
CASE(shared_tail_of_the_last_block) { ragged_sum<<<2, 32>>>(Buffer<>(50), Buffer<>(64), 50); }

__global__ void fetch_one(const int* x, int* out) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], &x[threadIdx.x], sizeof(int));  // ! unfinished-copy
  __pipeline_commit();
  if (!faulty) __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];  // ! unfinished-copy
}
CASE(async_copy_with_no_wait) { fetch_one<<<1, 32>>>(Buffer<>(32), Buffer<>(32)); }

__global__ void fetch_two(const int* x, int* out) {
  __shared__ int tiles[2][32];
  for (int stage = 0; stage < 2; stage++) {
    __pipeline_memcpy_async(&tiles[stage][threadIdx.x], &x[threadIdx.x], 4);  // ! unfinished-copy
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  out[threadIdx.x] = tiles[faulty][threadIdx.x];  // ! unfinished-copy
  __pipeline_wait_prior(0);
}
CASE(async_copy_of_the_wrong_stage) { fetch_two<<<1, 32>>>(Buffer<>(64), Buffer<>(32)); }

__global__ void fetch_for_all(const int* x, int* out) {
  __shared__ int tile[64];
  __pipeline_memcpy_async(&tile[threadIdx.x], &x[threadIdx.x], sizeof(int));  // ! race
  __pipeline_commit();
  if (faulty) __syncthreads();
  __pipeline_wait_prior(0);
  if (!faulty) __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x / 2];  // ! race
}
CASE(async_copy_with_the_barrier_first) { fetch_for_all<<<1, 64>>>(Buffer<>(64), Buffer<>(64)); }
