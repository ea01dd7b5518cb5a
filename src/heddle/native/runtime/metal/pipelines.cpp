#include "metal/pipelines.h"

#include <string.h>

#include "metal/messages.h"
#include "support/arithmetic.h"

namespace heddle::metal {
namespace {

constexpr char entry_name[] = "heddle_kernel";  // as in backend/shader/metal/entry.metal
constexpr uint64_t warp_size = 32, threadgroup_memory_unit = 16;

// A compiler's log has many lines, of which the first error says most.
[[noreturn]] void fail_to_compile(const char* kernel, Id error) {
  const char* reason = description_of(error);
  if (const char* first_error = strstr(reason, "error: ")) reason = first_error + strlen("error: ");
  fail(cudaErrorInvalidKernelImage,
       "Metal cannot compile kernel '%s' (%.*s); please report it, with what 'heddle pipeline --stage metal' "
       "prints",
       Demangled(kernel).c_str(), int(strcspn(reason, "\n")), reason);
}

// The default is fast math, which would reorder sums and assume that there is no NaN.
Owned options_for(const char* code) {
  Owned options = Owned::instance_of("MTLCompileOptions");
  const bool has_tiles = strstr(code, "#include <metal_tensor>");
  MTLCompileOptions::setLanguageVersion(options, has_tiles ? MTLLanguageVersion4_0 : MTLLanguageVersion3_2);
  MTLCompileOptions::setMathMode(options, MTLMathModeSafe);
  MTLCompileOptions::setMathFloatingPointFunctions(options, MTLMathFloatingPointFunctionsPrecise);
  return options;
}

Owned compile_source(Id device, const shader::PipelineSource& source) {
  const char* const code = reinterpret_cast<const char*>(source.code);
  const Id text = string_of(code);
  if (!text) {
    fail(cudaErrorInvalidKernelImage, "the Metal source of kernel '%s' is damaged; build the program again",
         Demangled(source.kernel).c_str());
  }
  Id error = nullptr;  // It is set for warnings too.
  Owned library(MTLDevice::newLibrary(device, text, options_for(code), &error));
  if (!library) fail_to_compile(source.kernel, error);
  return library;
}

// A .metallib may follow the source's final zero. Nil if none does, or if this system refuses it.
Owned load_precompiled(Id device, const shader::PipelineSource& source) {
  const size_t start = strlen(reinterpret_cast<const char*>(source.code)) + 1;
  if (start >= source.bytes) return {};
  const Owned copy(objc.dispatch_data_create(source.code + start, source.bytes - start, nullptr, nullptr));
  Id error = nullptr;
  return Owned(copy ? MTLDevice::newLibraryWithData(device, copy, &error) : nullptr);
}

Owned specialise(Id library, const shader::PipelineSource& source) {
  const Owned values = Owned::instance_of("MTLFunctionConstantValues");
  for (unsigned index = 0; index < HEDDLE_CONSTANT_COUNT; index++)
    MTLFunctionConstantValues::setConstantValue(values, &source.constants[index], MTLDataTypeUInt, index);
  Id error = nullptr;
  Owned function(MTLLibrary::newFunction(library, string_of(entry_name), values, &error));
  if (!function) fail_to_compile(source.kernel, error);
  return function;
}

}  // namespace

std::unique_ptr<Pipeline> Compiler::compile(const shader::PipelineSource& source) {
  const Pool pool;
  auto pipeline = std::make_unique<Pipeline>();
  pipeline->threads = source.constants[HEDDLE_GROUP_THREADS];
  pipeline->threadgroup_bytes = round_up(source.constants[HEDDLE_GROUP_BYTES], threadgroup_memory_unit);

  const Owned function = specialise(library_for(source), source);
  const Owned descriptor = Owned::instance_of("MTLComputePipelineDescriptor");
  MTLComputePipelineDescriptor::setLabel(descriptor, string_of(source.kernel));
  MTLComputePipelineDescriptor::setComputeFunction(descriptor, function);
  // Left alone, the compiler may use so many registers that the block no longer fits.
  MTLComputePipelineDescriptor::setMaxTotalThreads(descriptor, pipeline->threads);
  MTLComputePipelineDescriptor::setWholeSimdGroups(descriptor, pipeline->threads % warp_size == 0);
  Id error = nullptr;
  pipeline->state =
      Owned(MTLDevice::newComputePipelineState(device_, descriptor, MTLPipelineOptionNone, nullptr, &error));
  if (!pipeline->state) fail_to_compile(source.kernel, error);

  if (const unsigned most = MTLComputePipelineState::maxTotalThreads(pipeline->state);
      most < pipeline->threads) {
    fail(cudaErrorLaunchOutOfResources,
         "Metal runs kernel '%s' with at most %u threads a block; launch smaller blocks",
         Demangled(source.kernel).c_str(), most);
  }
  if (const unsigned width = MTLComputePipelineState::threadExecutionWidth(pipeline->state);
      width != warp_size) {
    fail(cudaErrorNotSupported,
         "Metal runs kernel '%s' in SIMD groups of %u, but a warp is 32; set HEDDLE_DEVICE=cpu",
         Demangled(source.kernel).c_str(), width);
  }
  return pipeline;
}

Id Compiler::library_for(const shader::PipelineSource& source) {
  const Lock lock(mutex_);
  for (const Library& known : libraries_) {
    if (known.source.size() == source.bytes && !memcmp(known.source.data(), source.code, source.bytes))
      return known.handle;
  }
  Owned library = load_precompiled(device_, source);
  if (!library) library = compile_source(device_, source);
  libraries_.push_back({{source.code, source.code + source.bytes}, std::move(library)});
  return libraries_.back().handle;
}

}  // namespace heddle::metal
