// The C-like interface to asynchronous copies from global to shared memory.
#pragma once

#include "cuda_awbarrier_primitives.h"

#ifdef __CUDACC__

// `bytes` is 4, 8 or 16, and is the alignment too. The last `zeros` of them are cleared rather than copied.
__HEDDLE_DEVICE void __pipeline_memcpy_async(void* shared, const void* global, size_t bytes,
                                             size_t zeros = 0) {
  if (bytes == 16) return __heddle::start_unit<16>(shared, global, 16 - zeros);
  if (bytes == 8) return __heddle::start_unit<8>(shared, global, 8 - zeros);
  if (bytes == 4) return __heddle::start_unit<4>(shared, global, 4 - zeros);
  __trap();
}

__HEDDLE_DEVICE void __pipeline_commit() { __heddle::commit_copies(); }
__HEDDLE_DEVICE void __pipeline_wait_prior(size_t pending) { __heddle::wait_for_copies_but(pending); }
__HEDDLE_DEVICE void __pipeline_arrive_on(__mbarrier_t* barrier) {
  __heddle::BlockBarrier::await_copies(barrier);
}

#endif
