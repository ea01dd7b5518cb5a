#pragma once

#include "../detail/iterator.cuh"

namespace cub {

template <class Value, class Offset = ptrdiff_t>
struct ConstantInputIterator : detail::IteratorOf<ConstantInputIterator<Value, Offset>, Value, Offset> {
  __HEDDLE_CUB_ANYWHERE ConstantInputIterator(Value value, Offset start = 0) : value(value) {
    *this += start;
  }
  __HEDDLE_CUB_ANYWHERE Value at(Offset) const { return value; }

  Value value;
};

}  // namespace cub
