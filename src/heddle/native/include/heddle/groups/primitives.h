// What groups are made of: ranks, sets of lanes, and a barrier for each level of the hierarchy.
#pragma once

// One thread calls these for its block. The device library has them for a card, and the runtime for the CPU.
extern "C" __device__ __attribute__((__nothrow__)) unsigned __heddle_grid_is_cooperative();
extern "C" __device__ __attribute__((__nothrow__)) unsigned __heddle_grid_arrive();
extern "C" __device__ __attribute__((__nothrow__)) void __heddle_grid_wait(unsigned token);

namespace cooperative_groups {
namespace __detail {

constexpr unsigned whole_warp = 0xffffffffu;
constexpr unsigned max_warps = 32;

template <class Value>
struct Unqualified {
  template <class Plain>
  static __device__ Plain strip(Plain);
  static __device__ Value&& make();
  using Type = decltype(strip(make()));
};
template <>
struct Unqualified<void> {
  using Type = void;
};
template <class Value>
using Plain = typename Unqualified<Value>::Type;

// Which part of its parent a group is.
struct Place {
  unsigned rank, count;
};

// Ranks

__HEDDLE_DEVICE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }
__HEDDLE_DEVICE unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
__HEDDLE_DEVICE unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__HEDDLE_DEVICE unsigned long long blocks_in_grid() { return 1ull * gridDim.x * (gridDim.y * gridDim.z); }
__HEDDLE_DEVICE unsigned long long block_in_grid() {
  return 1ull * (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
__HEDDLE_DEVICE unsigned long long threads_in_grid() { return blocks_in_grid() * threads_in_block(); }
__HEDDLE_DEVICE unsigned long long rank_in_grid() {
  return block_in_grid() * threads_in_block() + rank_in_block();
}

// Sets of lanes

__HEDDLE_DEVICE unsigned lanes_below(unsigned lane) { return ~(whole_warp << lane); }
__HEDDLE_DEVICE unsigned first_lanes(unsigned count) { return whole_warp >> (32 - count); }
__HEDDLE_DEVICE unsigned rank_among(unsigned members) { return __popc(members & lanes_below(lane())); }

// The lanes of the caller's tile. `size` is a power of two.
__HEDDLE_DEVICE unsigned tile_lanes(unsigned size) { return first_lanes(size) << (lane() & (32 - size)); }

// The lane of the member with this rank, found by halving.
__HEDDLE_DEVICE unsigned lane_of_rank(unsigned members, unsigned rank) {
  unsigned found = 0;
#pragma unroll
  for (unsigned step = 16; step; step /= 2)
    found += __popc(members & lanes_below(found + step)) <= rank ? step : 0;
  return found;
}

// Turns a mask of lanes into a mask of ranks among the members.
__HEDDLE_DEVICE unsigned lanes_to_ranks(unsigned members, unsigned lanes) {
  if (members == whole_warp) return lanes;
  unsigned ranks = 0;
  for (unsigned rank = 0; members; members &= members - 1, rank++)
    ranks |= unsigned((lanes & members & -members) != 0) << rank;
  return ranks;
}

// Shuffles of any trivially copyable type

template <class Value>
struct Words {
  static_assert(__is_trivially_copyable(Value), "threads can exchange only trivially copyable values");
  static constexpr unsigned count = (sizeof(Value) + 3) / 4;
  unsigned word[count];

  static __HEDDLE_DEVICE Words of(const Value& value) {
    Words words = {};
    __builtin_memcpy(words.word, __builtin_addressof(value), sizeof(Value));
    return words;
  }
  // `value` is there only because the type may have no default constructor.
  __HEDDLE_DEVICE Value into(Value value) const {
    __builtin_memcpy((void*)__builtin_addressof(value), word, sizeof(Value));
    return value;
  }
};

#define __HEDDLE_SHUFFLE_ANY(name)                                                           \
  template <class Value>                                                                     \
  __HEDDLE_DEVICE Value name(unsigned members, Value value, unsigned lane, int width = 32) { \
    Words<Value> words = Words<Value>::of(value);                                            \
    _Pragma("unroll") for (unsigned i = 0; i < Words<Value>::count; i++) words.word[i] =     \
        __##name##_sync(members, words.word[i], lane, width);                                \
    return words.into(value);                                                                \
  }
__HEDDLE_SHUFFLE_ANY(shfl)
__HEDDLE_SHUFFLE_ANY(shfl_up)
__HEDDLE_SHUFFLE_ANY(shfl_down)
__HEDDLE_SHUFFLE_ANY(shfl_xor)
#undef __HEDDLE_SHUFFLE_ANY

// The members that hold the same bits as the caller.
template <class Value>
__HEDDLE_DEVICE unsigned lanes_alike(unsigned members, Value value) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  const Words<Value> words = Words<Value>::of(value);
  unsigned alike = __match_any_sync(members, words.word[0]);
#pragma unroll
  for (unsigned i = 1; i < Words<Value>::count; i++) alike &= __match_any_sync(members, words.word[i]);
  return alike;
#else
  static_assert(sizeof(Value) == 0, "match_any, match_all and labeled_partition need -arch=sm_70 or later");
  return 0;
#endif
}

// Barriers

// Unlike __syncthreads, this lets the lanes of a warp come from different places.
__HEDDLE_DEVICE void sync_block() { __nvvm_barrier_sync(0); }

// A counter for every tile of every size from 64 up, numbered as in a binary heap.
__HEDDLE_DEVICE unsigned* tile_arrivals(unsigned size) {
  __shared__ unsigned counters[max_warps];
  return &counters[(max_warps * 32 + rank_in_block()) >> __builtin_ctz(size)];
}

// The hardware has too few named barriers for every tile of every size, so the warps of a wide tile count
// their arrivals in shared memory. The count only grows, and the barrier opens at each multiple of their
// number.
__HEDDLE_DEVICE void sync_warps(unsigned size) {
  unsigned* const arrivals = tile_arrivals(size);
  __syncwarp();
  __threadfence_block();
  const unsigned ticket = __shfl_sync(whole_warp, lane() == 0 ? atomicAdd(arrivals, 1u) : 0u, 0);
  while (__any_sync(whole_warp, int(*(volatile unsigned*)arrivals - (ticket | (size / 32 - 1))) <= 0)) {
  }
  __threadfence_block();
}

__HEDDLE_DEVICE bool leads_block() { return (threadIdx.x | threadIdx.y | threadIdx.z) == 0; }

__HEDDLE_DEVICE unsigned arrive_at_grid() {
  sync_block();
  return leads_block() ? __heddle_grid_arrive() : 0;
}

__HEDDLE_DEVICE void wait_for_grid(unsigned token) {
  if (leads_block()) __heddle_grid_wait(token);
  sync_block();
}

// The library's way in to what the groups keep from their users.
struct Access {
  template <class Group, class... Arguments>
  static __HEDDLE_DEVICE Group make(Arguments... arguments) {
    return Group(arguments...);
  }
  template <class Group>
  static __HEDDLE_DEVICE unsigned lanes(const Group& group) {
    return group.lanes();
  }
};

}  // namespace __detail
}  // namespace cooperative_groups
