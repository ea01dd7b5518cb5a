// Interprets launch plans. fatbin/plans.py writes them, and docs/fat-binary.md says what each step means.
#include <string.h>

#include <deque>
#include <memory>

#include "api/kernels.h"
#include "entry_points.h"
#include "loaded_modules.h"

struct HeddlePlan {
  heddle::PlanImage image;
  std::vector<heddle::KernelHandle> kernels;  // by step
};

namespace heddle {
namespace {

// clang-format off
enum Op : uint32_t {
  constant, argument, is_cpu, architecture, multiprocessors, add, subtract, multiply, divide, remainder, less, equal,
  bit_and, bit_or, choice, requirement, scratch, tensor_map, launch
};
// clang-format on

constexpr size_t map_settings = 4, launch_settings = 8, max_rank = 5;

bool is_sound(const PlanStep& step, size_t position, uint32_t arguments) {
  const size_t count = step.operands.size();
  for (uint32_t operand : step.operands) {
    if (operand >= position) return false;
  }
  if (step.op <= multiprocessors) return !count && (step.op != argument || uint64_t(step.number) < arguments);
  if (step.op <= bit_or) return count == 2;
  if (step.op == tensor_map) return count % 3 == 0 && count > map_settings && count <= 3 + 3 * max_rank;
  return step.op == launch ? count >= launch_settings
                           : step.op < launch && count == (step.op == choice ? 3 : 1);
}

class Run {
 public:
  Run(const HeddlePlan& plan, const int64_t* arguments, cudaStream_t stream)
      : plan_(plan), arguments_(arguments), stream_(stream) {
    values_.reserve(plan.image.steps.size());
  }
  Run(const Run&) = delete;
  ~Run() {
    for (void* memory : scratch_) ::cudaFreeAsync(memory, stream_);
  }

  void perform() {
    for (const PlanStep& step : plan_.image.steps) values_.push_back(value_of(step));
  }

 private:
  int64_t value_of(const PlanStep& step) {
    const auto operand = [&](size_t n) { return n < step.operands.size() ? values_[step.operands[n]] : 0; };
    const int64_t a = operand(0), b = operand(1);
    Device& device = context_.device;
    switch (Op(step.op)) {
      case constant:
        return step.number;
      case argument:
        return arguments_[step.number];
      case is_cpu:
        return device.is_cpu();
      case architecture:
        return 10 * device.attribute(cudaDevAttrComputeCapabilityMajor) +
               device.attribute(cudaDevAttrComputeCapabilityMinor);
      case multiprocessors:
        return device.attribute(cudaDevAttrMultiProcessorCount);
      case add:
        return uint64_t(a) + b;
      case subtract:
        return uint64_t(a) - b;
      case multiply:
        return uint64_t(a) * b;
      case divide:
        return b > 0 ? a / b : 0;
      case remainder:
        return b > 0 ? a % b : 0;
      case less:
        return a < b;
      case equal:
        return a == b;
      case bit_and:
        return a & b;
      case bit_or:
        return a | b;
      case choice:
        return a ? b : operand(2);
      case requirement:
        if (!a) fail(cudaErrorInvalidValue, "%s: %s", plan_.image.name, step.name);
        return 0;
      case scratch:
        return a ? allocate(a) : 0;
      case tensor_map:
        return a ? encode(step) : 0;
      case launch:
        if (a) enqueue(step);
    }
    return 0;
  }

  int64_t allocate(size_t bytes) {
    void* memory;
    api::cudaMallocAsync(&memory, bytes, stream_);
    return intptr_t(scratch_.emplace_back(memory));
  }

  int64_t encode(const PlanStep& step) {
    const auto operand = [&](size_t n) { return values_[step.operands[n]]; };
    HeddleTensorTiling tiling = {};
    tiling.type = operand(1);
    tiling.swizzle = operand(2);
    tiling.address = reinterpret_cast<void*>(operand(3));
    const uint32_t rank = tiling.rank = step.operands.size() / 3 - 1;
    for (uint32_t i = 0; i < rank; i++) {
      tiling.sizes[i] = operand(map_settings + i);
      if (i) tiling.strides[i - 1] = operand(map_settings + rank + i - 1);
      tiling.box[i] = operand(map_settings + 2 * rank - 1 + i);
    }
    api::__heddle_encode_tensor_map(&maps_.emplace_back(), &tiling);
    return intptr_t(&maps_.back());
  }

  void enqueue(const PlanStep& step) {
    const auto setting = [&](size_t n) {
      const uint64_t value = values_[step.operands[n]];
      require(value <= INT32_MAX, cudaErrorInvalidConfiguration);
      return unsigned(value);
    };
    const LaunchShape shape = {
        {setting(1), setting(2), setting(3)}, {setting(4), setting(5), setting(6)}, setting(7)};
    LoadedKernel& loaded = find_kernel(context_, plan_.kernels[values_.size()]);
    const std::vector<Parameter>& parameters = loaded.info.parameters;
    require(parameters.size() == step.operands.size() - launch_settings, cudaErrorInvalidKernelImage);
    static CUtensorMap unused_map;
    std::vector<void*> arguments;
    for (size_t i = 0; i < parameters.size(); i++) {
      const uint32_t source = step.operands[launch_settings + i];
      const bool is_map = plan_.image.steps[source].op == tensor_map;
      require(parameters[i].size <= (is_map ? sizeof(CUtensorMap) : 8), cudaErrorInvalidKernelImage);
      void* const map = values_[source] ? reinterpret_cast<void*>(values_[source]) : &unused_map;
      arguments.push_back(is_map ? map : &values_[source]);
    }
    grant_shared_bytes(context_, loaded, shape.shared_bytes);
    launch_kernel(context_, loaded, shape, arguments.data(), stream_);
  }

  const HeddlePlan& plan_;
  const int64_t* const arguments_;
  const cudaStream_t stream_;
  Context& context_ = active_context();
  std::vector<int64_t> values_;
  std::vector<void*> scratch_;
  std::deque<CUtensorMap> maps_;
};

}  // namespace

void api::heddleGetPlan(HeddlePlan** result, CUmod_st* module, const char* name) {
  std::unique_ptr<HeddlePlan> plan(new HeddlePlan{module_plan(module, &required(name)), {}});
  for (const PlanStep& step : plan->image.steps) {
    if (!is_sound(step, plan->kernels.size(), plan->image.arguments))
      fail(cudaErrorInvalidKernelImage, "the plan '%s' is damaged; rebuild it", name);
    plan->kernels.push_back(step.op == launch ? module_kernel(module, step.name) : nullptr);
  }
  required(result) = plan.get();
  plan.release();
}

void api::heddleDestroyPlan(HeddlePlan* plan) { delete plan; }

void api::heddleRunPlan(const HeddlePlan* plan, const int64_t* arguments, size_t count, cudaStream_t stream) {
  const PlanImage& image = required(plan).image;
  if (count != image.arguments || !arguments)
    fail(cudaErrorInvalidValue, "the plan '%s' takes %u arguments, not %zu", image.name, image.arguments,
         count);
  Run(*plan, arguments, stream).perform();
}

}  // namespace heddle
