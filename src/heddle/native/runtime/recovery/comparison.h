// Compares the outputs of the two kernels, for HEDDLE_TENSOR=verify.
#pragma once

#include "fat_binary.h"

namespace heddle {

struct Comparison {
  size_t differences = 0;
  int64_t batch = 0, row = 0, column = 0;  // of the first
  double exact = 0, recovered = 0;
};

// Both are laid out as the GEMM's arguments say. Sums in another order may differ by a little of the largest.
Comparison compare_outputs(const RecoveryImage&, const int64_t* gemm_arguments, const char* exact,
                           const char* recovered);

}  // namespace heddle
