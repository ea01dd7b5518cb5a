// Reduces ranges, a block each. The operator must commute.
#pragma once

#include "../block/block_reduce.cuh"
#include "dispatch.cuh"

namespace cub {
namespace detail {

// The range is not empty. The result is in the first thread.
template <class Total, class Input, class Op>
__HEDDLE_CUB_DEVICE Total reduce_range(Input input, Count begin, Count end, Op& op) {
  constexpr int items = items_in(64, sizeof(Total));
  Count next = begin + threadIdx.x;
  Total total = Total(input[next < end ? next : begin]);
  next += tile_threads;
  for (begin += tile_threads; end - begin >= items * tile_threads; begin += items * tile_threads) {
#pragma unroll
    for (int i = 0; i < items; i++) total = op(total, input[next + i * tile_threads]);
    next += items * tile_threads;
  }
  const int valid_threads = int(CUB_MIN(end - begin, 0)) + tile_threads;
  for (; next < end; next += tile_threads) total = op(total, input[next]);
  return BlockReduce<Total, tile_threads>().Reduce(total, op, valid_threads);
}

template <class Total, class Input, class Op>
__global__ void __launch_bounds__(tile_threads)
    reduce_ranges(Input input, Total* totals, Ranges ranges, Op op) {
  const Total total = reduce_range<Total>(input, ranges.begin(), ranges.end(), op);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// An ending stores the result of a segment, given its total or, if it is empty, nothing.
template <class Total, class Input, class Begins, class Ends, class Op, class Ending>
__global__ void __launch_bounds__(tile_threads)
    reduce_segments(Input input, Begins begins, Ends ends, Op op, Ending ending) {
  const Count begin = begins[blockIdx.x], end = ends[blockIdx.x];
  if (begin < end) {
    Total total = reduce_range<Total>(input, begin, end, op);
    if (threadIdx.x == 0) ending.store(blockIdx.x, begin, op, total);
  } else if (threadIdx.x == 0) {
    ending.store_empty(blockIdx.x);
  }
}

template <class Output, class Seed>
struct Seeded {
  Output output;
  Seed seed;

  template <class Op, class Total>
  __HEDDLE_CUB_DEVICE void store(int segment, Count, Op& op, Total& total) {
    output[segment] = op(seed, total);
  }
  __HEDDLE_CUB_DEVICE void store_empty(int segment) { output[segment] = seed; }
};

// An extreme value, and its place in its segment.
template <class Output, class Pair>
struct Located {
  Output output;
  typename Pair::Value of_nothing;

  template <class Op, class Total>
  __HEDDLE_CUB_DEVICE void store(int segment, Count begin, Op&, Total& total) {
    output[segment] = Pair(total.key - begin, total.value);
  }
  __HEDDLE_CUB_DEVICE void store_empty(int segment) { output[segment] = Pair(1, of_nothing); }
};

struct Bound {
  Count value;
  __HEDDLE_CUB_DEVICE Count operator[](int) const { return value; }
};

template <class Total, class Input, class Op, class Ending>
cudaError_t reduce(Scratch scratch, Input input, Count items, Op op, Ending ending, cudaStream_t stream) {
  constexpr int tile = tile_threads * items_in(64, sizeof(Total));
  Total* const totals = scratch.take<Total>(Ranges::most(items, tile));
  if (scratch.stops(items)) return scratch.status;
  Ranges ranges;
  __HEDDLE_CUB_TRY(ranges.divide(items, tile, 8));
  if (items) reduce_ranges<<<ranges.blocks, tile_threads, 0, stream>>>(input, totals, ranges, op);
  reduce_segments<Total>
      <<<1, tile_threads, 0, stream>>>(totals, Bound{0}, Bound{items ? ranges.blocks : 0}, op, ending);
  return cudaPeekAtLastError();
}

}  // namespace detail
}  // namespace cub
