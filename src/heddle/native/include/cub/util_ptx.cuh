// Lanes, ranks, and shuffles of any type.
#pragma once

#include "util_type.cuh"

namespace cub {

__HEDDLE_CUB_DEVICE unsigned LaneId() { return __nvvm_read_ptx_sreg_laneid(); }
__HEDDLE_CUB_DEVICE unsigned LaneMaskLt() { return ~(~0u << LaneId()); }
__HEDDLE_CUB_DEVICE unsigned LaneMaskLe() { return ~(~1u << LaneId()); }
__HEDDLE_CUB_DEVICE unsigned LaneMaskGt() { return ~LaneMaskLe(); }
__HEDDLE_CUB_DEVICE unsigned LaneMaskGe() { return ~LaneMaskLt(); }
__HEDDLE_CUB_DEVICE void CTA_SYNC() { __syncthreads(); }
__HEDDLE_CUB_DEVICE void WARP_SYNC(unsigned mask) { __syncwarp(mask); }

__HEDDLE_CUB_DEVICE int RowMajorTid(int x, int y, int z) {
  return (z == 1 ? 0 : threadIdx.z * x * y) + (y == 1 ? 0 : threadIdx.y * x) + threadIdx.x;
}

namespace detail {

template <class T, class Move>
__HEDDLE_CUB_DEVICE T word_by_word(T value, Move move) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, static_cast<void*>(&value), sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = move(word);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

// The lanes that act together: a logical warp, or one of a block's warps.
struct Lanes {
  int rank, count, first;
  int width;  // for shuffles: a power of two

  // Unless `Count` is a power of two, a warp holds only one.
  template <int Count>
  static __HEDDLE_CUB_DEVICE Lanes logical() {
    static_assert(Count >= 1 && Count <= 32, "a logical warp has 1 to 32 threads");
    const int width = PowerOfTwo<Count>::VALUE ? Count : 32, lane = LaneId();
    return {lane & (width - 1), Count, lane & (32 - width), width};
  }

  template <int Threads>
  static __HEDDLE_CUB_DEVICE Lanes in_block(int thread) {
    const bool is_short = Threads % 32 && thread >= Threads / 32 * 32;
    return {thread & 31, is_short ? Threads % 32 : 32, 0, 32};
  }

  __HEDDLE_CUB_DEVICE unsigned mask() const { return ~0u >> (32 - count) << first; }
  __HEDDLE_CUB_DEVICE unsigned ballot(bool vote) const { return __ballot_sync(mask(), vote) >> first; }
  __HEDDLE_CUB_DEVICE void sync() const { __syncwarp(mask()); }

  template <class T>
  __HEDDLE_CUB_DEVICE T up(T value, int distance) const {
    return word_by_word(value, [&](unsigned word) { return __shfl_up_sync(mask(), word, distance, width); });
  }
  template <class T>
  __HEDDLE_CUB_DEVICE T down(T value, int distance) const {
    return word_by_word(value,
                        [&](unsigned word) { return __shfl_down_sync(mask(), word, distance, width); });
  }
  template <class T>
  __HEDDLE_CUB_DEVICE T from(T value, int source) const {
    return word_by_word(value, [&](unsigned word) { return __shfl_sync(mask(), word, source, width); });
  }
};

}  // namespace detail

template <int Width, class T>
__HEDDLE_CUB_DEVICE T ShuffleUp(T value, int distance, int first_lane, unsigned mask) {
  const T moved =
      detail::word_by_word(value, [&](unsigned word) { return __shfl_up_sync(mask, word, distance, Width); });
  return int(LaneId() % Width) - distance >= first_lane ? moved : value;
}

template <int Width, class T>
__HEDDLE_CUB_DEVICE T ShuffleDown(T value, int distance, int last_lane, unsigned mask) {
  const T moved = detail::word_by_word(
      value, [&](unsigned word) { return __shfl_down_sync(mask, word, distance, Width); });
  return int(LaneId() % Width) + distance <= last_lane ? moved : value;
}

template <int Width, class T>
__HEDDLE_CUB_DEVICE T ShuffleIndex(T value, int source, unsigned mask) {
  return detail::word_by_word(value, [&](unsigned word) { return __shfl_sync(mask, word, source, Width); });
}

}  // namespace cub
