// Reductions across a tile or a coalesced group. Every thread gets the result.
#pragma once

#include "scan.h"

#ifdef __CUDACC__
#pragma clang system_header

namespace cooperative_groups {
namespace __detail {

// Sets `value` and returns true if one instruction does this reduction.
template <class Value, class Operator>
__HEDDLE_DEVICE bool reduce_in_hardware(unsigned, Value&, const Operator&) {
  return false;
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#define __HEDDLE_REDUX(Value, Operator, name, Operand)                                              \
  __HEDDLE_DEVICE bool reduce_in_hardware(unsigned members, Value& value, const Operator<Value>&) { \
    value = __reduce_##name##_sync(members, Operand(value));                                        \
    return true;                                                                                    \
  }
#define __HEDDLE_REDUXES(Value)                 \
  __HEDDLE_REDUX(Value, plus, add, Value)       \
  __HEDDLE_REDUX(Value, less, min, Value)       \
  __HEDDLE_REDUX(Value, greater, max, Value)    \
  __HEDDLE_REDUX(Value, bit_and, and, unsigned) \
  __HEDDLE_REDUX(Value, bit_or, or, unsigned)   \
  __HEDDLE_REDUX(Value, bit_xor, xor, unsigned)
__HEDDLE_REDUXES(int)
__HEDDLE_REDUXES(unsigned)
#undef __HEDDLE_REDUXES
#undef __HEDDLE_REDUX
#endif

template <unsigned Size, class Value, class Operator>
__HEDDLE_DEVICE Value reduce_group(const NarrowTile<Size>& tile, Value value, Operator& combine) {
  // The instruction serves one set of lanes at a time, whereas shuffles serve all the tiles of a warp at
  // once.
  if (Size == 32 && reduce_in_hardware(whole_warp, value, combine)) return value;
#pragma unroll
  for (unsigned step = Size / 2; step; step /= 2) value = combine(value, tile.shfl_xor(value, step));
  return value;
}

template <class Value, class Operator>
__HEDDLE_DEVICE Value reduce_group(const coalesced_group& group, Value value, Operator& combine) {
  if (reduce_in_hardware(Access::lanes(group), value, combine)) return value;
  return group.shfl(scan(group, value, combine), group.size() - 1);
}

template <unsigned Size, class Value, class Operator>
__HEDDLE_DEVICE Value reduce_group(const WideTile<Size>& tile, Value value, Operator& combine) {
  const auto warp = tiled_partition<32>(this_thread_block());
  value = tile.__from_warp(reduce_group(warp, value, combine), 0, lane());
  return reduce_group(tiled_partition<Size / 32>(warp), value, combine);
}

}  // namespace __detail

template <class Group, class Value, class Operator>
__HEDDLE_DEVICE auto reduce(const Group& group, Value value, Operator&& combine)
    -> __detail::Plain<decltype(combine(value, value))> {
  return __detail::reduce_group(group, __detail::Plain<decltype(combine(value, value))>(value), combine);
}

// One thread stores or folds in the result. The others see it after the group's next sync.
template <class Group, class Atomic, class Value, class Operator>
__HEDDLE_DEVICE void reduce_update_async(const Group& group, Atomic&& atomic, Value value,
                                         Operator&& combine) {
  const auto total = cooperative_groups::reduce(group, value, combine);
  if (group.thread_rank() == 0) __detail::update_atomic(atomic, total, combine);
}

template <class Group, class Atomic, class Value, class Operator>
__HEDDLE_DEVICE auto reduce_store_async(const Group& group, Atomic&& atomic, Value value, Operator&& combine)
    -> decltype(atomic.store(value)) {
  const auto total = cooperative_groups::reduce(group, value, combine);
  if (group.thread_rank() == 0) atomic.store(total, __detail::Relaxed());
}

template <class Group, class Result, class Value, class Operator>
__HEDDLE_DEVICE void reduce_store_async(const Group& group, Result* result, Value value, Operator&& combine) {
  const auto total = cooperative_groups::reduce(group, value, combine);
  if (group.thread_rank() == 0) *result = total;
}

}  // namespace cooperative_groups
#endif
