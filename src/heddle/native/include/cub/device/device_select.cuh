#pragma once

#include "../detail/select.cuh"

namespace cub {

struct DeviceSelect : detail::Selections<detail::Kept> {
  using Count = detail::Count;
  using Selections::Flagged;
  using Selections::If;

  // In place, through a copy.
  template <class T, class CountOutput, class Predicate>
  static cudaError_t If(__HEDDLE_CUB_STORAGE, T* data, CountOutput count, Count items, Predicate predicate,
                        cudaStream_t stream = 0) {
    return If(storage, storage_bytes, data, data, count, items, predicate, stream);
  }
  template <class T, class Flags, class CountOutput>
  static cudaError_t Flagged(__HEDDLE_CUB_STORAGE, T* data, Flags flags, CountOutput count, Count items,
                             cudaStream_t stream = 0) {
    return Flagged(storage, storage_bytes, data, flags, data, count, items, stream);
  }

  template <class Input, class Output, class CountOutput>
  static cudaError_t Unique(__HEDDLE_CUB_STORAGE, Input input, Output output, CountOutput count, Count items,
                            __HEDDLE_CUB_STREAM) {
    return detail::apart_from(output, input, storage ? items : 0, stream, [&](Input own) {
      return detail::select({storage, storage_bytes}, detail::Heads<Input, Equality>{own, {}},
                            detail::Kept<Input, Output>{own, output}, count, items, stream);
    });
  }

  template <class Keys, class Values, class KeysOutput, class ValuesOutput, class CountOutput>
  static cudaError_t UniqueByKey(__HEDDLE_CUB_STORAGE, Keys keys, Values values, KeysOutput keys_output,
                                 ValuesOutput values_output, CountOutput count, Count items,
                                 __HEDDLE_CUB_STREAM) {
    const detail::BothKept<detail::Kept<Keys, KeysOutput>, detail::Kept<Values, ValuesOutput>> mover = {
        {keys, keys_output}, {values, values_output}};
    return detail::select({storage, storage_bytes}, detail::Heads<Keys, Equality>{keys, {}}, mover, count,
                          items, stream);
  }
};

}  // namespace cub
