// Votes, shuffles, matches and reductions. The old forms without a mask act on the lanes that are active.
#pragma once

__HEDDLE_DEVICE unsigned __activemask() { return __nvvm_activemask(); }

#define __HEDDLE_VOTE(Result, name)                                      \
  __HEDDLE_DEVICE Result __##name##_sync(unsigned mask, int predicate) { \
    return __nvvm_vote_##name##_sync(mask, predicate);                   \
  }                                                                      \
  __HEDDLE_DEVICE Result __##name(int predicate) { return __##name##_sync(__activemask(), predicate); }
__HEDDLE_VOTE(int, all)
__HEDDLE_VOTE(int, any)
__HEDDLE_VOTE(int, uni)
__HEDDLE_VOTE(unsigned, ballot)
#undef __HEDDLE_VOTE

// The last operand of shfl.sync packs the mask of a segment above the lane at which the source is clamped.
#define __HEDDLE_SHUFFLE_WORD(mode, type, word, clamp) \
  __nvvm_shfl_sync_##mode##_##type(mask, word, lane, (warpSize - width) << 8 | clamp)

#define __HEDDLE_SHUFFLE(name, Value, Lane, ...)                                                   \
  __HEDDLE_DEVICE Value name##_sync(unsigned mask, Value value, Lane lane, int width = warpSize) { \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  __HEDDLE_OVERRIDABLE __HEDDLE_DEVICE Value name(Value value, Lane lane, int width = warpSize) {  \
    return name##_sync(__activemask(), value, lane, width);                                        \
  }

#define __HEDDLE_SHUFFLE_HALVES(name, Value, Lane)                                                 \
  __HEDDLE_SHUFFLE(name, Value, Lane, auto bits = __heddle::bit_cast<unsigned long long>(value);   \
                   unsigned long long low = name##_sync(mask, unsigned(bits), lane, width);        \
                   unsigned long long high = name##_sync(mask, unsigned(bits >> 32), lane, width); \
                   return __heddle::bit_cast<Value>(high << 32 | low))

#define __HEDDLE_SHUFFLES(name, mode, Lane, clamp)                                              \
  __HEDDLE_SHUFFLE(name, int, Lane, return __HEDDLE_SHUFFLE_WORD(mode, i32, value, clamp))      \
  __HEDDLE_SHUFFLE(name, unsigned, Lane, return __HEDDLE_SHUFFLE_WORD(mode, i32, value, clamp)) \
  __HEDDLE_SHUFFLE(name, float, Lane, return __HEDDLE_SHUFFLE_WORD(mode, f32, value, clamp))    \
  __HEDDLE_SHUFFLE_HALVES(name, long, Lane)                                                     \
  __HEDDLE_SHUFFLE_HALVES(name, unsigned long, Lane)                                            \
  __HEDDLE_SHUFFLE_HALVES(name, long long, Lane)                                                \
  __HEDDLE_SHUFFLE_HALVES(name, unsigned long long, Lane)                                       \
  __HEDDLE_SHUFFLE_HALVES(name, double, Lane)
__HEDDLE_SHUFFLES(__shfl, idx, int, 31)
__HEDDLE_SHUFFLES(__shfl_up, up, unsigned, 0)
__HEDDLE_SHUFFLES(__shfl_down, down, unsigned, 31)
__HEDDLE_SHUFFLES(__shfl_xor, bfly, int, 31)
#undef __HEDDLE_SHUFFLES
#undef __HEDDLE_SHUFFLE_HALVES
#undef __HEDDLE_SHUFFLE
#undef __HEDDLE_SHUFFLE_WORD

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define __HEDDLE_MATCH(Value, Bits, type)                                                     \
  __HEDDLE_DEVICE unsigned __match_any_sync(unsigned mask, Value value) {                     \
    return __nvvm_match_any_sync_##type(mask, __heddle::bit_cast<Bits>(value));               \
  }                                                                                           \
  __HEDDLE_DEVICE unsigned __match_all_sync(unsigned mask, Value value, int* predicate) {     \
    return __nvvm_match_all_sync_##type##p(mask, __heddle::bit_cast<Bits>(value), predicate); \
  }
__HEDDLE_MATCH(int, int, i32)
__HEDDLE_MATCH(unsigned, int, i32)
__HEDDLE_MATCH(float, int, i32)
__HEDDLE_MATCH(long, long long, i64)
__HEDDLE_MATCH(unsigned long, long long, i64)
__HEDDLE_MATCH(long long, long long, i64)
__HEDDLE_MATCH(unsigned long long, long long, i64)
__HEDDLE_MATCH(double, long long, i64)
#undef __HEDDLE_MATCH
#endif

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#define __HEDDLE_REDUCE(name, Value, operation)                              \
  __HEDDLE_DEVICE Value __reduce_##name##_sync(unsigned mask, Value value) { \
    return __nvvm_redux_sync_##operation(value, mask);                       \
  }
__HEDDLE_REDUCE(add, int, add)
__HEDDLE_REDUCE(min, int, min)
__HEDDLE_REDUCE(max, int, max)
__HEDDLE_REDUCE(add, unsigned, add)
__HEDDLE_REDUCE(min, unsigned, umin)
__HEDDLE_REDUCE(max, unsigned, umax)
__HEDDLE_REDUCE(and, unsigned, and)
__HEDDLE_REDUCE(or, unsigned, or)
__HEDDLE_REDUCE(xor, unsigned, xor)
#undef __HEDDLE_REDUCE
#endif
