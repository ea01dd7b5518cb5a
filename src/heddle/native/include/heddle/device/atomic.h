// The atomic functions. All are relaxed; the suffix picks the scope.
#pragma once

#define __HEDDLE_ATOMIC(name, builtin, scope, Value)                             \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value name(Value* address, Value value) { \
    return __scoped_atomic_##builtin(address, value, __ATOMIC_RELAXED, scope);   \
  }

#define __HEDDLE_ATOMIC_CAS(name, scope, Value)                                                              \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value name(Value* address, Value expected, Value value) {             \
    __scoped_atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, \
                                       scope);                                                               \
    return expected;                                                                                         \
  }

#define __HEDDLE_INTEGER_ATOMICS(suffix, scope, Value)          \
  __HEDDLE_ATOMIC(atomicAdd##suffix, fetch_add, scope, Value)   \
  __HEDDLE_ATOMIC(atomicSub##suffix, fetch_sub, scope, Value)   \
  __HEDDLE_ATOMIC(atomicMin##suffix, fetch_min, scope, Value)   \
  __HEDDLE_ATOMIC(atomicMax##suffix, fetch_max, scope, Value)   \
  __HEDDLE_ATOMIC(atomicAnd##suffix, fetch_and, scope, Value)   \
  __HEDDLE_ATOMIC(atomicOr##suffix, fetch_or, scope, Value)     \
  __HEDDLE_ATOMIC(atomicXor##suffix, fetch_xor, scope, Value)   \
  __HEDDLE_ATOMIC(atomicExch##suffix, exchange_n, scope, Value) \
  __HEDDLE_ATOMIC_CAS(atomicCAS##suffix, scope, Value)

// Adding a float2 or a float4 is atomic for each element, not for the whole.
#define __HEDDLE_ATOMICS(suffix, scope)                                                                  \
  __HEDDLE_INTEGER_ATOMICS(suffix, scope, int)                                                           \
  __HEDDLE_INTEGER_ATOMICS(suffix, scope, unsigned)                                                      \
  __HEDDLE_INTEGER_ATOMICS(suffix, scope, long long)                                                     \
  __HEDDLE_INTEGER_ATOMICS(suffix, scope, unsigned long long)                                            \
  __HEDDLE_ATOMIC_CAS(atomicCAS##suffix, scope, unsigned short)                                          \
  __HEDDLE_ATOMIC(atomicInc##suffix, fetch_uinc, scope, unsigned)                                        \
  __HEDDLE_ATOMIC(atomicDec##suffix, fetch_udec, scope, unsigned)                                        \
  __HEDDLE_ATOMIC(atomicAdd##suffix, fetch_add, scope, float)                                            \
  __HEDDLE_ATOMIC(atomicAdd##suffix, fetch_add, scope, double)                                           \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE float atomicExch##suffix(float* address, float value) {           \
    return __heddle::bit_cast<float>(atomicExch##suffix((int*)address, __heddle::bit_cast<int>(value))); \
  }                                                                                                      \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE float2 atomicAdd##suffix(float2* address, float2 value) {         \
    return {atomicAdd##suffix(&address->x, value.x), atomicAdd##suffix(&address->y, value.y)};           \
  }                                                                                                      \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE float4 atomicAdd##suffix(float4* address, float4 value) {         \
    return {atomicAdd##suffix(&address->x, value.x), atomicAdd##suffix(&address->y, value.y),            \
            atomicAdd##suffix(&address->z, value.z), atomicAdd##suffix(&address->w, value.w)};           \
  }

__HEDDLE_ATOMICS(, __MEMORY_SCOPE_DEVICE)
__HEDDLE_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
__HEDDLE_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)
#undef __HEDDLE_ATOMICS
#undef __HEDDLE_INTEGER_ATOMICS
#undef __HEDDLE_ATOMIC_CAS
#undef __HEDDLE_ATOMIC
