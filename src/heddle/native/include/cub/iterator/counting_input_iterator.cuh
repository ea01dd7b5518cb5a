#pragma once

#include "../detail/iterator.cuh"

namespace cub {

template <class Value, class Offset = ptrdiff_t>
struct CountingInputIterator : detail::IteratorOf<CountingInputIterator<Value, Offset>, Value, Offset> {
  __HEDDLE_CUB_ANYWHERE CountingInputIterator(const Value& first) : first(first) {}
  __HEDDLE_CUB_ANYWHERE Value at(Offset position) const { return first + Value(position); }
  __HEDDLE_CUB_ANYWHERE Offset distance_from(const CountingInputIterator& other) const {
    return Offset(**this) - Offset(*other);
  }

  Value first;
};

}  // namespace cub
