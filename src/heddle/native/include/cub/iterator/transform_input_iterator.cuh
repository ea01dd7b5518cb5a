#pragma once

#include "../detail/iterator.cuh"

namespace cub {

template <class Value, class Op, class Input, class Offset = ptrdiff_t>
struct TransformInputIterator
    : detail::IteratorOf<TransformInputIterator<Value, Op, Input, Offset>, Value, Offset> {
  __HEDDLE_CUB_ANYWHERE TransformInputIterator(Input input, Op op) : input(input), op(op) {}
  __HEDDLE_CUB_ANYWHERE Value at(Offset position) const { return op(input[position]); }
  __HEDDLE_CUB_ANYWHERE Offset distance_from(const TransformInputIterator& other) const {
    return (input - other.input) + (this->position - other.position);
  }

  Input input;
  mutable Op op;
};

}  // namespace cub
