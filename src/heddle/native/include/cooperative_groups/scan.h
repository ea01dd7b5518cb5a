// Prefix sums, and their like, across a tile or a coalesced group.
#pragma once

#include <cooperative_groups.h>

#ifdef __CUDACC__
#pragma clang system_header

#include <heddle/groups/operators.h>

namespace cooperative_groups {
namespace __detail {

// Hillis and Steele's scan. As under nvcc, the earlier value is the right operand.
template <class Group, class Value, class Operator>
__HEDDLE_DEVICE Value scan_step(const Group& group, Value value, Operator& combine, unsigned step) {
  const Value earlier = group.shfl_up(value, step);
  return group.thread_rank() >= step ? Value(combine(value, earlier)) : value;
}

template <unsigned Size, class Value, class Operator>
__HEDDLE_DEVICE Value scan(const NarrowTile<Size>& tile, Value value, Operator& combine) {
#pragma unroll
  for (unsigned step = 1; step < Size; step *= 2) value = scan_step(tile, value, combine, step);
  return value;
}

template <class Value, class Operator>
__HEDDLE_DEVICE Value scan(const coalesced_group& group, Value value, Operator& combine) {
  for (unsigned step = 1; step < group.size(); step *= 2) value = scan_step(group, value, combine, step);
  return value;
}

template <unsigned Size, class Value, class Operator>
__HEDDLE_DEVICE Value scan(const WideTile<Size>& tile, Value value, Operator& combine) {
  const auto warp = tiled_partition<32>(this_thread_block());
  const auto one_for_each_warp = tiled_partition<Size / 32>(warp);
  const unsigned index = tile.thread_rank() / 32;
  value = scan(warp, value, combine);
  const Value totals = scan(one_for_each_warp, tile.__from_warp(value, 31, lane()), combine);
  const Value earlier = one_for_each_warp.shfl(totals, index - 1);
  return index ? Value(combine(value, earlier)) : value;
}

// The value of the thread ranked just below. The first thread's result means nothing.
template <class Group, class Value>
__HEDDLE_DEVICE auto from_previous(const Group& group, Value value) -> decltype(group.shfl_up(value, 1)) {
  return group.shfl_up(value, 1);
}

template <unsigned Size, class Value>
__HEDDLE_DEVICE Value from_previous(const WideTile<Size>& tile, Value value) {
  const Value across = tile.__from_warp(value, 31, tile.thread_rank() / 32 - 1);
  const Value within = shfl_up(whole_warp, value, 1);
  return lane() ? within : across;
}

// The last thread folds the group's total into the atomic, and all learn what it held before.
template <class Group, class Atomic, class Value, class Operator>
__HEDDLE_DEVICE Value reserve(const Group& group, Atomic& atomic, Value scanned, Operator& combine) {
  const unsigned last = group.size() - 1;
  return group.shfl(group.thread_rank() == last ? update_atomic(atomic, scanned, combine) : scanned, last);
}

}  // namespace __detail

template <class Group, class Value, class Operator = plus<Value>>
__HEDDLE_DEVICE Value inclusive_scan(const Group& group, Value value, Operator combine = {}) {
  return __detail::scan(group, value, combine);
}

// The first thread gets a value-initialised result, whatever the operator.
template <class Group, class Value, class Operator = plus<Value>>
__HEDDLE_DEVICE Value exclusive_scan(const Group& group, Value value, Operator combine = {}) {
  const Value earlier = __detail::from_previous(group, __detail::scan(group, value, combine));
  return group.thread_rank() ? earlier : Value{};
}

template <class Group, class Atomic, class Value, class Operator = plus<Value>>
__HEDDLE_DEVICE Value inclusive_scan_update(const Group& group, Atomic&& atomic, Value value,
                                            Operator combine = {}) {
  value = __detail::scan(group, value, combine);
  return combine(value, __detail::reserve(group, atomic, value, combine));
}

template <class Group, class Atomic, class Value, class Operator = plus<Value>>
__HEDDLE_DEVICE Value exclusive_scan_update(const Group& group, Atomic&& atomic, Value value,
                                            Operator combine = {}) {
  value = __detail::scan(group, value, combine);
  const Value start = __detail::reserve(group, atomic, value, combine);
  const Value earlier = __detail::from_previous(group, value);
  return group.thread_rank() ? Value(combine(earlier, start)) : start;
}

}  // namespace cooperative_groups
#endif
