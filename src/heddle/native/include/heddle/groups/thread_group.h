// The base of every group. It can stand for any of them, and tests at run time which; once inlined, that test
// folds away. The derived classes hide its members with their own.
#pragma once

#include "primitives.h"

namespace cooperative_groups {

class thread_group {
 public:
  __HEDDLE_DEVICE void sync() const {
    if (level_ == Level::lanes) __syncwarp(members_);
    if (level_ == Level::warps) __detail::sync_warps(members_);
    if (level_ == Level::block) __detail::sync_block();
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (level_ == Level::cluster) __cluster_barrier_arrive(), __cluster_barrier_wait();
#endif
    if (level_ == Level::grid) __detail::wait_for_grid(__detail::arrive_at_grid());
  }

  __HEDDLE_DEVICE unsigned long long num_threads() const {
    if (level_ == Level::lanes) return __popc(members_);
    if (level_ == Level::warps) return members_;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (level_ == Level::cluster) return __clusterSizeInBlocks() * __detail::threads_in_block();
#endif
    return level_ == Level::block ? __detail::threads_in_block() : __detail::threads_in_grid();
  }
  __HEDDLE_DEVICE unsigned long long size() const { return num_threads(); }

  __HEDDLE_DEVICE unsigned long long thread_rank() const {
    if (level_ == Level::lanes) return __detail::rank_among(members_);
    if (level_ == Level::warps) return __detail::rank_in_block() & (members_ - 1);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    if (level_ == Level::cluster)
      return __clusterRelativeBlockRank() * __detail::threads_in_block() + __detail::rank_in_block();
#endif
    return level_ == Level::block ? __detail::rank_in_block() : __detail::rank_in_grid();
  }

 protected:
  friend __detail::Access;
  using Place = __detail::Place;
  enum class Level : unsigned { lanes, warps, block, cluster, grid };

  __HEDDLE_DEVICE explicit thread_group(Level level, unsigned members = 0, Place place = {0, 1})
      : level_(level), members_(members), place_(place) {}

  // Which lanes of the caller's warp are in the group.
  __HEDDLE_DEVICE unsigned lanes() const {
    if (level_ == Level::lanes) return members_;
    const unsigned from_this_warp_on = __detail::threads_in_block() - (__detail::rank_in_block() & ~31u);
    return __detail::first_lanes(from_this_warp_on < 32 ? from_this_warp_on : 32);
  }

  // Four words, so that a copy is made word by word, and the level stays a constant that the compiler can
  // see.
  Level level_;
  unsigned members_;  // a mask of lanes, or the size of a tile of several warps
  Place place_;
};

template <class Group>
__HEDDLE_DEVICE auto sync(const Group& group) -> decltype(group.sync()) {
  group.sync();
}
template <class Group>
__HEDDLE_DEVICE auto synchronize(const Group& group) -> decltype(group.sync()) {
  group.sync();
}
template <class Group>
__HEDDLE_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group>
__HEDDLE_DEVICE auto group_size(const Group& group) -> decltype(group.num_threads()) {
  return group.num_threads();
}

}  // namespace cooperative_groups
