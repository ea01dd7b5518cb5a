// Barriers and warp operations at which threads fail to meet.

__global__ void barrier_in_a_branch(int* x) {
  if (threadIdx.x < 32) {
    x[threadIdx.x] = 0;
    if (faulty) __syncthreads();  // ! divergent-barrier
  }
  if (!faulty) __syncthreads();
  x[threadIdx.x]++;
}
CASE(barrier_for_half_the_block) { barrier_in_a_branch<<<1, 64>>>(Buffer<>(64)); }

__global__ void barrier_in_each_arm(int* x) {
  if (threadIdx.x % 2) {
    x[threadIdx.x] = 1;
    if (faulty) __syncthreads();  // ! divergent-barrier
  } else {
    x[threadIdx.x] *= 2;
    if (faulty) __syncthreads();  // ! divergent-barrier
  }
  if (!faulty) __syncthreads();
}
CASE(barriers_in_two_arms) { barrier_in_each_arm<<<1, 64>>>(Buffer<>(64)); }

__global__ void barrier_in_a_loop(int* x, int n) {
  if (threadIdx.x >= 48) return;
  for (int i = threadIdx.x; i < n; i += 48) {
    x[i]++;
    __syncthreads();  // ! divergent-barrier
  }
}
CASE(barrier_in_a_ragged_loop) { barrier_in_a_loop<<<1, 64>>>(Buffer<>(100), faulty ? 100 : 96); }

__global__ void shuffle_in_a_branch(int* x) {
  int value = x[threadIdx.x];
  if (threadIdx.x < 16) value += __shfl_xor_sync(faulty ? ~0u : 0xffff, value, 1);  // ! absent-lane
  x[threadIdx.x] = value;
}
CASE(mask_names_lanes_that_go_past) { shuffle_in_a_branch<<<1, 32>>>(Buffer<>(32)); }

__global__ void sum_by_shuffles(int* x, int n) {
  if (faulty && threadIdx.x >= n) return;
  int value = threadIdx.x < n ? x[threadIdx.x] : 0;
  for (int step = 16; step; step /= 2) value += __shfl_down_sync(~0u, value, step);  // ! absent-lane
  if (threadIdx.x == 0) x[0] = value;
}
CASE(shuffle_from_a_lane_that_returned) { sum_by_shuffles<<<1, 32>>>(Buffer<>(20), 20); }

__global__ void shuffle_with_half_a_mask(int* x) {
  const unsigned mask = faulty || threadIdx.x < 16 ? 0xffff : 0xffff0000;
  x[threadIdx.x] = __shfl_xor_sync(mask, x[threadIdx.x], 1);  // ! absent-lane
}
CASE(mask_leaves_out_its_caller) { shuffle_with_half_a_mask<<<1, 32>>>(Buffer<>(32)); }

__global__ void shuffle_then_barrier(int* x) {
  if (threadIdx.x < 8) x[threadIdx.x] = __shfl_sync(faulty ? ~0u : 0xff, x[threadIdx.x], 0);  // ! absent-lane
  __syncthreads();                                                                            // ! absent-lane
}
CASE(mask_names_lanes_at_a_barrier) { shuffle_then_barrier<<<1, 32>>>(Buffer<>(32)); }

__global__ void named_barriers() {
  if (threadIdx.x < 32 || !faulty) asm volatile("bar.sync 1, 64;");   // ! deadlock
  if (threadIdx.x >= 32 || !faulty) asm volatile("bar.sync 2, 64;");  // ! deadlock
}
CASE(two_named_barriers) { named_barriers<<<1, 64>>>(); }

__global__ void take_lock(int* lock, int* count) {
  while (atomicCAS(lock, 0, 1)) {  // ! deadlock
  }
  atomicAdd(count, 1);
  if (!faulty || blockIdx.x) atomicExch(lock, 0);
}
CASE(lock_never_released) { take_lock<<<2, 1>>>(Zeros(1), Zeros(1)); }

__device__ void wait_for_all() {
  __syncthreads();  // ! divergent-barrier
}
__global__ void barrier_in_a_helper(int* x) {
  if (faulty && threadIdx.x < 32) {
    wait_for_all();
  } else {
    wait_for_all();
  }
}
CASE(one_barrier_called_from_two_arms) { barrier_in_a_helper<<<1, 64>>>(Buffer<>(64)); }

__global__ void ends_with_return(int* x) {
  if (x[0] == 0) return;
  if (!faulty || threadIdx.x < 32) __syncthreads();  // ! divergent-barrier
  return;
}
CASE(a_last_return_excuses_nobody) { ends_with_return<<<1, 64>>>(Buffer<>(1)); }

__global__ void wait_for_flag(int* flag) {
  while (*flag == 0) {  // ! deadlock
  }
}
CASE(plain_flag_never_set) {
  faulty ? wait_for_flag<<<1, 1>>>(Zeros(1)) : wait_for_flag<<<1, 1>>>(Buffer<>(1));
}
