// SIMD-group matrices.
#pragma once

#include "machine.h"

namespace metal {

class simdgroup_float8x8 {
 public:
  typedef float Elements[2];
  Elements& thread_elements() { return elements_; }

 private:
  Elements elements_;
};

inline void simdgroup_multiply_accumulate(simdgroup_float8x8& d, simdgroup_float8x8 a, simdgroup_float8x8 b,
                                          simdgroup_float8x8 c) {
  model::model_multiply(__builtin_frame_address(0),
                        {d.thread_elements(), a.thread_elements(), b.thread_elements(), c.thread_elements()});
}

}  // namespace metal
