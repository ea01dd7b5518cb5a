#pragma once

#include "../iterator/constant_input_iterator.cuh"
#include "device_reduce.cuh"

namespace cub {

struct DeviceRunLengthEncode {
  template <class Input, class Unique, class Lengths, class Runs>
  static cudaError_t Encode(__HEDDLE_CUB_STORAGE, Input input, Unique unique, Lengths lengths, Runs runs,
                            detail::Count items, __HEDDLE_CUB_STREAM) {
    const ConstantInputIterator<detail::ValueOr<Lengths, int>> ones(1);
    return DeviceReduce::ReduceByKey(storage, storage_bytes, input, unique, ones, lengths, runs, Sum(), items,
                                     stream);
  }
};

}  // namespace cub
