// Thread scopes, memory orders, and atomic operations on a word with both. They are outside namespace cuda,
// so that the headers built on them can stand beside another libcu++.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#include "../../cuda_runtime.h"
#define __HEDDLE_ANYWHERE __HEDDLE_HOST_DEVICE
#else
#define __HEDDLE_ANYWHERE inline
#endif

namespace __heddle {

enum memory_order {
  memory_order_relaxed = __ATOMIC_RELAXED,
  memory_order_consume = __ATOMIC_CONSUME,
  memory_order_acquire = __ATOMIC_ACQUIRE,
  memory_order_release = __ATOMIC_RELEASE,
  memory_order_acq_rel = __ATOMIC_ACQ_REL,
  memory_order_seq_cst = __ATOMIC_SEQ_CST,
};

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };

__HEDDLE_ANYWHERE void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
  if (order == memory_order_relaxed || scope == thread_scope_thread) return;
#ifdef __CUDA_ARCH__
#if __CUDA_ARCH__ >= 700
  if (order != memory_order_seq_cst) {
    if (scope == thread_scope_block) asm volatile("fence.acq_rel.cta;" ::: "memory");
    if (scope == thread_scope_device) asm volatile("fence.acq_rel.gpu;" ::: "memory");
    if (scope == thread_scope_system) asm volatile("fence.acq_rel.sys;" ::: "memory");
    return;
  }
#endif
  if (scope == thread_scope_block) __threadfence_block();
  if (scope == thread_scope_device) __threadfence();
  if (scope == thread_scope_system) __threadfence_system();
#else
  __atomic_thread_fence(order);
#endif
}

#ifdef __CUDA_ARCH__

// On a device, an operation is relaxed, and stands between the fences that its order needs.
template <thread_scope Scope>
struct Ordered {
  static constexpr int scope = Scope == thread_scope_system   ? __MEMORY_SCOPE_SYSTEM
                               : Scope == thread_scope_device ? __MEMORY_SCOPE_DEVICE
                                                              : __MEMORY_SCOPE_WRKGRP;
  __HEDDLE_ANYWHERE Ordered(memory_order order, bool reads)
      : acquires(reads && order != memory_order_release && order) {
    if (order >= memory_order_release) atomic_thread_fence(order, Scope);
  }
  __HEDDLE_ANYWHERE ~Ordered() {
    if (acquires) atomic_thread_fence(memory_order_acquire, Scope);
  }
  const bool acquires;
};

#define __HEDDLE_ORDERED(operation, order, reads, ...) \
  (Ordered<Scope>(order, reads),                       \
   __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, Ordered<Scope>::scope))
#else
#define __HEDDLE_ORDERED(operation, order, reads, ...) \
  ((void)order, __atomic_##operation(__VA_ARGS__, __ATOMIC_SEQ_CST))
#endif

// `Word` is an integer; fetch_add also takes a float on a device.
template <thread_scope Scope>
struct Atomically {
  template <class Word>
  static __HEDDLE_ANYWHERE Word load(const Word* word, memory_order order) {
    return __HEDDLE_ORDERED(load_n, order, true, word);
  }
  template <class Word>
  static __HEDDLE_ANYWHERE void store(Word* word, Word value, memory_order order) {
    __HEDDLE_ORDERED(store_n, order, false, word, value);
  }
  template <class Word>
  static __HEDDLE_ANYWHERE bool compare_exchange(Word* word, Word& expected, Word value, memory_order order) {
    return __HEDDLE_ORDERED(compare_exchange_n, order, true, word, &expected, value, false, swap_order);
  }

#define __HEDDLE_UPDATE(operation)                                                      \
  template <class Word>                                                                 \
  static __HEDDLE_ANYWHERE Word operation(Word* word, Word value, memory_order order) { \
    return __HEDDLE_ORDERED(operation, order, true, word, value);                       \
  }
  __HEDDLE_UPDATE(exchange_n)
  __HEDDLE_UPDATE(fetch_add)
  __HEDDLE_UPDATE(fetch_and)
  __HEDDLE_UPDATE(fetch_or)
  __HEDDLE_UPDATE(fetch_xor)
#ifdef __CUDA_ARCH__
  __HEDDLE_UPDATE(fetch_min)
  __HEDDLE_UPDATE(fetch_max)
  static constexpr int swap_order = __ATOMIC_RELAXED;
#else
  static constexpr int swap_order = __ATOMIC_SEQ_CST;
#endif
#undef __HEDDLE_UPDATE
#undef __HEDDLE_ORDERED
};

}  // namespace __heddle
