// Asynchronous copies, and the barriers and pipelines that wait for them.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "../../runtime/programs/cases.h"

namespace cg = cooperative_groups;

constexpr int threads = 128, batches = 7;
using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

// Each kernel brings batch after batch of `threads` numbers into shared memory, and folds them as this does.
__host__ __device__ unsigned fold(unsigned sum, unsigned next) { return sum * 31 + next; }
__host__ __device__ unsigned input(int index) { return index * 2654435761u; }
__device__ int mirrored() { return threads - 1 - threadIdx.x; }

__global__ void vector_primitives(const unsigned* in, unsigned* out) {
  __shared__ __align__(16) unsigned stages[batches][threads];
  for (int batch = 0; batch < batches; batch++) {
    const int at = threadIdx.x * 4;
    if (at < threads) __pipeline_memcpy_async(&stages[batch][at], in + batch * threads + at, 16);
    __pipeline_commit();
  }
  unsigned sum = 0;
  for (int batch = 0; batch < batches; batch++) {
    __pipeline_wait_prior(batches - 1 - batch);
    __syncthreads();
    sum = fold(sum, stages[batch][mirrored()]);
  }
  out[threadIdx.x] = sum;
}

__global__ void vector_group_copies(const unsigned* in, unsigned* out) {
  __shared__ __align__(16) unsigned stages[2][threads];
  const auto block = cg::this_thread_block();
  cg::memcpy_async(block, stages[0], threads, in, batches * threads);
  unsigned sum = 0;
  for (int batch = 0; batch < batches; batch++) {
    if (batch + 1 < batches) {
      cg::memcpy_async(block, stages[~batch & 1], in + (batch + 1) * threads,
                       cuda::aligned_size_t<16>(4 * threads));
      cg::wait_prior<1>(block);
    } else {
      cg::wait(block);
    }
    sum = fold(sum, stages[batch & 1][mirrored()]);
    block.sync();
  }
  out[threadIdx.x] = sum;
}

__global__ void vector_own_pipeline(const unsigned* in, unsigned* out) {
  __shared__ unsigned stages[3][threads];
  auto pipe = cuda::make_pipeline();
  unsigned sum = 0;
  for (int batch = 0, fetched = 0; batch < batches; batch++) {
    for (; fetched < batches && fetched < batch + 3; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stages[fetched % 3][threadIdx.x], in + fetched * threads + mirrored(), 4, pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum = fold(sum, stages[batch % 3][threadIdx.x]);
    pipe.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void vector_barrier(const unsigned* in, unsigned* out) {
  __shared__ unsigned stage[threads];
  __shared__ BlockBarrier barrier;
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, threads);
  block.sync();
  unsigned sum = 0;
  for (int batch = 0; batch < batches; batch++) {
    // In two pieces that are not whole words.
    const char* from = (const char*)(in + batch * threads);
    cuda::memcpy_async(block, (void*)stage, (const void*)from, 101, barrier);
    cuda::memcpy_async(block, (char*)stage + 101, from + 101, 4 * threads - 101, barrier);
    barrier.arrive_and_wait();
    const unsigned next = stage[mirrored()];
    auto token = barrier.arrive();
    sum = fold(sum, next);
    barrier.wait(std::move(token));
  }
  out[threadIdx.x] = sum;
}

template <class Pipeline>
__device__ unsigned consume(Pipeline& pipe, const unsigned* stage, int index) {
  pipe.consumer_wait();
  const unsigned next = stage[index];
  pipe.consumer_release();
  return next;
}

__global__ void vector_shared_pipeline(const unsigned* in, unsigned* out) {
  __shared__ unsigned stages[2][threads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  unsigned sum = 0;
  for (int batch = 0; batch <= batches; batch++) {
    if (batch < batches) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, stages[batch % 2], in + batch * threads, 4 * threads, pipe);
      pipe.producer_commit();
    }
    if (batch) sum = fold(sum, consume(pipe, stages[~batch & 1], mirrored()));
  }
  out[threadIdx.x] = sum;
}

// Odd lanes produce for even ones. One pair leaves at once, and the rest as soon as they are done.
__global__ void fiber_partitioned_pipeline(const unsigned* in, unsigned* out) {
  __shared__ unsigned stages[3][threads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 3> state;
  const int pair = threadIdx.x / 2;
  const auto role = threadIdx.x % 2 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, role);
  if (pair == threads) return;
  unsigned sum = 0;
  for (int batch = 0; batch < batches; batch++) {
    if (role == cuda::pipeline_role::producer) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stages[batch % 3][pair], in + batch * threads + pair, 4, pipe);
      pipe.producer_commit();
    } else {
      out[pair] = sum = fold(sum, consume(pipe, stages[batch % 3], threads - 1 - pair));
    }
  }
}

