// Decides whether a launch is one that a kernel's proof covers, and works out the GEMM's arguments.
#pragma once

#include <array>
#include <map>

#include "plans.h"
#include "support/threads.h"

namespace heddle {

// The first of the plan "gemm".
enum GemmArgument {
  gemm_rows = 1,
  gemm_columns,
  gemm_depth,
  gemm_batches,
  gemm_output = 11,
  gemm_pitch,
  gemm_batch_pitch,
  gemm_least_arguments = 16
};

class Guards {
 public:
  Guards(RecoveryImage, const KernelInfo&);

  // Gives the guard that fails, or else null. Unless `is_forced`, a small product fails.
  const char* check(const Launch&, Device&, bool is_forced, std::vector<int64_t>& gemm_arguments);
  // Larger for a guard that is tested later.
  size_t progress(const char* unmet) const { return for_launch_.position_of(unmet); }

  const RecoveryImage image;

 private:
  // The first row, column and batch of what the blocks store, and how many there are of each.
  struct Cover {
    const char* unmet;
    std::array<int64_t, 6> box;
  };

  Cover remembered_cover(Device&, int64_t* arguments);
  Cover walk_blocks(Device&, int64_t* arguments) const;

  const size_t common_;  // arguments that all three plans begin with
  const Calculation for_launch_, for_block_, for_arguments_;
  std::vector<size_t> shaping_;  // those that the cover depends on

  Mutex mutex_;
  std::map<std::vector<int64_t>, Cover> covers_;
};

}  // namespace heddle
