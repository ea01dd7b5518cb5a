// Threads that wait for one another by spinning, in plain launches. The names say which engine should run
// each.
#include "../../runtime/programs/cases.h"

__device__ int me() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Three ways that programs write a barrier for the grid

__device__ void leader_polls(int* state, int round) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(state, 1);
    while (*(volatile int*)state < round * gridDim.x) __nanosleep(20);
    __threadfence();
  }
  __syncthreads();
}

__device__ void block_votes(int* state, int round) {
  __threadfence();
  __syncthreads();
  volatile int* flags = state;
  if (threadIdx.x == 0) flags[blockIdx.x] = round;
  while (__syncthreads_count(threadIdx.x < gridDim.x && flags[threadIdx.x] < round)) {
  }
  __threadfence();
}

// Two lanes of a warp wait for each other, which lockstep cannot do.
__device__ void leader_relays(int* state, int round) {
  __shared__ volatile int opened;
  if (threadIdx.x == 0) opened = 0;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    while (atomicAdd(state, 0) < round * gridDim.x) {
    }
    opened = 1;
  } else {
    if (threadIdx.x == 1) atomicAdd(state, 1);
    while (!opened) {
    }
  }
  __threadfence();
  __syncthreads();
}

template <void (*barrier)(int*, int)>
__device__ void reverse_and_count(int* state, volatile int* cells) {
  const int last = gridDim.x * blockDim.x - 1;
  int value = me();
  for (int round = 0; round < 3; round++) {
    cells[me()] = value;
    barrier(state, 2 * round + 1);
    value = cells[last - me()] + 1;
    barrier(state, 2 * round + 2);
  }
  cells[me()] = value;
}

__global__ void vector_leader_polls(int* state, int* cells) { reverse_and_count<leader_polls>(state, cells); }
__global__ void vector_block_votes(int* state, int* cells) { reverse_and_count<block_votes>(state, cells); }
__global__ void fiber_leader_relays(int* state, int* cells) {
  reverse_and_count<leader_relays>(state, cells);
}

CASE(barriers_written_by_hand) {
  for (auto kernel : {vector_leader_polls, vector_block_votes, fiber_leader_relays}) {
    const int blocks = 96, threads = 96;
    int* cells = zeros<int>(blocks * threads);
    kernel<<<blocks, threads>>>(zeros<int>(blocks), cells);
    const std::vector<int> got = download(cells, blocks * threads);
    for (int i = 0; i < blocks * threads; i++) EQUAL(got[i], blocks * threads - 1 - i + 3);
  }
}

// Each block adds to the running total of its neighbour, which is `step` blocks along.
__global__ void vector_chain(volatile int* totals, int step, int* out) {
  __shared__ int before;
  if (threadIdx.x == 0) {
    const unsigned neighbour = blockIdx.x + step;
    int seen = 0;
    while (neighbour < gridDim.x && !(seen = totals[neighbour])) {
    }
    totals[blockIdx.x] = seen + 2;
    before = seen;
  }
  __syncthreads();
  out[me()] = before;
}

CASE(a_long_grid_looks_back) {
  const int blocks = 3000;
  int* out = zeros<int>(blocks * 64);
  vector_chain<<<blocks, 64>>>(zeros<int>(blocks), -1, out);
  const std::vector<int> got = download(out, blocks * 64);
  for (int i = 0; i < blocks * 64; i++) EQUAL(got[i], i / 64 * 2);
}

CASE(every_block_waits_for_a_later_one) {
  const int blocks = 500;
  int* out = zeros<int>(blocks * 64);
  vector_chain<<<blocks, 64>>>(zeros<int>(blocks), 1, out);
  const std::vector<int> got = download(out, blocks * 64);
  for (int i = 0; i < blocks * 64; i++) EQUAL(got[i], (blocks - 1 - i / 64) * 2);
}

// An atomic may give each lane another value, but only one lane polls here. The data moves up in place.
__global__ void vector_relay(int* flags, int* data) {
  const int own = data[me() + 1];
  __syncthreads();
  if (threadIdx.x == 0) {
    while (blockIdx.x + 1 < gridDim.x && !atomicAdd(flags + blockIdx.x + 1, 0)) {
    }
    atomicAdd(flags + blockIdx.x, 1);
  }
  __syncthreads();
  data[me() + 2] = own + me();
}

