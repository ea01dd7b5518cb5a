#pragma once

#include "../detail/iterator.cuh"

namespace cub {

namespace detail {
struct Discarded {
  template <class T>
  __HEDDLE_CUB_ANYWHERE void operator=(const T&) const {}
};
}  // namespace detail

template <class Offset = ptrdiff_t>
struct DiscardOutputIterator
    : detail::IteratorOf<DiscardOutputIterator<Offset>, void, Offset, detail::Discarded> {
  __HEDDLE_CUB_ANYWHERE DiscardOutputIterator(Offset start = 0) { *this += start; }
  __HEDDLE_CUB_ANYWHERE detail::Discarded at(Offset) const { return {}; }
};

}  // namespace cub
