// The atomic functions. All are relaxed; the suffix picks the scope.
#pragma once

// LLVM has no way to say a scope that reaches PTX, so the block's and the system's are inline PTX.
#define __HEDDLE_ATOM(Value, constraint, text, ...)                                        \
  Value __old;                                                                             \
  [[clang::noconvergent]] asm volatile("atom" text : "=" constraint(__old) : "l"(address), \
                                       __VA_ARGS__ : "memory");                            \
  return __old

#define __HEDDLE_ATOMIC(name, scope, if_scoped, Value, constraint, builtin, operation, operand)            \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value name(Value* address, Value value) {                           \
    if_scoped(__HEDDLE_ATOM(Value, constraint, scope "." operation " %0, [%1], %2;", constraint(operand)), \
              return __scoped_atomic_##builtin(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE));  \
  }

#define __HEDDLE_ATOMIC_CAS(name, scope, if_scoped, Value, constraint, bits)                               \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value name(Value* address, Value expected, Value value) {           \
    if_scoped(                                                                                             \
        __HEDDLE_ATOM(Value, constraint, scope ".cas.b" bits " %0, [%1], %2, %3;", constraint(expected),   \
                      constraint(value)),                                                                  \
        __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected);                                                                                  \
  }

#define __HEDDLE_INTEGER_ATOMICS(suffix, sign, bits, ...)                                                 \
  __HEDDLE_ATOMIC(atomicAdd##suffix, __VA_ARGS__, fetch_add, "add.u" bits, value)                         \
  __HEDDLE_ATOMIC(atomicSub##suffix, __VA_ARGS__, fetch_sub, "add.u" bits, decltype(value)(0ull - value)) \
  __HEDDLE_ATOMIC(atomicMin##suffix, __VA_ARGS__, fetch_min, "min." sign bits, value)                     \
  __HEDDLE_ATOMIC(atomicMax##suffix, __VA_ARGS__, fetch_max, "max." sign bits, value)                     \
  __HEDDLE_ATOMIC(atomicAnd##suffix, __VA_ARGS__, fetch_and, "and.b" bits, value)                         \
  __HEDDLE_ATOMIC(atomicOr##suffix, __VA_ARGS__, fetch_or, "or.b" bits, value)                            \
  __HEDDLE_ATOMIC(atomicXor##suffix, __VA_ARGS__, fetch_xor, "xor.b" bits, value)                         \
  __HEDDLE_ATOMIC(atomicExch##suffix, __VA_ARGS__, exchange_n, "exch.b" bits, value)                      \
  __HEDDLE_ATOMIC_CAS(atomicCAS##suffix, __VA_ARGS__, bits)

// Adding a float2 or a float4 is atomic for each element, not for the whole.
#define __HEDDLE_ATOMICS(suffix, scope, if_scoped)                                                       \
  __HEDDLE_INTEGER_ATOMICS(suffix, "s", "32", scope, if_scoped, int, "r")                                \
  __HEDDLE_INTEGER_ATOMICS(suffix, "u", "32", scope, if_scoped, unsigned, "r")                           \
  __HEDDLE_INTEGER_ATOMICS(suffix, "s", "64", scope, if_scoped, long long, "l")                          \
  __HEDDLE_INTEGER_ATOMICS(suffix, "u", "64", scope, if_scoped, unsigned long long, "l")                 \
  __HEDDLE_ATOMIC_CAS(atomicCAS##suffix, scope, __HEDDLE_FROM_SM70, unsigned short, "h", "16")           \
  __HEDDLE_ATOMIC(atomicInc##suffix, scope, if_scoped, unsigned, "r", fetch_uinc, "inc.u32", value)      \
  __HEDDLE_ATOMIC(atomicDec##suffix, scope, if_scoped, unsigned, "r", fetch_udec, "dec.u32", value)      \
  __HEDDLE_ATOMIC(atomicAdd##suffix, scope, if_scoped, float, "f", fetch_add, "add.f32", value)          \
  __HEDDLE_ATOMIC(atomicAdd##suffix, scope, if_scoped, double, "d", fetch_add, "add.f64", value)         \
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

__HEDDLE_ATOMICS(, "", __HEDDLE_NEVER)
__HEDDLE_ATOMICS(_block, ".cta", __HEDDLE_FROM_SM60)
__HEDDLE_ATOMICS(_system, ".sys", __HEDDLE_FROM_SM60)
#undef __HEDDLE_ATOMICS
#undef __HEDDLE_INTEGER_ATOMICS
#undef __HEDDLE_ATOMIC_CAS
#undef __HEDDLE_ATOMIC
#undef __HEDDLE_ATOM
