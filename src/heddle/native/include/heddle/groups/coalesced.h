// Any set of the lanes of one warp. Its shuffles and votes speak of ranks in the group, not of lanes.
#pragma once

#include "thread_group.h"

namespace cooperative_groups {

class coalesced_group : public thread_group {
 public:
  __HEDDLE_DEVICE void sync() const { __syncwarp(lanes()); }

  __HEDDLE_DEVICE unsigned thread_rank() const { return __detail::rank_among(lanes()); }
  __HEDDLE_DEVICE unsigned num_threads() const { return __popc(lanes()); }
  __HEDDLE_DEVICE unsigned size() const { return num_threads(); }
  __HEDDLE_DEVICE unsigned meta_group_rank() const { return place_.rank; }
  __HEDDLE_DEVICE unsigned meta_group_size() const { return place_.count; }

  template <class Value>
  __HEDDLE_DEVICE Value shfl(Value value, unsigned source_rank) const {
    return __detail::shfl(lanes(), value, __detail::lane_of_rank(lanes(), source_rank % 32));
  }
  template <class Value>
  __HEDDLE_DEVICE Value shfl_up(Value value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class Value>
  __HEDDLE_DEVICE Value shfl_down(Value value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }

  __HEDDLE_DEVICE int any(int predicate) const { return __any_sync(lanes(), predicate); }
  __HEDDLE_DEVICE int all(int predicate) const { return __all_sync(lanes(), predicate); }
  __HEDDLE_DEVICE unsigned ballot(int predicate) const {
    return __detail::lanes_to_ranks(lanes(), __ballot_sync(lanes(), predicate));
  }

  template <class Value>
  __HEDDLE_DEVICE unsigned match_any(Value value) const {
    return __detail::lanes_to_ranks(lanes(), __detail::lanes_alike(lanes(), value));
  }
  template <class Value>
  __HEDDLE_DEVICE unsigned match_all(Value value, int& predicate) const {
    predicate = __detail::lanes_alike(lanes(), value) == lanes();
    return predicate ? __detail::first_lanes(size()) : 0;
  }

 private:
  friend __detail::Access;
  __HEDDLE_DEVICE coalesced_group(unsigned lanes, unsigned rank, unsigned count)
      : thread_group(Level::lanes, lanes, {rank, count}) {}
};

__HEDDLE_DEVICE coalesced_group coalesced_threads() {
  return __detail::Access::make<coalesced_group>(__activemask(), 0u, 1u);
}

}  // namespace cooperative_groups
