// Barriers and SIMD-group functions (section 6.10), and atomics (6.16).
#pragma once

#include "machine.h"
#include "types.h"

#define MODEL_MEET(...) ::model::model_meet(__builtin_frame_address(0), ::model::Meeting::__VA_ARGS__)

namespace metal {

enum class mem_flags { mem_none, mem_device, mem_threadgroup };
constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }

enum memory_order { memory_order_relaxed, memory_order_seq_cst };
enum thread_scope {
  thread_scope_thread,
  thread_scope_simdgroup,
  thread_scope_threadgroup,
  thread_scope_device
};

inline void threadgroup_barrier(mem_flags) { MODEL_MEET(threadgroup_barrier); }
inline void simdgroup_barrier(mem_flags) { MODEL_MEET(simdgroup_barrier); }
inline void atomic_thread_fence(mem_flags, memory_order, thread_scope = thread_scope_device) {
  MODEL_MEET(step);
}

class simd_vote {
 public:
  typedef ulong vote_t;
  explicit simd_vote(vote_t bits) : bits_(bits) {}
  explicit operator vote_t() const { return bits_; }

 private:
  vote_t bits_;
};

// Bits beyond the SIMD group's width are undefined.
inline simd_vote simd_ballot(bool vote) { return simd_vote(0xdeadbeef00000000 | MODEL_MEET(ballot, vote)); }

template <class T>
T simd_shuffle(T data, ushort lane) {
  static_assert(sizeof(T) == 4, "the model shuffles 32 bits, and Metal no more");
  return as_type<T>(MODEL_MEET(shuffle, as_type<uint>(data), lane));
}

}  // namespace metal

namespace model {

// Only one thread runs at a time, so once the lanes have met, plain accesses are atomic.
template <class T>
T& atomically(ulong address, metal::memory_order order) {
  if (order != metal::memory_order_relaxed)
    model_undefined("an atomic operation has an order other than relaxed");
  MODEL_MEET(step);
  return *reinterpret_cast<T*>(address);
}

}  // namespace model

namespace metal {

#define MODEL_UPDATE(space, name, result)                                                    \
  template <class T>                                                                         \
  T atomic_##name##_explicit(volatile space model::Atomic<T>* object,                        \
                             typename model::Atomic<T>::Value operand, memory_order order) { \
    T& place = model::atomically<T>(reinterpret_cast<ulong>(object), order);                 \
    const T old = place;                                                                     \
    place = result;                                                                          \
    return old;                                                                              \
  }
#define MODEL_ATOMICS(space)                                                                                 \
  MODEL_UPDATE(space, exchange, operand)                                                                     \
  MODEL_UPDATE(space, fetch_add, uint(old) + uint(operand))                                                  \
  MODEL_UPDATE(space, fetch_sub, uint(old) - uint(operand))                                                  \
  MODEL_UPDATE(space, fetch_and, (old & operand))                                                            \
  MODEL_UPDATE(space, fetch_or, old | operand)                                                               \
  MODEL_UPDATE(space, fetch_xor, old ^ operand)                                                              \
  MODEL_UPDATE(space, fetch_min, min(old, operand))                                                          \
  MODEL_UPDATE(space, fetch_max, max(old, operand))                                                          \
  template <class T>                                                                                         \
  bool atomic_compare_exchange_weak_explicit(volatile space model::Atomic<T>* object, T* expected,           \
                                             typename model::Atomic<T>::Value desired, memory_order success, \
                                             memory_order failure) {                                         \
    T& place = model::atomically<T>(reinterpret_cast<ulong>(object), memory_order(success | failure));       \
    const bool swaps = place == *expected && !model::model_fails_spuriously();                               \
    *expected = place;                                                                                       \
    if (swaps) place = desired;                                                                              \
    return swaps;                                                                                            \
  }
MODEL_ATOMICS(device)
MODEL_ATOMICS(MODEL_THREADGROUP)
#undef MODEL_ATOMICS
#undef MODEL_UPDATE

}  // namespace metal