CASE(batches_arrive_whole_and_in_order) {
  std::vector<unsigned> numbers(batches * threads);
  for (int i = 0; i < batches * threads; i++) numbers[i] = input(i);
  unsigned* in = zeros<unsigned>(numbers.size());
  OK(cudaMemcpy(in, numbers.data(), 4 * numbers.size(), cudaMemcpyHostToDevice));
  for (auto kernel : {vector_primitives, vector_group_copies, vector_own_pipeline, vector_barrier,
                      vector_shared_pipeline, fiber_partitioned_pipeline}) {
    unsigned* out = zeros<unsigned>(threads);
    kernel<<<3, kernel == fiber_partitioned_pipeline ? 2 * threads + 2 : threads>>>(in, out);
    const std::vector<unsigned> got = download(out, threads);
    for (int i = 0; i < threads; i++) {
      unsigned sum = 0;
      for (int batch = 0; batch < batches; batch++) sum = fold(sum, input(batch * threads + threads - 1 - i));
      EQUAL(got[i], sum);
    }
  }
}

__global__ void vector_zero_fill(const unsigned long long* in, unsigned long long* out) {
  __shared__ unsigned long long cells[9];
  __shared__ __mbarrier_t barrier;
  if (threadIdx.x == 0) __mbarrier_init(&barrier, 9);
  cells[threadIdx.x] = 1;
  __syncthreads();
  __pipeline_memcpy_async(&cells[threadIdx.x], in, 8, threadIdx.x);
  __pipeline_arrive_on(&barrier);
  const __mbarrier_token_t token = __mbarrier_arrive(&barrier);
  while (!__mbarrier_test_wait(&barrier, token)) {
  }
  out[threadIdx.x] = cells[8 - threadIdx.x];
}

CASE(the_end_of_a_copy_can_be_zeros) {
  unsigned long long *in = zeros<unsigned long long>(1), *out = zeros<unsigned long long>(9);
  OK(cudaMemset(in, 0xff, 8));
  vector_zero_fill<<<1, 9>>>(in, out);
  const auto got = download(out, 9);
  for (int i = 0; i < 9; i++) EQUAL(got[i], i == 8 ? ~0ull : (1ull << 8 * i) - 1);
}

struct CountPhase {
  int* phases;
  __device__ void operator()() { ++*phases; }
};
using GridBarrier = cuda::barrier<cuda::thread_scope_device, CountPhase>;

__global__ void vector_set_up(GridBarrier* barrier, int expected, int* phases) {
  init(barrier, expected, CountPhase{phases});
}

// Block b stays for b phases.
__global__ void vector_dwindle(GridBarrier* barrier, volatile int* phases, int* seen) {
  int sum = 0;
  for (int round = 0; round < blockIdx.x; round++) {
    barrier->arrive_and_wait();
    sum += *phases;
  }
  barrier->arrive_and_drop();
  seen[blockIdx.x] = sum;
}

CASE(a_barrier_in_global_memory_runs_its_completion_once_a_phase) {
  GridBarrier* barrier = zeros<GridBarrier>(1);
  int *phases = zeros<int>(1), *seen = zeros<int>(12);
  vector_set_up<<<1, 1>>>(barrier, 12 * 40, phases);
  vector_dwindle<<<12, 40>>>(barrier, phases, seen);
  EQUAL(value_at(phases), 12);
  for (int block = 0; block < 12; block++) EQUAL(value_at(seen + block), block * (block + 1) / 2);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define MBARRIER(instruction, ...) asm volatile("mbarrier." instruction : __VA_ARGS__ : "memory")
__device__ int has_passed(unsigned barrier, int parity) {
  int passed;
  asm volatile(
      "{ .reg .pred p; mbarrier.test_wait.parity.acquire.cta.shared::cta.b64 p, [%1], %2; selp.s32 %0, 1, 0, "
      "p; }"
      : "=r"(passed)
      : "r"(barrier), "r"(parity)
      : "memory");
  return passed;
}
#endif

__global__ void vector_instructions(int* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned long long word;
  const unsigned barrier = __cvta_generic_to_shared(&word);
  unsigned long long token;
  MBARRIER("init.shared::cta.b64 [%0], 5;", : "r"(barrier));
  *out++ = has_passed(barrier, 1);
  MBARRIER("arrive.noComplete.shared.b64 %0, [%1], 2;", "=l"(token) : "r"(barrier));
  MBARRIER("pending_count.b64 %0, %1;", "=r"(*out++) : "l"(token));
  MBARRIER("arrive_drop.shared.b64 _, [%0], 2;", : "r"(barrier));
  MBARRIER("arrive.expect_tx.release.cta.shared::cta.b64 _, [%0], 64;", : "r"(barrier));
  *out++ = has_passed(barrier, 0);
  MBARRIER("complete_tx.relaxed.cta.shared::cta.b64 [%0], 64;", : "r"(barrier));
  *out++ = has_passed(barrier, 0);
  MBARRIER("arrive.shared.b64 %0, [%1], 2;", "=l"(token) : "r"(barrier));
  *out++ = has_passed(barrier, 1);
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
  asm volatile(
      "{ .reg .pred p; again: mbarrier.try_wait.shared::cta.b64 p, [%0], %1; @!p bra again; }" ::"r"(barrier),
      "l"(token)
      : "memory");
  *out++ = has_passed(barrier, 1);
  MBARRIER("inval.shared.b64 [%0];", : "r"(barrier));
#endif
}

CASE(mbarrier_counts_arrivals_and_transactions) {
  int* out = zeros<int>(6);
  vector_instructions<<<1, 1>>>(out);
  EXPECT(download(out, 6) == std::vector<int>({1, 5, 0, 1, 0, 1}));
}
