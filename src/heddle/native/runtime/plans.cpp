#include "plans.h"

#include <string.h>

#include <deque>
#include <memory>

#include "api/kernels.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "pools/pool.h"
#include "pools/pools.h"

namespace heddle {
namespace {

// clang-format off
enum Op : uint32_t {
  constant, argument, is_cpu, architecture, multiprocessors, add, subtract, multiply, divide, remainder, less, equal,
  bit_and, bit_or, choice, requirement, scratch, tensor_map, launch, yield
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

// A step up to `choice`. Its result wraps.
inline int64_t computed(const PlanStep& step, const int64_t* values, const int64_t* arguments, Device& device,
                        bool& overflowed) {
  switch (step.op) {
    case constant:
      return step.number;
    case argument:
      return arguments[step.number];
    case is_cpu:
      return device.is_cpu();
    case architecture:
      return device.architecture();
    case multiprocessors:
      return device.attribute(cudaDevAttrMultiProcessorCount);
  }
  const int64_t a = values[step.operands[0]], b = values[step.operands[1]];
  int64_t result;
  switch (step.op) {
    case add:
      overflowed |= __builtin_add_overflow(a, b, &result);
      return result;
    case subtract:
      overflowed |= __builtin_sub_overflow(a, b, &result);
      return result;
    case multiply:
      overflowed |= __builtin_mul_overflow(a, b, &result);
      return result;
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
    default:
      return a ? b : values[step.operands[2]];
  }
}

class Run {
 public:
  Run(const HeddlePlan& plan, Context& context, StreamObject& stream)
      : plan_(plan), context_(context), stream_(stream) {
    values_.reserve(plan.image.steps.size());
  }
  Run(const Run&) = delete;
  ~Run() {
    try {
      for (char* memory : scratch_) release(memory);
    } catch (const Failure&) {  // The device has failed, and will say so.
    }
  }

  const char* perform(const int64_t* arguments) {
    bool overflowed = false;
    for (const PlanStep& step : plan_.image.steps) {
      int64_t value = 0;
      if (step.op <= choice) {
        value = computed(step, values_.data(), arguments, context_.device, overflowed);
      } else if (const int64_t first = values_[step.operands[0]]) {
        if (step.op == scratch) value = allocate(first);
        if (step.op == tensor_map) value = encode(step);
        if (step.op == launch) enqueue(step);
      } else if (step.op == requirement) {
        return step.name;
      }
      values_.push_back(value);
    }
    return nullptr;
  }

 private:
  int64_t allocate(size_t bytes) {
    void* memory = stream_.records ? capture_allocation(stream_, context_, bytes)
                                   : scratch_pool(context_)->take(bytes, &stream_);
    return intptr_t(scratch_.emplace_back(static_cast<char*>(memory)));
  }

  void release(char* memory) {
    if (stream_.records) return capture_free(stream_, memory);
    scratch_pool(context_)->give_back(memory, end_of(stream_), stream_.id);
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
    LaunchShape shape = {
        {setting(1), setting(2), setting(3)}, {setting(4), setting(5), setting(6)}, setting(7)};
    shape.may_start_early = step.number & 1;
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
  Context& context_;
  StreamObject& stream_;
  std::vector<int64_t> values_;
  std::vector<char*> scratch_;
  std::deque<CUtensorMap> maps_;
};

}  // namespace

Calculation::Calculation(PlanImage image, size_t arguments, size_t results) : image_(std::move(image)) {
  const std::vector<PlanStep>& steps = image_.steps;
  bool is_whole = image_.arguments == arguments && !steps.empty() && steps.back().op == yield &&
                  (results == any_number || steps.back().operands.size() == results);
  for (size_t i = 0; is_whole && i + 1 < steps.size(); i++)
    is_whole = steps[i].op <= requirement && is_sound(steps[i], i, arguments);
  for (size_t i = 0; is_whole && i < this->results(); i++)
    is_whole = steps.back().operands[i] + 1 < steps.size();
  if (!is_whole) fail(cudaErrorInvalidKernelImage, "the plan '%s' is damaged; rebuild it", image_.name);
}

const char* Calculation::run(Device& device, const int64_t* arguments, int64_t* results) const {
  constexpr size_t usual_steps = 512;
  const size_t count = image_.steps.size() - 1;
  int64_t few[usual_steps];
  const std::unique_ptr<int64_t[]> many(count > usual_steps ? new int64_t[count] : nullptr);
  int64_t* const values = many ? many.get() : few;
  bool overflowed = false;
  for (size_t i = 0; i < count; i++) {
    const PlanStep& step = image_.steps[i];
    values[i] = step.op == requirement ? 0 : computed(step, values, arguments, device, overflowed);
    if (step.op == requirement && !values[step.operands[0]]) return step.name;
  }
  for (uint32_t position : image_.steps.back().operands) *results++ = values[position];
  return overflowed ? "the guards' own arithmetic fits in 64 bits" : nullptr;
}

bool Calculation::reads(size_t wanted) const {
  for (const PlanStep& step : image_.steps) {
    for (uint32_t operand : step.operands) {
      if (image_.steps[operand].op == argument && size_t(image_.steps[operand].number) == wanted) return true;
    }
  }
  return false;
}

size_t Calculation::position_of(const char* unmet) const {
  for (size_t i = 0; i < image_.steps.size(); i++) {
    if (image_.steps[i].name == unmet) return i;
  }
  return SIZE_MAX;
}

const char* run_plan(const HeddlePlan& plan, const int64_t* arguments, Context& context,
                     StreamObject& stream) {
  return Run(plan, context, stream).perform(arguments);
}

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
  Context& context = active_context();
  if (const char* unmet = run_plan(*plan, arguments, context, *find_stream(stream)))
    fail(cudaErrorInvalidValue, "%s: %s", image.name, unmet);
}

}  // namespace heddle
