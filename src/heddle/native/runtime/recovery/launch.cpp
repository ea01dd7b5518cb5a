#include "recovery/launch.h"

#include <stdlib.h>
#include <string.h>

#include <list>

#include "entry_points.h"
#include "pools/pool.h"
#include "pools/pools.h"
#include "recovery/comparison.h"
#include "recovery/guards.h"

namespace heddle {

class RecoveredKernel {
 public:
  struct Version {
    Version(RecoveryImage image, const KernelInfo& info) : guards(std::move(image), info) {}
    Guards guards;
    std::atomic<const HeddlePlan*> plan{nullptr};
  };

  explicit RecoveredKernel(const FatBinary& binary) : binary(binary) {}

  const FatBinary binary;
  const char* refusal = nullptr;
  std::list<Version> versions;  // for different shapes of block, and settings of switches
};

namespace {

enum class Mode { automatic, exact, verify };

Mode mode() {
  static const Mode chosen = [] {
    const char* text = getenv("HEDDLE_TENSOR");
    if (!text || !*text || !strcmp(text, "auto")) return Mode::automatic;
    if (!strcmp(text, "exact")) return Mode::exact;
    if (!strcmp(text, "verify")) return Mode::verify;
    fail(cudaErrorInvalidValue, "HEDDLE_TENSOR is '%s', but must be auto, exact or verify", text);
  }();
  return chosen;
}

bool explains() {
  static const char* const text = getenv("HEDDLE_TENSOR_DIAG");
  return text && *text && strcmp(text, "0");
}

// Libraries are named by their content, and stay for the life of the process.
const HeddlePlan& gemm_plan(const RecoveredKernel& kernel, RecoveredKernel::Version& version) {
  struct Libraries {
    Mutex mutex;
    std::map<std::vector<char>, HeddlePlan*> plans;
  };
  if (const HeddlePlan* known = version.plan) return *known;
  const char* name = version.guards.image.library;
  Libraries& libraries = immortal<Libraries>();
  Lock lock(libraries.mutex);
  HeddlePlan*& plan = libraries.plans[{name, name + strlen(name)}];
  if (!plan) {
    const ModuleHandle module = load_module(ModuleImage(kernel.binary.library(name)), nullptr);
    api::heddleGetPlan(&plan, static_cast<CUmod_st*>(const_cast<void*>(module)), "gemm");
  }
  return *(version.plan = plan);
}

struct Decision {
  RecoveredKernel::Version* version;  // null for the exact kernel
  const char *cause, *detail;
  std::vector<int64_t> arguments;
};

Decision decide(const Launch& launch, Context& context) {
  RecoveredKernel& kernel = *launch.info.recovered;
  if (mode() == Mode::exact) return {nullptr, "HEDDLE_TENSOR is exact", "", {}};
  if (kernel.refusal) return {nullptr, "it was declined: ", kernel.refusal, {}};
  if (launch.cooperative) return {nullptr, "the launch is cooperative", "", {}};
  Decision decision = {nullptr, "this guard failed: ", nullptr, {}};
  size_t furthest = 0;  // The version that came nearest says the most.
  for (RecoveredKernel::Version& version : kernel.versions) {
    const char* unmet =
        version.guards.check(launch, context.device, mode() == Mode::verify, decision.arguments);
    if (!unmet) decision.version = &version;
    if (!unmet) break;
    const size_t progress = explains() ? version.guards.progress(unmet) : 0;
    if (!decision.detail || progress > furthest) decision.detail = unmet, furthest = progress;
  }
  return decision;
}

const char* run_gemm(const Launch& launch, const Decision& decision, StreamObject& stream) {
  const HeddlePlan& plan = gemm_plan(*launch.info.recovered, *decision.version);
  require(plan.image.arguments == decision.arguments.size(), cudaErrorInvalidKernelImage);
  try {
    return run_plan(plan, decision.arguments.data(), stream.context, stream);
  } catch (const Failure& failure) {
    if (failure.code != cudaErrorMemoryAllocation) throw;
    return "there is no memory for scratch";  // Scratch is taken before the output is touched.
  }
}

void copy_bytes(Stream& stream, char* to, char* from, size_t bytes) {
  stream.copy({{to, bytes, bytes}, {from, bytes, bytes}, {bytes}, false});
}

// The GEMM goes first and writes elsewhere, so the program gets the exact kernel's result.
const char* run_both(const Launch& launch, Decision& decision, StreamObject& stream) {
  const RecoveryImage& image = decision.version->guards.image;
  int64_t* const arguments = decision.arguments.data();
  const size_t bytes =
      image.element_bytes * ((arguments[gemm_batches] - 1) * arguments[gemm_batch_pitch] +
                             (arguments[gemm_rows] - 1) * arguments[gemm_pitch] + arguments[gemm_columns]);
  std::vector<char> exact(bytes), recovered(bytes);
  const auto pool = scratch_pool(stream.context);
  const auto release = [&](char* memory) { pool->give_back(memory, nullptr, 0); };
  const std::unique_ptr<char, decltype(release)> spare(pool->take(bytes, &stream), release);
  char* const output = reinterpret_cast<char*>(arguments[gemm_output]);
  arguments[gemm_output] = intptr_t(spare.get());
  if (const char* unmet = run_gemm(launch, decision, stream)) return unmet;
  stream.stream->launch(launch);
  copy_bytes(*stream.stream, exact.data(), output, bytes);
  copy_bytes(*stream.stream, recovered.data(), spare.get(), bytes);
  stream.stream->synchronize();
  if (const Comparison found = compare_outputs(image, arguments, exact.data(), recovered.data());
      found.differences) {
    fail(cudaErrorUnknown,
         "%s: verify found %zu elements that differ; in batch %lld, line %lld, at %lld, the exact kernel "
         "gave %g and the recovered one %g",
         Demangled(launch.info.name).c_str(), found.differences, (long long)found.batch, (long long)found.row,
         (long long)found.column, found.exact, found.recovered);
  }
  return nullptr;
}

}  // namespace

void attach_recoveries(const FatBinary& binary, std::vector<KernelInfo>& kernels) {
  for (RecoveryImage& image : binary.recoveries()) {
    for (KernelInfo& info : kernels) {
      if (strcmp(info.name, image.kernel)) continue;
      if (!info.recovered) info.recovered = std::make_shared<RecoveredKernel>(binary);
      if (*image.refusal) {
        info.recovered->refusal = image.refusal;
      } else {
        info.recovered->versions.emplace_back(std::move(image), info);
      }
      break;
    }
  }
}

void launch_recovered(const Launch& launch, StreamObject& stream) {
  Decision decision = decide(launch, stream.context);
  const bool verifies = mode() == Mode::verify;
  if (decision.version) {
    decision.cause = "the library GEMM refused: ";
    decision.detail = verifies ? run_both(launch, decision, stream) : run_gemm(launch, decision, stream);
  }
  if (decision.detail) stream.stream->launch(launch);
  if (!explains()) return;
  const Demangled name(launch.info.name);
  if (decision.detail)
    return report("%s: exact kernel, because %s%s", name.c_str(), decision.cause, decision.detail);
  const int64_t* sizes = decision.arguments.data();
  report("%s: recovered GEMM, %lld x %lld x %lld in %lld %s%s", name.c_str(), (long long)sizes[gemm_rows],
         (long long)sizes[gemm_columns], (long long)sizes[gemm_depth], (long long)sizes[gemm_batches],
         sizes[gemm_batches] == 1 ? "batch" : "batches",
         verifies ? ", verified: the two agree" : ", because its guards hold");
}

bool takes_gemm(const Launch& launch, Context& context) {
  return explains() || decide(launch, context).version;
}

}  // namespace heddle
