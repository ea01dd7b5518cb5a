// The operators that reductions and scans take, and what each means for an atomic variable.
#pragma once

#include "primitives.h"

namespace cooperative_groups {

namespace __detail {

// Whichever library an atomic is from, its orders are numbered as the compiler's are.
struct Relaxed {
  template <class Order, class = typename __heddle::EnableIf<__is_enum(Order), void>::Type>
  constexpr __HEDDLE_DEVICE operator Order() const {
    return Order(__ATOMIC_RELAXED);
  }
};

// Returns what the variable held before.
template <class Atomic, class Value, class Operator>
__HEDDLE_DEVICE Value update_atomic(Atomic& atomic, Value value, const Operator& combine) {
  auto seen = atomic.load(Relaxed());
  while (!atomic.compare_exchange_weak(seen, combine(seen, value), Relaxed())) {
  }
  return seen;
}

}  // namespace __detail

// A sum that was fused with a product of the caller's would differ from lane to lane.
#define __HEDDLE_OPERATOR(name, result, update)                                            \
  template <class Value>                                                                   \
  struct name {                                                                            \
    __HEDDLE_DEVICE Value operator()(Value a, Value b) const {                             \
      _Pragma("clang fp contract(off)") return result;                                     \
    }                                                                                      \
  };                                                                                       \
  namespace __detail {                                                                     \
  template <class Atomic, class Value, class Operand>                                      \
  __HEDDLE_DEVICE Value update_atomic(Atomic& atomic, Value value, const name<Operand>&) { \
    return atomic.update(value, Relaxed());                                                \
  }                                                                                        \
  }

__HEDDLE_OPERATOR(plus, a + b, fetch_add)
__HEDDLE_OPERATOR(less, b < a ? b : a, fetch_min)
__HEDDLE_OPERATOR(greater, a < b ? b : a, fetch_max)
__HEDDLE_OPERATOR(bit_and, (a & b), fetch_and)
__HEDDLE_OPERATOR(bit_or, a | b, fetch_or)
__HEDDLE_OPERATOR(bit_xor, a ^ b, fetch_xor)
#undef __HEDDLE_OPERATOR

}  // namespace cooperative_groups
