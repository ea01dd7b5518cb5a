#pragma once

#include "../../cuda/functional"
#include "../util_type.cuh"

namespace cub {

#define __HEDDLE_CUB_OPERATOR(Name, symbol)                                             \
  struct Name {                                                                         \
    template <class A, class B>                                                         \
    __HEDDLE_CUB_ANYWHERE auto operator()(A&& a, B&& b) const -> decltype(a symbol b) { \
      return a symbol b;                                                                \
    }                                                                                   \
  };
__HEDDLE_CUB_OPERATOR(Sum, +)
__HEDDLE_CUB_OPERATOR(Difference, -)
__HEDDLE_CUB_OPERATOR(Division, /)
__HEDDLE_CUB_OPERATOR(Equality, ==)
__HEDDLE_CUB_OPERATOR(Inequality, !=)
#undef __HEDDLE_CUB_OPERATOR

using Max = ::cuda::maximum<>;
using Min = ::cuda::minimum<>;

// Of equal values, these keep the smaller key.
struct ArgMax {
  template <class Pair>
  __HEDDLE_CUB_ANYWHERE Pair operator()(const Pair& a, const Pair& b) const {
    return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};

struct ArgMin {
  template <class Pair>
  __HEDDLE_CUB_ANYWHERE Pair operator()(const Pair& a, const Pair& b) const {
    return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};

template <class To>
struct CastOp {
  template <class From>
  __HEDDLE_CUB_ANYWHERE To operator()(From&& value) const {
    return To(value);
  }
};

template <class Op>
struct SwapScanOp {
  __HEDDLE_CUB_ANYWHERE SwapScanOp(Op op) : op(op) {}
  template <class T>
  __HEDDLE_CUB_DEVICE T operator()(const T& a, const T& b) {
    return op(b, a);
  }

  Op op;
};

// A pair's key counts the segments that start in its span, and its value is the reduction of the last of
// them.
template <class Op>
struct ReduceBySegmentOp {
  ReduceBySegmentOp() = default;
  __HEDDLE_CUB_ANYWHERE ReduceBySegmentOp(Op op) : op(op) {}
  template <class Pair>
  __HEDDLE_CUB_DEVICE Pair operator()(const Pair& a, const Pair& b) {
    Pair both = b;
    both.key = a.key + b.key;
    if (!b.key) both.value = op(a.value, b.value);
    return both;
  }

  Op op;
};

namespace detail {

template <class Op, class Seed, class Item>
using Accumulator =
    typename std::decay<decltype(std::declval<Op&>()(std::declval<Seed&>(), std::declval<Item&>()))>::type;

template <int Items, class T, class Op>
__HEDDLE_CUB_DEVICE T reduce_items(const T* items, Op& op) {
  T total = items[0];
#pragma unroll
  for (int i = 1; i < Items; i++) total = op(total, items[i]);
  return total;
}

}  // namespace detail
}  // namespace cub
