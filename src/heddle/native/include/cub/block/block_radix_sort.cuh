#pragma once

#include "../detail/radix_rank.cuh"
#include "block_exchange.cuh"

namespace cub {

// Stable. Of the parameters that tune CUB's own, none is used.
template <class Key, int X, int Items, class Value = NullType, int /*radix bits*/ = 4,
          bool /*memoise*/ = true, BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS,
          cudaSharedMemConfig = cudaSharedMemBankSizeFourByte, int Y = 1, int Z = 1, int /*architecture*/ = 0>
class BlockRadixSort {
  using Block = detail::Block<X, Y, Z>;
  static constexpr int digit_bits = 6, key_bits = 8 * sizeof(Key);

 public:
  union TempStorage {
    detail::RadixRank<digit_bits, X, Y, Z> ranking;
    detail::SharedTile<Key, Block::threads, Items> keys;
    detail::SharedTile<Value, Block::threads, Items> values;
  };

  __HEDDLE_CUB_DEVICE BlockRadixSort() : BlockRadixSort(detail::own_storage<TempStorage>()) {}
  __HEDDLE_CUB_DEVICE BlockRadixSort(TempStorage& storage) : storage_(storage) {}

#define __HEDDLE_CUB_SORT(name, is_descending, places)                                          \
  __HEDDLE_CUB_DEVICE void name(Key(&keys)[Items], int begin_bit = 0, int end_bit = key_bits) { \
    sort<false>(keys, nullptr, begin_bit, end_bit, is_descending, places(Block().rank()));      \
  }                                                                                             \
  __HEDDLE_CUB_DEVICE void name(Key(&keys)[Items], Value(&values)[Items], int begin_bit = 0,    \
                                int end_bit = key_bits) {                                       \
    sort<true>(keys, values, begin_bit, end_bit, is_descending, places(Block().rank()));        \
  }
  __HEDDLE_CUB_SORT(Sort, false, detail::blocked<Items>)
  __HEDDLE_CUB_SORT(SortDescending, true, detail::blocked<Items>)
  __HEDDLE_CUB_SORT(SortBlockedToStriped, false, detail::striped<Block::threads>)
  __HEDDLE_CUB_SORT(SortDescendingBlockedToStriped, true, detail::striped<Block::threads>)
#undef __HEDDLE_CUB_SORT

 private:
  template <bool HasValues>
  __HEDDLE_CUB_DEVICE void sort(Key* keys, Value* values, int bit, int end_bit, bool is_descending,
                                detail::Places result) {
    const detail::Places in_warps = detail::warp_striped<Items>(Block().rank(), Block().warp().count);
    int ranks[Items];
#pragma unroll
    for (int i = 0; i < Items; i++) ranks[i] = detail::blocked<Items>(Block().rank())[i];
    for (;; bit += digit_bits) {
      const detail::Places next = bit < end_bit ? in_warps : result;
      storage_.keys.exchange(keys, ranks, keys, next, Block());
      if (HasValues) {
        __syncthreads();
        storage_.values.exchange(values, ranks, values, next, Block());
      }
      if (bit >= end_bit) return;

      const detail::Digit digit = {bit, CUB_MIN(end_bit - bit, +digit_bits), is_descending};
#pragma unroll
      for (int i = 0; i < Items; i++) ranks[i] = digit(keys[i]);
      __syncthreads();
      storage_.ranking.rank(ranks);
      __syncthreads();
    }
  }

  TempStorage& storage_;
};

}  // namespace cub
