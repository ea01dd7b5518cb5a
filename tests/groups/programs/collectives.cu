// Every kind of group runs the same collectives, and the host works out the answers from who is in which
// group.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

// These come with cooperative_groups.h.
static_assert(sizeof(__half) == sizeof(__nv_bfloat16) && cuda::std::is_integral<uint32_t>::value, "");

#include <algorithm>
#include <functional>

#include "../../backend/programs/expect.cuh"

namespace cg = cooperative_groups;

constexpr int threads = 256;

// Neither a whole number of words nor default-constructible, and composing two does not commute.
struct Affine {
  __host__ __device__ Affine(int scale, int shift) : scale(scale), shift(shift), depth(1) {}
  unsigned short scale, shift, depth;
};
struct After {
  __host__ __device__ Affine operator()(Affine b, Affine a) const {
    Affine both(a.scale * unsigned(b.scale), a.shift * unsigned(b.scale) + b.shift);
    both.depth = a.depth + b.depth;
    return both;
  }
};

// clang-format off
#define FIELDS(_) \
  _(rank) _(size) _(erased) _(last) _(any) _(all) _(sum) _(largest) _(inclusive) _(exclusive) _(ordered) \
  _(once) _(up) _(down) _(ballot) _(match) _(agree) _(meta_rank) _(meta_size)
// clang-format on
#define DECLARE(field) long long field;
struct Results {
  FIELDS(DECLARE)
};

__host__ __device__ int input(int thread) { return (thread * 2654435761u >> 20) % 100 - 20; }
__device__ int me() { return cg::this_thread_block().thread_rank(); }

// Passes each value to the next rank through shared memory, knowing nothing of the group's type.
__device__ __noinline__ int rotate(cg::thread_group group, int first_thread_of_group) {
  __shared__ int cells[threads * 32];
  int* mine = cells + first_thread_of_group * 32;
  mine[group.thread_rank()] = input(me());
  cg::sync(group);
  const int taken = mine[(group.thread_rank() + 1) % group.size()];
  group.sync();
  return taken;
}

template <class Group>
__device__ void in_any_group(const Group& group, Results& out) {
  const int value = input(me());
  out.rank = group.thread_rank();
  out.size = group.num_threads();
  out.meta_rank = group.meta_group_rank();
  out.meta_size = group.meta_group_size();
  out.erased = rotate(group, group.shfl(me(), 0));
  out.last = group.shfl(value * 0x100000001ll, group.size() - 1);
  out.any = group.any(value == 7) != 0;
  out.all = group.all(value > -19) != 0;
  out.sum = cg::reduce(group, value, cg::plus<int>());
  out.largest = cg::reduce(group, double(value), cg::greater<double>());
  out.inclusive = cg::inclusive_scan(group, value);
  out.exclusive = cg::exclusive_scan(group, value, cg::plus<int>());
  const Affine map = cg::inclusive_scan(group, Affine(2 * value + 1, me()), After());
  out.ordered = map.shift + 65536 * map.depth;
  out.once = cg::invoke_one_broadcast(group, [](int given) { return given + 1; }, 41);
}

template <class Group>
__device__ void in_warp(const Group& group, Results& out) {
  in_any_group(group, out);
  const int value = input(me());
  const int up = group.shfl_up(value, 2), down = group.shfl_down(value, 3);
  out.up = group.thread_rank() >= 2 ? up : 0;
  out.down = group.thread_rank() + 3 < group.size() ? down : 0;
  out.ballot = group.ballot(value & 1);
  out.match = group.match_any((long long)(value & 3) << 32);
  int agreed;
  out.agree = group.match_all(value > -19, agreed);
  out.agree += agreed ? 1ll << 32 : 0;
}

__global__ void warps(Results* out) { in_warp(cg::tiled_partition<32>(cg::this_thread_block()), out[me()]); }

__global__ void nested_tiles(Results* out) {
  cg::thread_block_tile<16> half = cg::tiled_partition<16>(cg::this_thread_block());
  in_warp(cg::tiled_partition<4>(half), out[me()]);
}

__global__ void labels(Results* out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  in_warp(cg::labeled_partition(warp, me() % 32 % 3), out[me()]);
}

// A partition of a partition, in a branch that some lanes skip.
__global__ void sparse(Results* out) {
  cg::coalesced_group side = cg::binary_partition(cg::coalesced_threads(), input(me()) > 0);
  if (input(me()) > 0) in_warp(cg::tiled_partition(side, 8), out[me()]);
}

