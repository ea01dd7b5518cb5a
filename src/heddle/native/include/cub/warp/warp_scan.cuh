#pragma once

#include "../thread/thread_operators.cuh"
#include "../util_ptx.cuh"

namespace cub {
namespace detail {

// Inclusive.
template <class T, class Op>
__HEDDLE_CUB_DEVICE T scan_lanes(Lanes lanes, T value, Op& op) {
#pragma unroll
  for (int distance = 1; distance < lanes.width; distance *= 2) {
    T earlier = lanes.up(value, distance);
    if (lanes.rank >= distance) value = op(earlier, value);
  }
  return value;
}

}  // namespace detail

// An aggregate leaves out the initial value. Without one, the first lane's exclusive result is undefined.
template <class T, int Threads = 32, int /*architecture*/ = 0>
class WarpScan {
 public:
  struct TempStorage {};

  __HEDDLE_CUB_DEVICE WarpScan(TempStorage&) : lanes_(detail::Lanes::logical<Threads>()) {}

  __HEDDLE_CUB_DEVICE T Broadcast(T input, unsigned lane) { return lanes_.from(input, lane); }

  template <class Op>
  __HEDDLE_CUB_DEVICE void InclusiveScan(T input, T& output, Op op) {
    output = detail::scan_lanes(lanes_, input, op);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void InclusiveScan(T input, T& output, Op op, T& aggregate) {
    InclusiveScan(input, output, op);
    aggregate = Broadcast(output, Threads - 1);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void InclusiveScan(T input, T& output, T initial, Op op) {
    output = op(initial, detail::scan_lanes(lanes_, input, op));
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void InclusiveScan(T input, T& output, T initial, Op op, T& aggregate) {
    InclusiveScan(input, input, op, aggregate);
    output = op(initial, input);
  }

  template <class Op>
  __HEDDLE_CUB_DEVICE void Scan(T input, T& inclusive, T& exclusive, Op op) {
    InclusiveScan(input, inclusive, op);
    exclusive = lanes_.up(inclusive, 1);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void Scan(T input, T& inclusive, T& exclusive, T initial, Op op) {
    InclusiveScan(input, inclusive, initial, op);
    exclusive = shifted(inclusive, initial);
  }

  template <class Op>
  __HEDDLE_CUB_DEVICE void ExclusiveScan(T input, T& output, Op op) {
    Scan(input, input, output, op);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void ExclusiveScan(T input, T& output, Op op, T& aggregate) {
    InclusiveScan(input, input, op, aggregate);
    output = lanes_.up(input, 1);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void ExclusiveScan(T input, T& output, T initial, Op op) {
    Scan(input, input, output, initial, op);
  }
  template <class Op>
  __HEDDLE_CUB_DEVICE void ExclusiveScan(T input, T& output, T initial, Op op, T& aggregate) {
    InclusiveScan(input, input, initial, op, aggregate);
    output = shifted(input, initial);
  }

  __HEDDLE_CUB_DEVICE void InclusiveSum(T input, T& output) { InclusiveScan(input, output, Sum()); }
  __HEDDLE_CUB_DEVICE void InclusiveSum(T input, T& output, T& aggregate) {
    InclusiveScan(input, output, Sum(), aggregate);
  }
  __HEDDLE_CUB_DEVICE void ExclusiveSum(T input, T& output) { ExclusiveScan(input, output, T(), Sum()); }
  __HEDDLE_CUB_DEVICE void ExclusiveSum(T input, T& output, T& aggregate) {
    ExclusiveScan(input, output, T(), Sum(), aggregate);
  }

 private:
  __HEDDLE_CUB_DEVICE T shifted(T inclusive, T initial) {
    const T earlier = lanes_.up(inclusive, 1);
    return lanes_.rank ? earlier : initial;
  }

  detail::Lanes lanes_;
};

}  // namespace cub
