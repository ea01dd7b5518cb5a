// Races inside one launch.

__global__ void broadcast(int* out) {
  __shared__ int value;
  if (threadIdx.x == 0) value = out[0];  // ! race
  if (!faulty) __syncthreads();
  if (threadIdx.x >= 32) out[threadIdx.x] = value;  // ! race
}
CASE(shared_read_after_write) { broadcast<<<1, 64>>>(Buffer<>(64)); }

__global__ void sum_tiles(const int* x, int* out) {
  __shared__ int tile[64];
  int sum = 0;
  for (int round = 0; round < 3; round++) {
    tile[threadIdx.x] = x[64 * round + threadIdx.x];  // ! race
    __syncthreads();
    for (int i = 0; i < 64; i++) sum += tile[i];  // ! race
    if (!faulty) __syncthreads();
  }
  out[threadIdx.x] = sum;
}
CASE(shared_write_after_read) { sum_tiles<<<1, 64>>>(Buffer<>(192), Buffer<>(64)); }

__global__ void elect(int* out) {
  __shared__ int winner;
  if (faulty || threadIdx.x == 0) winner = threadIdx.x;  // ! race
  __syncthreads();
  out[threadIdx.x] = winner;
}
CASE(shared_different_values) { elect<<<1, 64>>>(Buffer<>(64)); }

__global__ void any_odd(const int* x, int* out) {
  __shared__ bool found;
  if (threadIdx.x == 0) found = false;
  __syncthreads();
  if (threadIdx.x < 16 && x[threadIdx.x] % 2) found = true;  // ! race
  if (!faulty) __syncthreads();
  if (threadIdx.x == 63) *out = found;  // ! race
}
CASE(shared_flag_read_too_soon) { any_odd<<<1, 64>>>(Buffer<>(64), Buffer<>(1)); }

__global__ void sum_in_warp(const int* x, int* out) {
  __shared__ volatile int sums[64];
  sums[threadIdx.x] = x[threadIdx.x], sums[threadIdx.x + 32] = 0;
  __syncwarp();
  for (int step = 16; step; step /= 2) {
    const int sum = sums[threadIdx.x] + sums[threadIdx.x + step];  // ! race
    if (!faulty) __syncwarp();
    sums[threadIdx.x] = sum;  // ! race
    if (!faulty) __syncwarp();
  }
  if (threadIdx.x == 0) *out = sums[0];
}
CASE(warp_trusts_lockstep) { sum_in_warp<<<1, 32>>>(Buffer<>(32), Buffer<>(1)); }

__global__ void swap_halves(int* x) {
  __shared__ int tile[32];
  tile[threadIdx.x] = 0;
  __syncwarp();
  tile[threadIdx.x] = x[threadIdx.x];  // ! race
  __syncwarp(threadIdx.x < 16 ? 0xffff : 0xffff0000);
  x[threadIdx.x] = tile[threadIdx.x ^ (faulty ? 16 : 8)];  // ! race
}
CASE(warp_synchronises_only_its_halves) { swap_halves<<<1, 32>>>(Buffer<>(32)); }

__global__ void swap_warps(int* x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 0;
  __syncthreads();
  tile[threadIdx.x] = x[threadIdx.x];  // ! race
  faulty ? __syncwarp() : __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x ^ 32];  // ! race
}
CASE(syncwarp_for_a_block) { swap_warps<<<1, 64>>>(Buffer<>(64)); }

__global__ void count_threads(int* total) {
  if (faulty) *total += 1;  // ! race
  if (!faulty) atomicAdd(total, 1);
}
CASE(global_counter) { count_threads<<<1, 64>>>(Zeros(1)); }

__global__ void smooth(const int* x, int* out) {
  const int left = x[max(global_index() - 1, 0)];  // ! race
  __syncthreads();
  out[global_index()] = left + 1;  // ! race
}
CASE(global_in_place_between_blocks) {
  Buffer<> x(128), y(128);
  smooth<<<2, 64>>>(x, faulty ? x : y);
}

__global__ void set_bytes(unsigned char* bytes) {
  bytes[faulty ? threadIdx.x / 2 : threadIdx.x] = threadIdx.x;  // ! race
}
CASE(global_bytes) { set_bytes<<<1, 32>>>(Buffer<unsigned char>(32)); }

__global__ void clear_and_count(int* total) {
  if (faulty && global_index() == 0) *total = 0;  // ! race
  __syncthreads();
  atomicAdd(total, 1);  // ! race
}
CASE(global_cleared_by_one_block) { clear_and_count<<<4, 32>>>(Zeros(1)); }

__global__ void add_and_read(int* out) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1);  // ! race
  if (!faulty) __syncthreads();
  if (threadIdx.x == 63) *out = total;  // ! race
}
CASE(atomics_read_too_soon) { add_and_read<<<1, 64>>>(Buffer<>(1)); }

__global__ void last_block_sums(int* parts, int* tickets, int* out) {
  __shared__ bool is_last;
  parts[global_index()] = threadIdx.x;  // ! race
  if (!faulty) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  int sum = 0;
  for (int block = 0; block < gridDim.x; block++) sum += parts[32 * block + 31 - threadIdx.x];  // ! race
  out[threadIdx.x] = sum;
  if (threadIdx.x == 0) *tickets = 0;
}
CASE(last_block_with_no_fence) { last_block_sums<<<8, 32>>>(Buffer<>(256), Zeros(1), Buffer<>(32)); }

__global__ void locked_sum(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1)) {
  }
  *total += 1;  // ! race
  faulty ? __threadfence_block() : __threadfence();
  atomicExch(lock, 0);
}
CASE(lock_with_a_blocks_fence) { locked_sum<<<4, 8>>>(Zeros(1), Zeros(1)); }

__global__ void pass_message(int* message, volatile int* is_ready, int* out) {
  if (blockIdx.x == 1) {
    if (faulty) __threadfence();
    *message = 42;  // ! race
    if (!faulty) __threadfence();
    *is_ready = 1;
  } else {
    while (!*is_ready) {
    }
    *out = *message;  // ! race
  }
}
CASE(fence_before_the_message) { pass_message<<<2, 1>>>(Zeros(1), Zeros(1), Buffer<>(1)); }

__global__ void two_phases(int* x, int* out) {
  x[global_index()] = 5;  // ! race
  faulty ? __syncthreads() : cooperative_groups::this_grid().sync();
  out[global_index()] = x[63 - global_index()];  // ! race
}
CASE(blocks_barrier_for_the_grid) {
  Buffer<> x(64), out(64);
  void* arguments[] = {&x.data, &out.data};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(two_phases), 2, 32, arguments);
}
