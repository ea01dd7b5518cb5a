// A barrier in one 64-bit word, at which arriving and waiting are separate steps.
#pragma once

#include "scope.h"

#ifdef __CUDACC__
#include "copy.h"
#endif

namespace __heddle {

struct NoCompletion {
  __HEDDLE_ANYWHERE void operator()() const {}
};

// For any scope and any memory. From the top, the word holds the phase's parity, the arrivals that each phase
// expects, and those that this one still lacks. A token is the parity bit.
template <thread_scope Scope>
struct CountingBarrier {
  static constexpr uint64_t parity_bit = 1ull << 63;
  using Do = Atomically<Scope>;

  static __HEDDLE_ANYWHERE void init(uint64_t* word, uint32_t count) {
    *word = uint64_t(count) << 32 | count;
  }

  template <class Completion = NoCompletion>
  static __HEDDLE_ANYWHERE uint64_t arrive(uint64_t* word, uint32_t count, bool drop,
                                           Completion&& complete = {}) {
    // The phase cannot end before this arrival. Read apart from the update, it is seen to be the same across
    // a warp.
    const uint64_t phase = Do::load(word, memory_order_relaxed) & parity_bit;
    const uint64_t change = -(uint64_t(drop) << 32 | count);
    const uint64_t after = Do::fetch_add(word, change, memory_order_acq_rel) + change;
    if (uint32_t(after) == 0) {
      complete();
      Do::fetch_add(word, parity_bit | (after & ~parity_bit) >> 32, memory_order_release);
    }
    return phase;
  }

  static __HEDDLE_ANYWHERE bool has_passed_parity(const uint64_t* word, bool parity) {
    if (Do::load(word, memory_order_relaxed) >> 63 == parity) return false;
    atomic_thread_fence(memory_order_acquire, Scope);
    return true;
  }
  static __HEDDLE_ANYWHERE bool has_passed(const uint64_t* word, uint64_t token) {
    return has_passed_parity(word, token >> 63);
  }

  // Keeps the phase from ending before the copies that the thread has started.
  static __HEDDLE_ANYWHERE void await_copies(uint64_t*) {
#ifdef __CUDA_ARCH__
    finish_copies();
#endif
  }
  static __HEDDLE_ANYWHERE void invalidate(uint64_t*) {}
};

#if defined(__CUDA_ARCH__) && __HEDDLE_HAS_ASYNC

// The same in hardware, for a block and in shared memory (PTX ISA, "mbarrier").
struct NativeBarrier {
#define __HEDDLE_TEST(name, instruction, Operand, constraint)                                               \
  static __HEDDLE_DEVICE bool name(const uint64_t* word, Operand operand) {                                 \
    unsigned passed;                                                                                        \
    asm volatile("{ .reg .pred p; mbarrier." instruction ".shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }" \
                 : "=r"(passed)                                                                             \
                 : "r"(shared_address(word)), constraint(operand)                                           \
                 : "memory");                                                                               \
    return passed;                                                                                          \
  }
  __HEDDLE_TEST(has_passed, "test_wait", uint64_t, "l")
  __HEDDLE_TEST(has_passed_parity, "test_wait.parity", unsigned, "r")
#undef __HEDDLE_TEST

  static __HEDDLE_DEVICE void init(uint64_t* word, uint32_t count) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(word)), "r"(count) : "memory");
  }
  static __HEDDLE_DEVICE void invalidate(uint64_t* word) {
    asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(shared_address(word)) : "memory");
  }
  static __HEDDLE_DEVICE uint64_t arrive(uint64_t* word, uint32_t count, bool drop) {
    const unsigned address = shared_address(word);
    uint64_t token;
    if (count > 1) {  // Before sm_90, only an arrival that cannot end the phase takes a count.
      asm volatile("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;"
                   : "=l"(token)
                   : "r"(address), "r"(count - 1)
                   : "memory");
    }
    if (drop) {
      asm volatile("mbarrier.arrive_drop.shared.b64 %0, [%1];" : "=l"(token) : "r"(address) : "memory");
    } else {
      asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(token) : "r"(address) : "memory");
    }
    return token;
  }
  static __HEDDLE_DEVICE void await_copies(uint64_t* word) {
    asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(shared_address(word)) : "memory");
  }
};

#define __HEDDLE_EITHER(...) \
  (Scope == thread_scope_block && __isShared(word) ? NativeBarrier::__VA_ARGS__ : Counting::__VA_ARGS__)
#else
#define __HEDDLE_EITHER(...) Counting::__VA_ARGS__
#endif

// Whichever of the two the word can be.
template <thread_scope Scope>
struct SplitBarrier {
  using Counting = CountingBarrier<Scope>;

  static __HEDDLE_ANYWHERE void init(uint64_t* word, uint32_t count) { __HEDDLE_EITHER(init(word, count)); }
  static __HEDDLE_ANYWHERE void invalidate(uint64_t* word) { __HEDDLE_EITHER(invalidate(word)); }
  static __HEDDLE_ANYWHERE void await_copies(uint64_t* word) { __HEDDLE_EITHER(await_copies(word)); }
  static __HEDDLE_ANYWHERE uint64_t arrive(uint64_t* word, uint32_t count, bool drop, NoCompletion = {}) {
    return __HEDDLE_EITHER(arrive(word, count, drop));
  }
  static __HEDDLE_ANYWHERE bool has_passed(const uint64_t* word, uint64_t token) {
    return __HEDDLE_EITHER(has_passed(word, token));
  }
  static __HEDDLE_ANYWHERE bool has_passed_parity(const uint64_t* word, bool parity) {
    return __HEDDLE_EITHER(has_passed_parity(word, parity));
  }
};
#undef __HEDDLE_EITHER

}  // namespace __heddle