__global__ void dynamic_tiles(Results* out, int size) {
  cg::thread_group tile = cg::tiled_partition(cg::this_thread_block(), size);
  out[me()].erased = rotate(tile, me() - tile.thread_rank());
}

// The tiles run different numbers of rounds, so a barrier for the whole block would not do.
__global__ void wide_tiles(Results* out) {
  __shared__ cg::block_tile_memory<threads> memory;
  auto half = cg::tiled_partition<128>(cg::this_thread_block(memory));
  auto quarter = cg::tiled_partition<64>(half);
  for (int round = 0; round <= me() / 64; round++) in_any_group(quarter, out[me()]);
  in_any_group(half, out[threads + me()]);
}

// `members` are in order of rank.
Results model(int thread, const std::vector<int>& members, bool in_warp) {
  const int rank = std::find(members.begin(), members.end(), thread) - members.begin(), size = members.size();
  Results r = {rank, size, input(members[(rank + 1) % size]), input(members.back()) * 0x100000001ll, 0, 1,
               0,    -99};
  Affine map(1, 0);
  bool agreed = true;
  for (int i = 0; i < size; i++) {
    const int value = input(members[i]);
    r.any |= value == 7;
    r.all &= value > -19;
    r.sum += value;
    r.largest = std::max<long long>(r.largest, value);
    if (i < rank) r.exclusive = r.sum;
    if (i <= rank) r.inclusive = r.sum, map = After()(Affine(2 * value + 1, members[i]), map);
    if (!in_warp) continue;
    if (i == rank - 2) r.up = value;
    if (i == rank + 3) r.down = value;
    r.ballot |= (long long)(value & 1) << i;
    r.match |= (long long)((value & 3) == (input(thread) & 3)) << i;
    agreed &= (value > -19) == (input(thread) > -19);
  }
  r.ordered = map.shift + 65536 * (rank + 1);
  r.once = 42;
  r.agree = in_warp && agreed ? (1ll << size) - 1 + (1ll << 32) : 0;
  return r;
}

using OfThread = std::function<int(int)>;

// Threads with the same `part` of the same `parent` form a group. Those with a negative part write nothing.
void check(const char* name, const Results* got, OfThread parent, OfThread part, bool in_warp = true) {
  ++checks;
  cudaDeviceSynchronize();
  if (cudaError_t error = cudaGetLastError()) std::printf("%s: %s\n", name, cudaGetErrorName(error));
  for (int thread = 0; thread < threads; thread++) {
    if (part(thread) < 0) continue;
    std::vector<int> members;
    int parts = 0;
    for (int other = 0; other < threads; other++) {
      if (parent(other) != parent(thread)) continue;
      parts = std::max(parts, part(other) + 1);
      if (part(other) == part(thread)) members.push_back(other);
    }
    Results wanted = model(thread, members, in_warp);
    wanted.meta_rank = part(thread);
    wanted.meta_size = parts;
#define COMPARE(field)                                                                      \
  if (got[thread].field != wanted.field)                                                    \
    return (void)std::printf("%s: thread %d has " #field " %lld, not %lld\n", name, thread, \
                             got[thread].field, wanted.field);
    FIELDS(COMPARE)
  }
}

int main() {
  Results* out = managed<Results>(2 * threads);
  const auto block = [](int) { return 0; };
  const auto warp = [](int t) { return t / 32; };
  wide_tiles<<<1, threads>>>(out);
  check("64 of 128", out, [](int t) { return t / 128; }, [](int t) { return t % 128 / 64; }, false);
  check("128", out + threads, block, [](int t) { return t / 128; }, false);
  warps<<<1, dim3(32, 4, 2)>>>(out);
  check("warps", out, block, warp);
  nested_tiles<<<1, threads>>>(out);
  check("4 of 16", out, [](int t) { return t / 16; }, [](int t) { return t % 16 / 4; });
  labels<<<1, threads>>>(out);
  check("labels", out, warp, [](int t) { return t % 32 % 3; });
  sparse<<<1, threads>>>(out);
  check("sparse", out, warp, [](int t) {
    int rank = 0;
    for (int other = t & ~31; other < t; other++) rank += input(other) > 0;
    return input(t) > 0 ? rank / 8 : -1;
  });

  dynamic_tiles<<<1, threads>>>(out, 8);
  cudaDeviceSynchronize();
  std::vector<long long> got, wanted;
  for (int t = 0; t < threads; t++)
    got.push_back(out[t].erased), wanted.push_back(input(t / 8 * 8 + (t + 1) % 8));
  expect_equal("dynamic tiles", got.data(), wanted);
  return finish();
}
