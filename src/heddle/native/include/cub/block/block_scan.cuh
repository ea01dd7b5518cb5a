#pragma once

#include "../detail/arrangements.cuh"
#include "../warp/warp_scan.cuh"

namespace cub {

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

// An aggregate leaves out the initial value. A callback is called by the first warp, with the aggregate, and
// its first lane's result comes before the block. With neither, the first exclusive result is undefined.
template <class T, int X, BlockScanAlgorithm Algorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1,
          int /*architecture*/ = 0>
class BlockScan {
  using Block = detail::Block<X, Y, Z>;

 public:
  struct TempStorage {
    Uninitialized<T> of_warps[Block::warps], before_block;
  };

  __HEDDLE_CUB_DEVICE BlockScan() : BlockScan(detail::own_storage<TempStorage>()) {}
  __HEDDLE_CUB_DEVICE BlockScan(TempStorage& storage) : storage_(storage) {}

// Each form takes one item a thread, or an array. The variable arguments are its further template parameters.
#define __HEDDLE_CUB_LIST(...) __VA_ARGS__
#define __HEDDLE_CUB_SCAN(name, is_inclusive, parameters, arguments, ...)                           \
  template <int Items = 1 __VA_ARGS__>                                                              \
  __HEDDLE_CUB_DEVICE void name(T input, T& output __HEDDLE_CUB_LIST parameters) {                  \
    scan<is_inclusive, 1>(&input, &output, __HEDDLE_CUB_LIST arguments);                            \
  }                                                                                                 \
  template <int Items __VA_ARGS__>                                                                  \
  __HEDDLE_CUB_DEVICE void name(T(&input)[Items], T(&output)[Items] __HEDDLE_CUB_LIST parameters) { \
    scan<is_inclusive, Items>(input, output, __HEDDLE_CUB_LIST arguments);                          \
  }
#define __HEDDLE_CUB_SCANS(Kind, is_inclusive, zero)                                                        \
  __HEDDLE_CUB_SCAN(Kind##Sum, is_inclusive, (), (Sum(), zero), )                                           \
  __HEDDLE_CUB_SCAN(Kind##Sum, is_inclusive, (, T & aggregate), (Sum(), zero, &aggregate), )                \
  __HEDDLE_CUB_SCAN(Kind##Sum, is_inclusive, (, Callback & callback), (Sum(), &callback), , class Callback) \
  __HEDDLE_CUB_SCAN(Kind##Scan, is_inclusive, (, Op op), (op, NoSeed()), , class Op)                        \
  __HEDDLE_CUB_SCAN(Kind##Scan, is_inclusive, (, Op op, T & aggregate), (op, NoSeed(), &aggregate), ,       \
                    class Op)                                                                               \
  __HEDDLE_CUB_SCAN(Kind##Scan, is_inclusive, (, T initial, Op op), (op, Seed{initial}), , class Op)        \
  __HEDDLE_CUB_SCAN(Kind##Scan, is_inclusive, (, T initial, Op op, T & aggregate),                          \
                    (op, Seed{initial}, &aggregate), , class Op)                                            \
  __HEDDLE_CUB_SCAN(Kind##Scan, is_inclusive, (, Op op, Callback & callback), (op, &callback), , class Op,  \
                    class Callback)
  __HEDDLE_CUB_SCANS(Inclusive, true, NoSeed())
  __HEDDLE_CUB_SCANS(Exclusive, false, Seed{T()})
#undef __HEDDLE_CUB_SCANS
#undef __HEDDLE_CUB_SCAN
#undef __HEDDLE_CUB_LIST

 private:
  struct NoSeed {};
  struct Seed {
    T value;
  };

  template <bool IsInclusive, int Items, class Op, class Start>
  __HEDDLE_CUB_DEVICE void scan(T* input, T* output, Op op, Start start, T* aggregate = nullptr) {
    const int thread = Block().rank();
    const detail::Lanes lanes = Block().warp();
    const T through_lane = detail::scan_lanes(lanes, detail::reduce_items<Items>(input, op), op);
    T before = lanes.up(through_lane, 1);
    if (lanes.rank == lanes.count - 1) storage_.of_warps[thread / 32].Alias() = through_lane;
    __syncthreads();

    T total = storage_.of_warps[0].Alias(), before_warp = total;
#pragma unroll
    for (int warp = 1; warp < Block::warps; warp++) {
      if (warp == thread / 32) before_warp = total;
      total = op(total, storage_.of_warps[warp].Alias());
    }
    if (thread >= 32) before = lanes.rank ? T(op(before_warp, before)) : before_warp;

    T seed = total;
    const bool is_seeded = find_seed(start, seed);
    if (is_seeded) before = thread ? T(op(seed, before)) : seed;
#pragma unroll
    for (int i = 0; i < Items; i++) {
      const T after = i || thread || is_seeded ? T(op(before, input[i])) : input[i];
      output[i] = IsInclusive ? after : before;
      before = after;
    }
    if (aggregate) *aggregate = total;
    // Programs reuse the storage at once where raking, whose threads read only their own slots, lets them.
    if (Algorithm != BLOCK_SCAN_WARP_SCANS) __syncthreads();
  }

  // `seed` comes in as the aggregate.
  __HEDDLE_CUB_DEVICE bool find_seed(NoSeed, T&) { return false; }
  __HEDDLE_CUB_DEVICE bool find_seed(Seed given, T& seed) { return seed = given.value, true; }
  template <class Callback>
  __HEDDLE_CUB_DEVICE bool find_seed(Callback* callback, T& seed) {
    if (Block().rank() < 32) seed = (*callback)(seed);
    if (Block().rank() == 0) storage_.before_block.Alias() = seed;
    __syncthreads();
    return seed = storage_.before_block.Alias(), true;
  }

  TempStorage& storage_;
};

}  // namespace cub
