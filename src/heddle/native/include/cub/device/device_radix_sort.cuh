#pragma once

#include "../detail/radix_sort.cuh"

namespace cub {

struct DeviceRadixSort {
#define __HEDDLE_CUB_BITS \
  detail::Count items, int begin_bit = 0, int end_bit = 8 * sizeof(Key), __HEDDLE_CUB_STREAM
#define __HEDDLE_CUB_SORTS(Order, is_descending)                                                         \
  template <class Key, class Value, class = void>                                                        \
  static cudaError_t SortPairs##Order(__HEDDLE_CUB_STORAGE, const Key* keys_in, Key* keys_out,           \
                                      const Value* values_in, Value* values_out, __HEDDLE_CUB_BITS) {    \
    return detail::sort_apart(storage, storage_bytes, keys_in, keys_out, values_in, values_out, items,   \
                              begin_bit, end_bit, is_descending, stream);                                \
  }                                                                                                      \
  template <class Key, class Value, class = void>                                                        \
  static cudaError_t SortPairs##Order(__HEDDLE_CUB_STORAGE, DoubleBuffer<Key>& keys,                     \
                                      DoubleBuffer<Value>& values, __HEDDLE_CUB_BITS) {                  \
    return detail::sort_buffers(storage, storage_bytes, keys, values, items, begin_bit, end_bit,         \
                                is_descending, stream);                                                  \
  }                                                                                                      \
  template <class Key, class = void>                                                                     \
  static cudaError_t SortKeys##Order(__HEDDLE_CUB_STORAGE, const Key* keys_in, Key* keys_out,            \
                                     __HEDDLE_CUB_BITS) {                                                \
    return SortPairs##Order<Key, NullType>(storage, storage_bytes, keys_in, keys_out, nullptr, nullptr,  \
                                           items, begin_bit, end_bit, stream);                           \
  }                                                                                                      \
  template <class Key, class = void>                                                                     \
  static cudaError_t SortKeys##Order(__HEDDLE_CUB_STORAGE, DoubleBuffer<Key>& keys, __HEDDLE_CUB_BITS) { \
    DoubleBuffer<NullType> none;                                                                         \
    return SortPairs##Order(storage, storage_bytes, keys, none, items, begin_bit, end_bit, stream);      \
  }
  __HEDDLE_CUB_SORTS(, false)
  __HEDDLE_CUB_SORTS(Descending, true)
#undef __HEDDLE_CUB_SORTS
#undef __HEDDLE_CUB_BITS
};

}  // namespace cub
