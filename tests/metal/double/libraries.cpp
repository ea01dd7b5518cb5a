// Libraries, functions and pipelines.
#include <dlfcn.h>
#include <stdio.h>

#include "compiler.h"
#include "framework.h"

namespace twin {
namespace {

enum : NSInteger { compile_failure = 3, compile_warning = 4, function_not_found = 5 };

// The defaults are Metal's: fast math.
struct CompileOptions : Object {
  CompileOptions() : Object(class_named("MTLCompileOptions")) {}
  void setLanguageVersion(NSUInteger value) { version = value; }
  void setMathMode(NSInteger value) { math_mode = value; }
  void setMathFloatingPointFunctions(NSInteger value) { functions = value; }

  NSUInteger version = 0;
  NSInteger math_mode = 2, functions = 0;
};

struct ConstantValues : Object {
  ConstantValues() : Object(class_named("MTLFunctionConstantValues")) {}

  void setConstantValue(const void* value, NSUInteger type, NSUInteger index) {
    expect(type == 33, "the model's function constants are of type uint");
    values[index] = *static_cast<const unsigned*>(value);
  }

  std::map<NSUInteger, unsigned> values;
};

// While a function is being loaded.
const ConstantValues* given_constants;
bool lacks_a_constant;

struct Function : Object {
  explicit Function(void (*entry)()) : Object(class_named("MTLFunction")), entry(entry) {}

  void (*const entry)();
};

struct Library : Object {
  explicit Library(std::string image) : Object(class_named("MTLLibrary")), image(std::move(image)) {}
  void dealloc() override { std::string().swap(image); }

  Object* newFunction(String* name, ConstantValues* constants, Object** error) {
    expect(name && constants, "a function needs a name and constant values");
    given_constants = constants;
    lacks_a_constant = false;
    void* entry = dlsym(load(image), ("model_entry_" + name->text).c_str());
    if (!entry) return refuse(error, function_not_found, "the library has no function " + name->text);
    if (lacks_a_constant) return refuse(error, compile_failure, "a function constant has no value");
    return new Function(reinterpret_cast<void (*)()>(entry));
  }

  std::string image;
};

struct PipelineDescriptor : Object {
  PipelineDescriptor() : Object(class_named("MTLComputePipelineDescriptor")) {}
  void dealloc() override { function = nullptr; }
  void setLabel(String*) {}
  void setComputeFunction(Function* value) { function = value; }
  void setMaxTotalThreads(NSUInteger value) { threads = value; }
  void setWholeSimdgroups(bool value) { has_whole_simdgroups = value; }

  Ref<Function> function;
  NSUInteger threads = 0;
  bool has_whole_simdgroups = false;
};

struct Data : Object {
  explicit Data(std::string bytes) : Object(class_named("OS_dispatch_data")), bytes(std::move(bytes)) {}

  const std::string bytes;
};

struct DeviceWithCompiler : Device {
  Object* newLibrary(String* source, CompileOptions* options, Object** error) {
    expect(source, "a library has no source");
    expect(options && options->math_mode == 0 && options->functions == 1,
           "the model has only safe, precise math");
    const bool is_metal_4 = options->version == 0x40000 && !plays("macos15");
    expect(options->version == 0x30002 || is_metal_4, "the double lacks that version of the language");
    if (is_metal_4 && plays("changed-headers"))
      return refuse(error, compile_failure, "error: no such member");
    if (plays("verbose")) fputs("metal double: compiling\n", stderr);
    return build(source->text, is_metal_4, error);
  }

  // What tools/xcrun makes.
  Object* newLibraryWithData(Data* data, Object** error) {
    expect(data, "a library has no data");
    if (data->bytes.compare(0, 4, "MTLB") || plays("foreign-library"))
      return refuse(error, 1, "invalid library file");
    if (plays("verbose")) fputs("metal double: loading\n", stderr);
    return build(data->bytes.substr(4), false, error);
  }

  static Object* build(const std::string& source, bool is_metal_4, Object** error) {
    world().unlock();
    Compilation result = compile(source, is_metal_4);
    world().lock();
    if (result.image.empty()) return refuse(error, compile_failure, result.log);
    refuse(error, compile_warning, "a warning, which is no failure");
    return new Library(std::move(result.image));
  }

  Object* newPipelineState(PipelineDescriptor* descriptor, NSUInteger options, Object** reflection,
                           Object** error) {
    expect(descriptor && descriptor->function, "a pipeline has no function");
    expect(!options && !reflection, "the double has no reflection");
    if (descriptor->threads > most_threads)
      return refuse(error, compile_failure, "too many threads a threadgroup");
    auto* state = new PipelineState;
    state->entry = descriptor->function->entry;
    // A compiler that is not told the size may spend registers until little fits.
    state->threads = descriptor->threads && !plays("cramped") ? descriptor->threads : 64;
    state->has_whole_simdgroups = descriptor->has_whole_simdgroups;
    return state;
  }
};

}  // namespace

EXPORT Object* dispatch_data_create(const char* bytes, size_t length, Object* queue, Object* destructor) {
  const std::lock_guard lock(world());
  expect(!queue && !destructor, "the double only copies data");
  return new Data({bytes, length});
}

EXPORT unsigned model_function_constant(unsigned index) {
  const auto found = given_constants->values.find(index);
  if (found != given_constants->values.end()) return found->second;
  lacks_a_constant = true;
  return 0;
}

void define_libraries() {
  class_named("MTLDevice")
      ->method<&DeviceWithCompiler::newLibrary>("newLibraryWithSource:options:error:")
      .method<&DeviceWithCompiler::newLibraryWithData>("newLibraryWithData:error:")
      .method<&DeviceWithCompiler::newPipelineState>(
          "newComputePipelineStateWithDescriptor:options:reflection:error:");
  class_named("MTLCompileOptions")
      ->instantiable<CompileOptions>()
      .method<&CompileOptions::setLanguageVersion>("setLanguageVersion:")
      .method<&CompileOptions::setMathMode>("setMathMode:")
      .method<&CompileOptions::setMathFloatingPointFunctions>("setMathFloatingPointFunctions:");
  class_named("MTLFunctionConstantValues")
      ->instantiable<ConstantValues>()
      .method<&ConstantValues::setConstantValue>("setConstantValue:type:atIndex:");
  class_named("MTLLibrary")->method<&Library::newFunction>("newFunctionWithName:constantValues:error:");
  class_named("MTLComputePipelineDescriptor")
      ->instantiable<PipelineDescriptor>()
      .method<&PipelineDescriptor::setLabel>("setLabel:")
      .method<&PipelineDescriptor::setComputeFunction>("setComputeFunction:")
      .method<&PipelineDescriptor::setMaxTotalThreads>("setMaxTotalThreadsPerThreadgroup:")
      .method<&PipelineDescriptor::setWholeSimdgroups>("setThreadGroupSizeIsMultipleOfThreadExecutionWidth:");
  class_named("MTLComputePipelineState")
      ->method<&PipelineState::maxTotalThreadsPerThreadgroup>("maxTotalThreadsPerThreadgroup")
      .method<&PipelineState::threadExecutionWidth>("threadExecutionWidth");
}

}  // namespace twin
