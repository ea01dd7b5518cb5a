#pragma once

#include "../thread/thread_operators.cuh"
#include "../util_ptx.cuh"

namespace cub {
namespace detail {

// Gives each lane the reduction, in order, of its own value and those of the later lanes before `end`.
template <class T, class Op>
__HEDDLE_CUB_DEVICE T reduce_lanes(Lanes lanes, T value, Op& op, int end) {
#pragma unroll
  for (int distance = 1; distance < lanes.width; distance *= 2) {
    T later = lanes.down(value, distance);
    if (lanes.rank + distance < end) value = op(value, later);
  }
  return value;
}

template <class T, class Op>
__HEDDLE_CUB_DEVICE T reduce_lanes(Lanes lanes, T value, Op& op) {
  return reduce_lanes(lanes, value, op, lanes.count);
}

#if __CUDA_ARCH__ >= 800
#define __HEDDLE_CUB_REDUX(T, Op, name)                           \
  __HEDDLE_CUB_DEVICE T reduce_lanes(Lanes lanes, T value, Op&) { \
    return __reduce_##name##_sync(lanes.mask(), value);           \
  }
__HEDDLE_CUB_REDUX(int, Sum, add)
__HEDDLE_CUB_REDUX(int, Min, min)
__HEDDLE_CUB_REDUX(int, Max, max)
__HEDDLE_CUB_REDUX(unsigned, Sum, add)
__HEDDLE_CUB_REDUX(unsigned, Min, min)
__HEDDLE_CUB_REDUX(unsigned, Max, max)
#undef __HEDDLE_CUB_REDUX
#endif

}  // namespace detail

// The result is in the first lane.
template <class T, int Threads = 32, int /*architecture*/ = 0>
class WarpReduce {
 public:
  struct TempStorage {};

  __HEDDLE_CUB_DEVICE WarpReduce(TempStorage&) : lanes_(detail::Lanes::logical<Threads>()) {}

  template <class Op>
  __HEDDLE_CUB_DEVICE T Reduce(T input, Op op) {
    return detail::reduce_lanes(lanes_, input, op);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE T Reduce(T input, Op op, int valid_items) {
    return detail::reduce_lanes(lanes_, input, op, CUB_MIN(valid_items, Threads));
  }
  template <class Op, class Flag>
  __HEDDLE_CUB_DEVICE T HeadSegmentedReduce(T input, Flag is_head, Op op) {
    return in_segments(input, lanes_.ballot(is_head) >> 1, op);
  }
  template <class Op, class Flag>
  __HEDDLE_CUB_DEVICE T TailSegmentedReduce(T input, Flag is_tail, Op op) {
    return in_segments(input, lanes_.ballot(is_tail), op);
  }

  __HEDDLE_CUB_DEVICE T Sum(T input) { return Reduce(input, cub::Sum()); }
  __HEDDLE_CUB_DEVICE T Sum(T input, int valid_items) { return Reduce(input, cub::Sum(), valid_items); }
  template <class Flag>
  __HEDDLE_CUB_DEVICE T HeadSegmentedSum(T input, Flag is_head) {
    return HeadSegmentedReduce(input, is_head, cub::Sum());
  }
  template <class Flag>
  __HEDDLE_CUB_DEVICE T TailSegmentedSum(T input, Flag is_tail) {
    return TailSegmentedReduce(input, is_tail, cub::Sum());
  }

 private:
  template <class Op>
  __HEDDLE_CUB_DEVICE T in_segments(T input, unsigned tails, Op& op) {
    return detail::reduce_lanes(lanes_, input, op, __ffs((tails | 1u << (Threads - 1)) & ~0u << lanes_.rank));
  }

  detail::Lanes lanes_;
};

}  // namespace cub
