// The __nv_atomic functions, which take a memory order and a scope. Each is a relaxed access between fences.
#pragma once

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

__HEDDLE_DEVICE void __nv_atomic_thread_fence(int order, int scope = __NV_THREAD_SCOPE_SYSTEM) {
  if (order == __NV_ATOMIC_RELAXED) return;
  scope == __NV_THREAD_SCOPE_SYSTEM ? __threadfence_system()
  : scope > __NV_THREAD_SCOPE_BLOCK ? __threadfence()
                                    : __threadfence_block();
}

namespace __heddle {

// Releases as it is made, and acquires as it goes.
struct Fences {
  int order, scope;

  __HEDDLE_DEVICE Fences(int order, int scope) : order(order), scope(scope) {
    if (order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
  }
  __HEDDLE_DEVICE ~Fences() {
    if (order != __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
  }
};

template <class Value>
using AtomicBits = typename Choose<sizeof(Value) == 8, unsigned long long,
                                   typename Choose<sizeof(Value) == 4, unsigned, unsigned short>::Type>::Type;

// The type, of those that the plain atomic functions take, that computes as `Value` does.
template <class Value>
using AtomicNumber = typename Choose<
    __is_floating_point(Value), Value,
    typename Choose<__is_signed(Value), __make_signed(AtomicBits<Value>), AtomicBits<Value>>::Type>::Type;

}  // namespace __heddle

#define __HEDDLE_ORDERED(Result, name, ...) \
  template <class Value>                    \
  __HEDDLE_DEVICE Result __nv_atomic_##name(__VA_ARGS__, int scope = __NV_THREAD_SCOPE_SYSTEM)
#define __HEDDLE_IN_SCOPE(function, ...) \
  (scope == __NV_THREAD_SCOPE_SYSTEM ? function##_system(__VA_ARGS__) : function(__VA_ARGS__))

__HEDDLE_ORDERED(void, load, const Value* address, Value* result, int order) {
  __heddle::Fences fences(order, scope);
  __atomic_load(address, result, __ATOMIC_RELAXED);
}
__HEDDLE_ORDERED(Value, load_n, const Value* address, int order) {
  Value result;
  __nv_atomic_load(address, &result, order, scope);
  return result;
}
__HEDDLE_ORDERED(void, store, Value* address, Value* value, int order) {
  __heddle::Fences fences(order, scope);
  __atomic_store(address, value, __ATOMIC_RELAXED);
}
__HEDDLE_ORDERED(void, store_n, Value* address, __heddle::Exactly<Value> value, int order) {
  __nv_atomic_store(address, &value, order, scope);
}

#define __HEDDLE_UPDATE(name, function, Operand, sign)                                                   \
  __HEDDLE_ORDERED(Value, name, Value* address, __heddle::Exactly<Value> value, int order) {             \
    __heddle::Fences fences(order, scope);                                                               \
    auto operand = __heddle::bit_cast<__heddle::Operand<Value>>(Value(sign value));                      \
    return __heddle::bit_cast<Value>(__HEDDLE_IN_SCOPE(function, (decltype(operand)*)address, operand)); \
  }
#define __HEDDLE_UPDATES(name, ...)                                                         \
  __HEDDLE_UPDATE(fetch_##name, __VA_ARGS__)                                                \
  __HEDDLE_ORDERED(void, name, Value* address, __heddle::Exactly<Value> value, int order) { \
    __nv_atomic_fetch_##name(address, value, order, scope);                                 \
  }
__HEDDLE_UPDATES(add, atomicAdd, AtomicNumber, )
__HEDDLE_UPDATES(sub, atomicAdd, AtomicNumber, -)
__HEDDLE_UPDATES(min, atomicMin, AtomicNumber, )
__HEDDLE_UPDATES(max, atomicMax, AtomicNumber, )
__HEDDLE_UPDATES(and, atomicAnd, AtomicBits, )
__HEDDLE_UPDATES(or, atomicOr, AtomicBits, )
__HEDDLE_UPDATES(xor, atomicXor, AtomicBits, )
__HEDDLE_UPDATE(exchange_n, atomicExch, AtomicBits, )
#undef __HEDDLE_UPDATES
#undef __HEDDLE_UPDATE

__HEDDLE_ORDERED(void, exchange, Value* address, Value* value, Value* result, int order) {
  *result = __nv_atomic_exchange_n(address, *value, order, scope);
}
__HEDDLE_ORDERED(bool, compare_exchange_n, Value* address, Value* expected, __heddle::Exactly<Value> value,
                 bool /* weak */, int order, int failure_order) {
  typedef __heddle::AtomicBits<Value> Bits;
  __heddle::Fences fences(order == failure_order || !failure_order ? order : __NV_ATOMIC_SEQ_CST, scope);
  Bits hoped = __heddle::bit_cast<Bits>(*expected);
  Bits found = __HEDDLE_IN_SCOPE(atomicCAS, (Bits*)address, hoped, __heddle::bit_cast<Bits>(value));
  if (found != hoped) *expected = __heddle::bit_cast<Value>(found);
  return found == hoped;
}
__HEDDLE_ORDERED(bool, compare_exchange, Value* address, Value* expected, Value* value, bool weak, int order,
                 int failure_order) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, order, failure_order, scope);
}

#undef __HEDDLE_IN_SCOPE
#undef __HEDDLE_ORDERED