CASE(one_lane_polls_and_passes_the_word_on) {
  const int blocks = 300, count = blocks * 64;
  int* data = zeros<int>(count + 2);
  vector_relay<<<blocks, 64>>>(zeros<int>(blocks), data);
  const std::vector<int> got = download(data, count + 2);
  for (int i = 0; i < count; i++) EQUAL(got[i + 2], i);
}

// The rest of a warp stays for the lane that waits, though no barrier lies ahead.
__global__ void vector_broadcast(int* flags, int* out) {
  const int warp = threadIdx.x / 32;
  int seen = 0;
  if (threadIdx.x % 32 == 0) {
    while (warp < 3 && !(seen = atomicAdd(flags + warp + 1, 0))) {
    }
    atomicExch(flags + warp, seen + 10);
  }
  __syncwarp();
  out[threadIdx.x] = __shfl_sync(~0u, seen, 0) + __any_sync(~0u, seen);
}

CASE(a_warp_hears_what_its_first_lane_waited_for) {
  int* out = zeros<int>(128);
  vector_broadcast<<<1, 128>>>(zeros<int>(4), out);
  const std::vector<int> got = download(out, 128);
  for (int i = 0; i < 128; i++) EQUAL(got[i], i < 96 ? 31 - i / 32 * 10 : 0);
}

// Warps go in reverse order, and some leave while others still wait. No warp may pass a barrier early.
__global__ void vector_warps_take_turns(int* out) {
  __shared__ volatile int turn, order[8];
  const int warp = threadIdx.x / 32;
  if (threadIdx.x == 0) turn = 7;
  __syncthreads();
  while (turn != warp) {
  }
  __syncwarp();
  order[warp] = warp == 7 ? 1 : 2 * order[warp + 1];
  __threadfence_block();
  __syncwarp();
  turn = warp - 1;
  if (warp == 5) return;
  const int votes = __syncthreads_count(threadIdx.x % 4 == 0);
  out[me()] = 1000 * votes + order[0];
}

CASE(warps_wait_for_one_another) {
  int* out = zeros<int>(3 * 256);
  vector_warps_take_turns<<<3, 256>>>(out);
  const std::vector<int> got = download(out, 3 * 256);
  for (int i = 0; i < 3 * 256; i++) EQUAL(got[i], i % 256 / 32 == 5 ? 0 : 56128);
}

__global__ void fiber_lock(int* mutex, volatile int* total) {
  while (atomicCAS(mutex, 0, 1)) {
  }
  __threadfence();
  *total = *total + me();
  __threadfence();
  atomicExch(mutex, 0);
}

__global__ void fiber_ticket_lock(int* state, volatile int* total) {
  const int ticket = atomicAdd(state, 1);
  while (*(volatile int*)(state + 1) != ticket) {
  }
  __threadfence();
  *total = *total + me();
  __threadfence();
  atomicAdd(state + 1, 1);
}

__global__ void fiber_lock_with_flag(int* mutex, volatile int* total) {
  for (bool done = false; !done;) {
    if (atomicExch(mutex, 1)) continue;
    __threadfence();
    *total = *total + me();
    __threadfence();
    atomicExch(mutex, 0);
    done = true;
  }
}

CASE(every_lane_of_many_blocks_takes_one_lock) {
  for (auto kernel : {fiber_lock, fiber_ticket_lock, fiber_lock_with_flag}) {
    int* total = zeros<int>(1);
    kernel<<<50, 40>>>(zeros<int>(2), total);
    EQUAL(value_at(total), 2000 * 1999 / 2);
  }
}

// A thread goes on to its next cell only once the one before that is ready, and that is another block's.
__global__ void vector_steps_when_ready(volatile int* cells, int count) {
  const int threads = gridDim.x * blockDim.x;
  for (int cell = threads - 1 - me(); cell < count;) {
    if (const int before = cell < blockDim.x ? 1 : cells[cell - blockDim.x]) {
      cells[cell] = before + 1;
      cell += threads;
    }
    __syncthreads();
  }
}

CASE(a_loop_that_steps_only_when_ready_waits) {
  const int blocks = 24, count = 3 * blocks * 32;
  int* cells;
  OK(cudaMallocManaged(&cells, count * sizeof(int)));
  OK(cudaMemset(cells, 0, count * sizeof(int)));
  vector_steps_when_ready<<<blocks, 32>>>(cells, count);
  OK(cudaDeviceSynchronize());
  EQUAL(cells[count - 1], 3 * blocks + 1);
}
