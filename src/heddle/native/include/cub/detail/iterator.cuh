#pragma once

#include "../util_type.cuh"

namespace cub {
namespace detail {

// The operators of a random-access iterator whose `Self` has `at(position)`.
template <class Self, class Value, class Offset, class Reference = Value>
struct IteratorOf {
  using self_type = Self;
  using value_type = Value;
  using difference_type = Offset;
  using pointer = Value*;
  using reference = Reference;
  using iterator_category = std::random_access_iterator_tag;

  __HEDDLE_CUB_ANYWHERE Reference operator[](Offset distance) const { return self().at(position + distance); }
  __HEDDLE_CUB_ANYWHERE Reference operator*() const { return self().at(position); }
  __HEDDLE_CUB_ANYWHERE Self& operator+=(Offset distance) {
    return position += distance, static_cast<Self&>(*this);
  }
  __HEDDLE_CUB_ANYWHERE Self& operator-=(Offset distance) { return *this += -distance; }
  __HEDDLE_CUB_ANYWHERE Self& operator++() { return *this += 1; }
  __HEDDLE_CUB_ANYWHERE Self operator++(int) { return ++*this - 1; }
  __HEDDLE_CUB_ANYWHERE Self operator+(Offset distance) const { return Self(self()) += distance; }
  __HEDDLE_CUB_ANYWHERE Self operator-(Offset distance) const { return Self(self()) -= distance; }
  __HEDDLE_CUB_ANYWHERE Offset operator-(const IteratorOf& other) const {
    return self().distance_from(other.self());
  }
  __HEDDLE_CUB_ANYWHERE bool operator==(const IteratorOf& other) const { return *this - other == 0; }
  __HEDDLE_CUB_ANYWHERE bool operator!=(const IteratorOf& other) const { return *this - other != 0; }

  __HEDDLE_CUB_ANYWHERE Offset distance_from(const Self& other) const { return position - other.position; }
  __HEDDLE_CUB_ANYWHERE const Self& self() const { return static_cast<const Self&>(*this); }

  Offset position = 0;
};

}  // namespace detail
}  // namespace cub
