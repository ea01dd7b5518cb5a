#pragma once

#include "../detail/arrangements.cuh"
#include "../warp/warp_reduce.cuh"

namespace cub {

// All are by warps, which keeps the order of the operands.
enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};

// The result is in the first thread.
template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1,
          int /*architecture*/ = 0>
class BlockReduce {
  using Block = detail::Block<X, Y, Z>;

 public:
  struct TempStorage {
    Uninitialized<T> of_warps[Block::warps];
  };

  __HEDDLE_CUB_DEVICE BlockReduce() : BlockReduce(detail::own_storage<TempStorage>()) {}
  __HEDDLE_CUB_DEVICE BlockReduce(TempStorage& storage) : storage_(storage) {}

  template <class Op>
  __HEDDLE_CUB_DEVICE T Reduce(T input, Op op) {
    return across_warps(detail::reduce_lanes(Block().warp(), input, op), op, Block::threads);
  }
  template <int Items, class Op>
  __HEDDLE_CUB_DEVICE T Reduce(T (&inputs)[Items], Op op) {
    return Reduce(detail::reduce_items<Items>(inputs, op), op);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE T Reduce(T input, Op op, int valid_threads) {
    const detail::Lanes lanes = Block().warp();
    const int end = CUB_MIN(lanes.count, valid_threads - (Block().rank() & ~31));
    return across_warps(detail::reduce_lanes(lanes, input, op, end), op, valid_threads);
  }

  __HEDDLE_CUB_DEVICE T Sum(T input) { return Reduce(input, cub::Sum()); }
  template <int Items>
  __HEDDLE_CUB_DEVICE T Sum(T (&inputs)[Items]) {
    return Reduce(inputs, cub::Sum());
  }
  __HEDDLE_CUB_DEVICE T Sum(T input, int valid_threads) { return Reduce(input, cub::Sum(), valid_threads); }

 private:
  template <class Op>
  __HEDDLE_CUB_DEVICE T across_warps(T total, Op& op, int valid_threads) {
    const int thread = Block().rank();
    if (thread % 32 == 0 && thread) storage_.of_warps[thread / 32].Alias() = total;
    __syncthreads();
    if (thread == 0) {
#pragma unroll
      for (int warp = 1; warp < Block::warps; warp++) {
        if (warp * 32 < valid_threads) total = op(total, storage_.of_warps[warp].Alias());
      }
    }
    return total;
  }

  TempStorage& storage_;
};

}  // namespace cub
