#include "modules.h"

#include <string.h>

#include <unordered_map>

#include "entry_points.h"
#include "loaded_modules.h"
#include "managed_variables.h"
#include "support/images.h"
#include "support/threads.h"

namespace heddle {
namespace {

// One value for each device, empty at first.
template <class T>
class PerDevice {
 public:
  T& operator[](const Context& context) {
    if (values_.size() <= size_t(context.ordinal)) values_.resize(context.ordinal + 1);
    return values_[context.ordinal];
  }

 private:
  std::vector<T> values_;
};

class Module {
 public:
  explicit Module(const HeddleModule& code) : code_(code) {}

  bool is(const HeddleModule& code) const { return &code == &code_; }

  Program& load(Context& context) {
    Instance& instance = instances_[context];
    if (!instance.program) {
      context.activate();
      remembering(instance.error, [&] {
        const FatBinary& binary = fat_binary();
        if (kernels_.empty()) kernels_ = binary.kernels();
        instance.program = context.device.load(code_, binary);
      });
    }
    return *instance.program;
  }

  void unload(Context& context) { instances_[context] = {}; }

  // Null if the device code has no such kernel. The module is loaded.
  const KernelInfo* kernel(const char* name) const {
    for (const KernelInfo& info : kernels_) {
      if (!strcmp(info.name, name)) return &info;
    }
    return nullptr;
  }

  bool is_checked() const { return code_.kernel_count && code_.kernels[0].flags & HEDDLE_CHECKED; }

  bool is_only_for_cpu() {
    try {
      return !fat_binary().has_ptx() && code_.cpu_level;
    } catch (const Failure&) {
      return false;  // Its kernels fail when they are used, on whichever device.
    }
  }

 private:
  struct Instance {
    std::unique_ptr<Program> program;
    cudaError_t error = cudaSuccess;
  };

  // A step that failed is not tried again, so that its message is printed once.
  template <class Step>
  static void remembering(cudaError_t& error, Step step) {
    require(error == cudaSuccess, error);
    try {
      step();
    } catch (const Failure& failure) {
      if (failure.code != cudaErrorMemoryAllocation) error = failure.code;
      throw;
    }
  }

  const FatBinary& fat_binary() {
    if (binary_) return *binary_;
    remembering(error_, [&] {
      if (code_.abi_version > HEDDLE_ABI_VERSION) {
        fail(cudaErrorInvalidKernelImage,
             "an object has kernel ABI version %u, but this Heddle reads %u; upgrade Heddle",
             code_.abi_version, HEDDLE_ABI_VERSION);
      }
      binary_ = std::make_unique<FatBinary>(code_.fat_binary, code_.fat_binary_bytes);
    });
    return *binary_;
  }

  const HeddleModule& code_;
  std::unique_ptr<FatBinary> binary_;
  cudaError_t error_ = cudaSuccess;
  std::vector<KernelInfo> kernels_;
  PerDevice<Instance> instances_;
};

struct Symbol {
  Module* module;
  const char* name;
  bool is_kernel;
  bool reported_absent = false;
  PerDevice<std::unique_ptr<LoadedKernel>> kernels = {};

  [[noreturn]] void absent(cudaError_t code) {
    if (!reported_absent) {
      report("%s is in the host code but not in the device code; is it inside an #if on __CUDA_ARCH__?",
             Demangled(name).c_str());
    }
    reported_absent = true;
    fail(code);
  }
};

struct Registry {
  // Guards the state of each Module, and is taken before `mutex`. Loading can take seconds and can call
  // dlopen, so it must hold up neither other kernels' launches nor a library that registers under the
  // loader's lock.
  Mutex loading;
  Mutex mutex;
  std::vector<Module*> modules;
  std::unordered_map<const void*, Symbol> symbols;

  // A template's stub is shared by every object that instantiates it. Any of them will do, so the first
  // stays.
  void add(void** module, const void* address, const char* name, bool is_kernel) {
    Lock lock(mutex);
    symbols.emplace(address, Symbol{reinterpret_cast<Module*>(module), name, is_kernel});
  }

  Symbol& find(const void* address, bool is_kernel, cudaError_t otherwise) {
    Lock lock(mutex);
    auto found = symbols.find(address);
    require(found != symbols.end() && found->second.is_kernel == is_kernel, otherwise);
    return found->second;
  }

