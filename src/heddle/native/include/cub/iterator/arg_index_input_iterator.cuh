#pragma once

#include "../detail/iterator.cuh"

namespace cub {

template <class Input, class Offset = ptrdiff_t, class Value = detail::ValueOf<Input>>
struct ArgIndexInputIterator
    : detail::IteratorOf<ArgIndexInputIterator<Input, Offset, Value>, KeyValuePair<Offset, Value>, Offset> {
  __HEDDLE_CUB_ANYWHERE ArgIndexInputIterator(Input input, Offset start = 0) : input(input) {
    *this += start;
  }
  __HEDDLE_CUB_ANYWHERE KeyValuePair<Offset, Value> at(Offset position) const {
    return {position, Value(input[position])};
  }

  Input input;
};

}  // namespace cub
