// The C-like interface to a barrier in shared memory at which arriving and waiting are separate steps.
#pragma once

#include <stdint.h>

typedef uint64_t __mbarrier_t;
typedef uint64_t __mbarrier_token_t;

#ifdef __CUDACC__
#include "heddle/async/split_barrier.h"

namespace __heddle {
using BlockBarrier = SplitBarrier<thread_scope_block>;
}

__HEDDLE_HOST_DEVICE uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }

__HEDDLE_DEVICE void __mbarrier_init(__mbarrier_t* barrier, uint32_t count) {
  __heddle::BlockBarrier::init(barrier, count);
}
__HEDDLE_DEVICE void __mbarrier_inval(__mbarrier_t* barrier) { __heddle::BlockBarrier::invalidate(barrier); }

__HEDDLE_DEVICE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) {
  return __heddle::BlockBarrier::arrive(barrier, 1, false);
}
__HEDDLE_DEVICE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
  return __heddle::BlockBarrier::arrive(barrier, 1, true);
}

__HEDDLE_DEVICE bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
  return __heddle::BlockBarrier::has_passed(barrier, token);
}
__HEDDLE_DEVICE bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
  return __heddle::BlockBarrier::has_passed_parity(barrier, parity);
}

// The last parameter is the most that these may wait, in nanoseconds. They never do.
__HEDDLE_DEVICE bool __mbarrier_try_wait(__mbarrier_t* barrier, __mbarrier_token_t token, uint32_t) {
  return __mbarrier_test_wait(barrier, token);
}
__HEDDLE_DEVICE bool __mbarrier_try_wait_parity(__mbarrier_t* barrier, bool parity, uint32_t) {
  return __mbarrier_test_wait_parity(barrier, parity);
}
#endif
