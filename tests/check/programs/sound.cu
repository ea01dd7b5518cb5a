// Sound programs that a careless checker would report. Each prints "right" if its result is.
#include <cooperative_groups.h>
#include <stdio.h>
#include <string.h>

#include <atomic>
#include <cuda/atomic>
#include <cuda/barrier>

namespace cg = cooperative_groups;

__device__ int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
constexpr int blocks = 6, threads = 96, all = blocks * threads;

// Each has zeros to work in, and leaves `all` in the first of them.

__global__ void spin_lock(int* x) {
  while (atomicCAS(&x[1], 0, 1)) {
  }
  x[0]++;
  __threadfence();
  atomicExch(&x[1], 0);
}

__global__ void ticket_lock_of_each_block(int* x) {
  if (threadIdx.x == 0) {
    const int ticket = atomicAdd(&x[1], 1);
    while (*(volatile int*)&x[2] != ticket) {
    }
  }
  __syncthreads();
  x[8 + threadIdx.x]++;
  __syncthreads();
  if (threadIdx.x == 0) {
    x[0] = x[8 + 5] * threads;
    __threadfence();
    *(volatile int*)&x[2] += 1;
  }
}

__global__ void last_block(int* x) {
  __shared__ bool is_last;
  x[8 + global_index()] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc((unsigned*)&x[1], blocks) == blocks - 1;
  }
  __syncthreads();
  if (!is_last) return;
  for (int i = threadIdx.x; i < all; i += threads) atomicAdd(x, x[8 + all - 1 - i]);
  if (threadIdx.x == 1) x[1] = 0;
}

__global__ void last_warp_told_by_a_shuffle(int* x) {
  x[8 + global_index()] = 1;
  __threadfence();
  __syncwarp();
  const int ticket = __shfl_sync(~0u, threadIdx.x % 32 ? 0 : atomicAdd(&x[1], 1), 0);
  if (ticket < all / 32 - 1) return;
  for (int i = threadIdx.x % 32; i < all; i += 32) atomicAdd(x, x[8 + i]);
}

__global__ void chained_scan(int* x) {
  cuda::atomic_ref<int, cuda::thread_scope_device> turn(x[1]);
  if (threadIdx.x) return;
  while (turn.load(cuda::memory_order_acquire) != blocks - 1 - blockIdx.x) {
  }
  x[0] += threads;
  turn.store(blocks - blockIdx.x, cuda::memory_order_release);
}

__global__ void same_flag(int* x) {
  __shared__ int value;
  value = all;
  x[1] = 1;
  __shfl_sync(~0u, 0, 0);
  x[0] = value * x[1];
}

__global__ void same_volatile_flag(int* x) {
  __shared__ volatile int value;
  value = all;
  __syncthreads();
  if (threadIdx.x % 3 == 0) x[0] = value;
}

__global__ void swap_loop(int* x) {
  for (int old = x[0], seen; (seen = atomicCAS(x, old, old + 1)) != old;) old = seen;
}

__global__ void bytes_of_one_word(int* x) {
  __shared__ unsigned char bytes[threads];
  bytes[threadIdx.x] = 0;
  bytes[threadIdx.x]++;
  ((char*)(x + 8))[global_index()] = bytes[threadIdx.x];
  __syncthreads();
  atomicAdd(x, bytes[threads - 1 - threadIdx.x]);
}

__global__ void early_return(int* x) {
  __shared__ int tile[threads];
  if (threadIdx.x >= 48) return;
  tile[threadIdx.x] = 2;
  __syncthreads();
  atomicAdd(x, tile[47 - threadIdx.x]);
}

__global__ void tiles_of_eight(int* x) {
  __shared__ int tile[threads];
  const auto group = cg::tiled_partition<8>(cg::this_thread_block());
  for (int round = 0; round < 3; round++) {
    tile[threadIdx.x] = round;
    group.sync();
    if (round == 1) atomicAdd(x, tile[threadIdx.x ^ 7]);
    group.sync();
  }
}

__global__ void producers_and_consumers(int* x) {
  __shared__ int slots[32];
  for (int round = 0; round < 3; round++) {
    if (threadIdx.x < 32) {
      slots[threadIdx.x] = 1;
      asm volatile("bar.arrive 1, 64;");
      asm volatile("bar.sync 2, 64;");
    } else if (threadIdx.x < 64) {
      asm volatile("bar.sync 1, 64;");
      atomicAdd(x, slots[63 - threadIdx.x]);
      asm volatile("bar.arrive 2, 64;");
    }
  }
}

__global__ void split_barrier(int* x) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int tile[threads];
  if (threadIdx.x == 0) init(&barrier, threads);
  __syncthreads();
  for (int round = 0; round < 2; round++) {
    tile[threadIdx.x] = round;
    barrier.arrive_and_wait();
    atomicAdd(x, tile[threads - 1 - threadIdx.x]);
    barrier.arrive_and_wait();
  }
}

struct Padded {
  char tag : 3, spare : 5;
  int value;
};
__global__ void struct_with_padding(int* x) {
  __shared__ Padded records[threads];
  records[threadIdx.x].tag = 0, records[threadIdx.x].value = 1;
  __syncthreads();
  const Padded copy = records[threadIdx.x ^ 1];
  atomicAdd(x, copy.value);
}

__global__ void add_half(int* x) { x[0] += all / 2; }

void held_back_by_a_host_function(int* x) {
  static std::atomic<bool> is_open;
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  cudaLaunchHostFunc(
      first,
      [](void*) {
        while (!is_open) {
        }
      },
      nullptr);
  add_half<<<1, 1, 0, first>>>(x);
  add_half<<<1, 1, 0, second>>>(x);
  cudaStreamSynchronize(second);
  is_open = true;
}

void joined_by_the_legacy_stream(int* x) {
  cudaStream_t first, second;
  cudaStreamCreate(&first), cudaStreamCreate(&second);
  add_half<<<1, 1, 0, first>>>(x);
  cudaMemsetAsync(x + 1, 0, 4);
  add_half<<<1, 1, 0, second>>>(x);
}

template <void (*kernel)(int*)>
void launch(int* x) {
  kernel<<<blocks, threads>>>(x);
}

int main() {
  for (void (*run)(int*) :
       {launch<spin_lock>, launch<ticket_lock_of_each_block>, launch<last_block>,
        launch<last_warp_told_by_a_shuffle>, launch<chained_scan>, launch<same_flag>,
        launch<same_volatile_flag>, launch<swap_loop>, launch<bytes_of_one_word>, launch<early_return>,
        launch<tiles_of_eight>, launch<producers_and_consumers>, launch<split_barrier>,
        launch<struct_with_padding>, held_back_by_a_host_function, joined_by_the_legacy_stream}) {
    int *x, result;
    cudaMalloc(&x, (8 + all) * sizeof(int));
    cudaMemset(x, 0, (8 + all) * sizeof(int));
    run(x);
    cudaMemcpy(&result, x, sizeof result, cudaMemcpyDeviceToHost);
    cudaFree(x);
    puts(result == all ? "right" : "wrong");
  }
}
