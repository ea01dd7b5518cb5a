// Dividing a group into smaller ones.
#pragma once

#include "coalesced.h"
#include "implicit.h"
#include "tile.h"

namespace cooperative_groups {
namespace __detail {

template <unsigned Size>
constexpr __HEDDLE_DEVICE bool has_room(const thread_group*) {
  return true;
}
template <unsigned Size>
__device__ bool has_room(const coalesced_group*) = delete;  // Its tiles need not be runs of lanes.
template <unsigned Size, unsigned ParentSize>
constexpr __HEDDLE_DEVICE bool has_room(const thread_block_tile<ParentSize>*) {
  return Size <= ParentSize;
}

template <class Parent>
__HEDDLE_DEVICE coalesced_group split_in_order(const Parent& parent, unsigned size) {
  if (size - 1 >= 32 || (size & (size - 1))) __trap();
  const unsigned members = Access::lanes(parent), first = rank_among(members) & -size;
  const unsigned onward = members & ~lanes_below(lane_of_rank(members, first));
  const unsigned beyond = __popc(onward) > size ? ~lanes_below(lane_of_rank(onward, size)) : 0;
  const unsigned shift = __ffs(size) - 1;
  return Access::make<coalesced_group>(onward & ~beyond, unsigned(parent.thread_rank() >> shift),
                                       unsigned((parent.num_threads() + size - 1) >> shift));
}

// The parts are numbered in order of their first lanes.
template <class Label>
__HEDDLE_DEVICE coalesced_group split_by_label(unsigned members, Label label) {
  const unsigned alike = lanes_alike(members, label), leader = __ffs(alike) - 1;
  const unsigned leaders = __ballot_sync(members, lane() == leader);
  return Access::make<coalesced_group>(alike, __popc(leaders & lanes_below(leader)), __popc(leaders));
}

__HEDDLE_DEVICE coalesced_group split_in_two(unsigned members, bool side) {
  const unsigned ayes = __ballot_sync(members, side);
  const bool is_split = ayes && ayes != members;
  return Access::make<coalesced_group>(members & (side ? ayes : ~ayes), unsigned(side && is_split),
                                       1u + is_split);
}

template <unsigned Size>
__HEDDLE_DEVICE unsigned lanes_to_split(const thread_block_tile<Size>&) {
  static_assert(Size <= 32, "only a group within one warp can be partitioned by label");
  return tile_lanes(Size);
}
__HEDDLE_DEVICE unsigned lanes_to_split(const coalesced_group& group) { return Access::lanes(group); }

}  // namespace __detail

template <unsigned Size, class Parent>
__HEDDLE_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  static_assert(__detail::has_room<Size>((const Parent*)nullptr), "a tile cannot be larger than its parent");
  return __detail::Access::make<thread_block_tile<Size, Parent>>(parent);
}

// With a size that is known only at run time. One that is not a power of two up to 32 stops the kernel.
__HEDDLE_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  return __detail::split_in_order(parent, size);
}
__HEDDLE_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  return __detail::split_in_order(parent, size);
}

template <class Parent, class Label>
__HEDDLE_DEVICE coalesced_group labeled_partition(const Parent& parent, Label label) {
  return __detail::split_by_label(__detail::lanes_to_split(parent), label);
}

template <class Parent>
__HEDDLE_DEVICE coalesced_group binary_partition(const Parent& parent, bool side) {
  return __detail::split_in_two(__detail::lanes_to_split(parent), side);
}

__HEDDLE_DEVICE thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

// Where CUDA 11 kept tiles of several warps.
namespace experimental {
using cooperative_groups::this_thread_block;
using cooperative_groups::tiled_partition;
template <unsigned CommunicationSize = 8, unsigned MaxBlockSize = 1024>
using block_tile_memory = cooperative_groups::block_tile_memory<MaxBlockSize>;
}  // namespace experimental

}  // namespace cooperative_groups
