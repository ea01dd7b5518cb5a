// cuda::atomic and cuda::atomic_ref, alone and with the collectives that update them.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <algorithm>
#include <cuda/atomic>
#include <cuda/std/limits>

#include "../../runtime/programs/cases.h"

namespace cg = cooperative_groups;

constexpr int blocks = 5, threads = 64, total = blocks * threads;

struct Pair {
  short low, high;
};

struct Tallies {
  cuda::atomic<int> count{0};
  cuda::atomic<long long, cuda::thread_scope_device> least{cuda::std::numeric_limits<long long>::max()};
  cuda::atomic<float> largest{-1}, sum{0};
  cuda::atomic<unsigned char> bits{0};
  cuda::atomic<Pair> pair{Pair{0, 0}};
  cuda::std::atomic<int*> cursor{nullptr};
  unsigned plain = 1000;
};

__host__ __device__ void update(Tallies& tallies, int me) {
  ++tallies.count;
  tallies.least.fetch_min(7 - (long long)me * me, cuda::memory_order_relaxed);
  tallies.largest.fetch_max(me / 2.f);
  tallies.sum.fetch_add(0.5f, cuda::std::memory_order_acq_rel);
  tallies.bits |= 1 << me % 7;
  Pair seen = tallies.pair.load(cuda::memory_order_acquire);
  while (!tallies.pair.compare_exchange_weak(seen, Pair{short(seen.low + 1), short(seen.high - 2)})) {
  }
  *tallies.cursor++ = me;
  cuda::atomic_ref<unsigned, cuda::thread_scope_device>(tallies.plain).fetch_sub(3);
}

__global__ void update_all(Tallies* tallies) { update(*tallies, blockIdx.x * threads + threadIdx.x); }

CASE(every_operation_works_on_the_device_and_on_the_host) {
  Tallies* tallies;
  int* slots;
  OK(cudaMallocManaged(&tallies, sizeof(Tallies)));
  OK(cudaMallocManaged(&slots, (total + 1) * sizeof(int)));
  (new (tallies) Tallies)->cursor = slots;
  update_all<<<blocks, threads>>>(tallies);
  OK(cudaDeviceSynchronize());
  update(*tallies, total);
  EQUAL(tallies->count, total + 1);
  EQUAL(tallies->least.load(), 7 - total * total);
  EXPECT(tallies->largest == total / 2.f && tallies->sum == (total + 1) / 2.f);
  EQUAL(tallies->bits.exchange(0), 127);
  EQUAL(tallies->pair.load().high, -2 * (total + 1));
  EQUAL(tallies->plain, 1000 - 3 * (total + 1));
  std::sort(slots, tallies->cursor.load());
  for (int i = 0; i <= total; i++) EQUAL(slots[i], i);
}

// Each thread claims a run of `runs`, whose length depends on its rank, and fills it with ones.
__global__ void collect(int* results, int* runs) {
  using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  const int me = cg::this_grid().thread_rank(), length = me % 3;
  Counter sum(results[0]), largest(results[1]), next(results[2]), bits(results[3]);
  cg::reduce_update_async(tile, sum, me, cg::plus<int>());
  cg::reduce_update_async(tile, largest, me, [](int a, int b) { return a > b ? a : b; });
  const int start = cg::exclusive_scan_update(tile, next, length);
  for (int i = 0; i < length; i++) atomicAdd(&runs[start + i], 1);
  if (!(cg::inclusive_scan_update(tile, bits, 1 << me % 20, cg::bit_or<int>()) >> me % 20 & 1)) __trap();
  if (me < 16) cg::reduce_store_async(tile, &results[4], me, cg::plus<int>());
  cg::invoke_one(tile, [&](int step) { atomicAdd(&results[5], step); }, 2);
}

CASE(groups_update_atomics_once_for_all_their_threads) {
  int *results = zeros<int>(6), *runs = zeros<int>(total);
  collect<<<blocks, threads>>>(results, runs);
  EXPECT(download(results, 6) == std::vector<int>({total * (total - 1) / 2, total - 1, total - 1,
                                                   (1 << 20) - 1, 120, 2 * total / 16}));
  const std::vector<int> got = download(runs, total);
  for (int i = 0; i < total; i++) EQUAL(got[i], i < total - 1);
}
