// What NCCL's kernel is given.
#pragma once

#include <stdint.h>

#include "nccl.h"

namespace heddle::collectives {

constexpr int most_local_ranks = 16, block_threads = 256, elements_per_thread = 4;

// Each type, and the one that it is reduced in. Open MPI 4's own sums of bytes saturate.
// clang-format off
#define HEDDLE_COLLECTIVE_TYPES(X)                                                                      \
  X(int8_t, int32_t) X(uint8_t, uint32_t) X(int32_t, int32_t) X(uint32_t, uint32_t) X(int64_t, int64_t) \
  X(uint64_t, uint64_t) X(__half, float) X(float, float) X(double, double) X(__nv_bfloat16, float)      \
  X(__nv_fp8_e4m3, float) X(__nv_fp8_e5m2, float)
// clang-format on

// What a rank's elements are multiplied by first.
struct Factor {
  uint64_t bits = 0;
  const void* pointer = nullptr;  // to device memory, in place of `bits`
};

// Reduces the sources, element by element, and writes the result to every target.
struct Combining {
  int64_t count;
  ncclRedOp_t op;  // a sum, a product or an extreme
  int divisor = 1;
  bool has_factors = false;
  bool reads_wide = false, writes_wide = false;  // in the type that it is reduced in
  int source_count = 0, target_count = 0;
  const void* sources[most_local_ranks] = {};
  void* targets[most_local_ranks] = {};
  Factor factors[most_local_ranks] = {};
};

}  // namespace heddle::collectives
