// Launch plans. fatbin/plans.py writes them, and docs/fat-binary.md says what each step means.
#pragma once

#include "api/streams.h"
#include "loaded_modules.h"

struct HeddlePlan {
  heddle::PlanImage image;
  std::vector<heddle::KernelHandle> kernels;  // by step
};

namespace heddle {

// Runs a plan that only computes, and ends by yielding.
class Calculation {
 public:
  // Fails unless the plan is one of those, with so many arguments and results.
  Calculation(PlanImage, size_t arguments, size_t results);

  // Gives what a requirement that fails says, or else null. Arithmetic that overflows fails like one.
  const char* run(Device&, const int64_t* arguments, int64_t* results) const;
  bool reads(size_t argument) const;
  size_t position_of(const char* unmet) const;  // SIZE_MAX if `run` did not give it
  size_t results() const { return image_.steps.back().operands.size(); }

  static constexpr size_t any_number = SIZE_MAX;

 private:
  PlanImage image_;
};

// Gives what a requirement that fails says, or else null.
const char* run_plan(const HeddlePlan&, const int64_t* arguments, Context&, StreamObject&);

}  // namespace heddle