  LoadedKernel* loaded_kernel(const Context& context, const void* stub) {
    Lock lock(mutex);
    auto found = symbols.find(stub);
    return found == symbols.end() ? nullptr : found->second.kernels[context].get();
  }
};

Registry& registry() { return immortal<Registry>(); }

}  // namespace

std::unique_ptr<LoadedKernel> make_loaded_kernel(const KernelInfo& info, std::unique_ptr<Kernel> kernel,
                                                 const void* handle) {
  const cudaFuncAttributes attributes = kernel->attributes();
  return std::unique_ptr<LoadedKernel>(
      new LoadedKernel{info, std::move(kernel), unsigned(attributes.maxThreadsPerBlock),
                       size_t(attributes.maxDynamicSharedSizeBytes), handle});
}

LoadedKernel& find_kernel(Context& context, const void* stub) {
  if (is_kernel_handle(stub)) return find_module_kernel(context, stub);
  if (LoadedKernel* loaded = registry().loaded_kernel(context, stub)) return *loaded;
  Lock loading(registry().loading);
  Symbol& symbol = registry().find(stub, true, cudaErrorInvalidDeviceFunction);
  Program& program = symbol.module->load(context);
  const KernelInfo* info = symbol.module->kernel(symbol.name);
  std::unique_ptr<Kernel> kernel = info ? program.kernel(*info) : nullptr;
  if (!kernel) symbol.absent(cudaErrorInvalidDeviceFunction);
  std::unique_ptr<LoadedKernel> made = make_loaded_kernel(*info, std::move(kernel), stub);

  Lock lock(registry().mutex);
  std::unique_ptr<LoadedKernel>& loaded = symbol.kernels[context];
  if (!loaded) loaded = std::move(made);  // Another thread may have been first.
  return *loaded;
}

Allocation find_variable(Context& context, const void* shadow) {
  Lock loading(registry().loading);
  Symbol& symbol = registry().find(registered_address(shadow), false, cudaErrorInvalidSymbol);
  const Allocation variable = symbol.module->load(context).variable(symbol.name);
  if (!variable.begin) symbol.absent(cudaErrorInvalidSymbol);
  return variable;
}

bool has_variable(Context& context, const void* shadow) {
  Lock loading(registry().loading);
  Symbol& symbol = registry().find(shadow, false, cudaErrorInvalidSymbol);
  return symbol.module->load(context).variable(symbol.name).begin;
}

void unload_modules(Context& context) {
  Lock loading(registry().loading), lock(registry().mutex);
  for (auto& entry : registry().symbols) entry.second.kernels[context].reset();
  for (Module* module : registry().modules) module->unload(context);
}

bool some_module_is_only_for_cpu() {
  Lock loading(registry().loading), lock(registry().mutex);
  for (Module* module : registry().modules) {
    if (module->is_only_for_cpu()) return true;
  }
  return false;
}

bool some_module_is_checked() {
  Lock lock(registry().mutex);
  for (const Module* module : registry().modules) {
    if (module->is_checked()) return true;
  }
  return false;
}

void** api::__heddle_register_module(const HeddleModule* code) {
  keep_loaded(code);
  Lock lock(registry().mutex);
  // Objects that were device-linked together all register the same module.
  for (Module* module : registry().modules) {
    if (module->is(*code)) return reinterpret_cast<void**>(module);
  }
  registry().modules.push_back(new Module(*code));
  return reinterpret_cast<void**>(registry().modules.back());
}

int api::__cudaRegisterFunction(void** module, const void* stub, char*, const char* name, int, uint3*, uint3*,
                                dim3*, dim3*, int*) {
  registry().add(module, stub, name, true);
  return 0;
}

void api::__cudaRegisterVar(void** module, const void* shadow, char*, const char* name, int, size_t, int,
                            int) {
  registry().add(module, shadow, name, false);
}

void api::__cudaRegisterFatBinaryEnd(void**) {}

// A module stays for the life of the process, and so does its library: a kernel may still be running, and a
// global destructor that comes later may yet launch one.
void api::__cudaUnregisterFatBinary(void**) {}

}  // namespace heddle
