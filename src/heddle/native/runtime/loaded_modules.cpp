#include "loaded_modules.h"

#include <string.h>

#include <list>
#include <map>

#include "support/threads.h"

namespace heddle {
namespace {

class LoadedModule {
 public:
  LoadedModule(ModuleImage image, Context* only) : only(only), image_(std::move(image)) {
    if (!image_.foreign) {
      binary_ = std::make_unique<FatBinary>(image_.bytes.data(), image_.bytes.size());
      for (KernelInfo& info : binary_->kernels()) kernels_.push_back(std::move(info));
    }
    if (only) instance(*only);
  }

  const KernelInfo& describe(const char* name) {
    Lock lock(mutex_);
    for (const KernelInfo& info : kernels_) {
      if (!strcmp(info.name, name)) return info;
    }
    // Only the device knows what foreign code holds.
    require(image_.foreign, cudaErrorSymbolNotFound);
    KernelInfo info = instance(only ? *only : current_context()).program->describe(name);
    info.name = names_.emplace_back(name, name + strlen(name) + 1).data();
    return kernels_.emplace_back(std::move(info));
  }

  LoadedKernel& kernel(Context& context, const KernelInfo& info, KernelHandle handle) {
    Lock lock(mutex_);
    Instance& loaded = instance(context);
    std::unique_ptr<LoadedKernel>& known = loaded.kernels[&info];
    if (!known) {
      std::unique_ptr<Kernel> kernel = loaded.program->kernel(info);
      require(kernel != nullptr, cudaErrorSymbolNotFound);
      known = make_loaded_kernel(info, std::move(kernel), handle);
    }
    return *known;
  }

  Allocation variable(Context& context, const char* name) {
    Lock lock(mutex_);
    const Allocation found = instance(context).program->variable(name);
    require(found.begin, cudaErrorSymbolNotFound);
    return found;
  }

  PlanImage plan(const char* name) const {
    require(binary_ != nullptr, cudaErrorSymbolNotFound);
    return binary_->plan(name);
  }

  std::vector<Context*> contexts() {
    Lock lock(mutex_);
    std::vector<Context*> all;
    for (const auto& entry : instances_) all.push_back(entry.first);
    return all;
  }

  void unload(Context& context) {
    Lock lock(mutex_);
    instances_.erase(&context);
  }

  Context* const only;

 private:
  struct Instance {
    std::unique_ptr<Program> program;
    std::map<const KernelInfo*, std::unique_ptr<LoadedKernel>> kernels = {};
  };

  Instance& instance(Context& context) {
    if (auto found = instances_.find(&context); found != instances_.end()) return found->second;
    require(!only || only == &context, cudaErrorInvalidResourceHandle);
    Device& device = context.device;
    context.activate();
    Instance loaded = {binary_ ? device.load_image(*binary_)
                               : device.load_foreign(image_.bytes.data(), image_.foreign)};
    return instances_[&context] = std::move(loaded);
  }

  const ModuleImage image_;
  std::unique_ptr<FatBinary> binary_;  // null for foreign code
  Mutex mutex_;
  std::list<KernelInfo> kernels_;
  std::list<std::vector<char>> names_;
  std::map<Context*, Instance> instances_;
};

using Owner = std::shared_ptr<LoadedModule>;

struct Table {
  struct NamedKernel {
    Owner module;
    const KernelInfo* info;
  };

  Table() { at_reset(forget_device); }

  const void* new_handle() { return reinterpret_cast<const void*>(last_handle += 16); }

  Owner find(ModuleHandle handle) {
    Lock lock(mutex);
    auto found = modules.find(handle);
    require(found != modules.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }

  // The caller holds the module, which is therefore destroyed outside the lock.
  void remove(ModuleHandle handle, const Owner& module) {
    Lock lock(mutex);
    modules.erase(handle);
    for (auto entry = kernels.begin(); entry != kernels.end();) {
      if (entry->second.module == module) kernel_handles.erase(entry->second.info);
      entry = entry->second.module == module ? kernels.erase(entry) : std::next(entry);
    }
  }

  static void forget_device(Context&);

  Mutex mutex;
  std::map<ModuleHandle, Owner> modules;
  std::map<KernelHandle, NamedKernel> kernels;
  std::map<const KernelInfo*, KernelHandle> kernel_handles;
  uintptr_t last_handle = uintptr_t(1) << 63;
};

Table& table() { return immortal<Table>(); }

void Table::forget_device(Context& context) {
  const auto all = (Lock(table().mutex), table().modules);
  for (const auto& [handle, module] : all) {
    module->unload(context);
    if (module->only == &context) table().remove(handle, module);
  }
}

}  // namespace

ModuleHandle load_module(ModuleImage image, Context* only) {
  const auto module = std::make_shared<LoadedModule>(std::move(image), only);
  Lock lock(table().mutex);
  return table().modules.emplace(table().new_handle(), module).first->first;
}

void unload_module(ModuleHandle handle) {
  const Owner module = table().find(handle);
  for (Context* context : module->contexts()) context->finish_work();
  table().remove(handle, module);
}

bool is_library(ModuleHandle handle) { return !table().find(handle)->only; }

KernelHandle module_kernel(ModuleHandle handle, const char* name) {
  const Owner module = table().find(handle);
  const KernelInfo* info = &module->describe(&required(name));
  Lock lock(table().mutex);
  KernelHandle& kernel = table().kernel_handles[info];
  if (!kernel) table().kernels[kernel = table().new_handle()] = {module, info};
  return kernel;
}

PlanImage module_plan(ModuleHandle handle, const char* name) { return table().find(handle)->plan(name); }

Allocation module_variable(ModuleHandle handle, Context& context, const char* name) {
  return table().find(handle)->variable(context, &required(name));
}

LoadedKernel& find_module_kernel(Context& context, KernelHandle handle) {
  const Table::NamedKernel named = [&] {
    Lock lock(table().mutex);
    auto found = table().kernels.find(handle);
    require(found != table().kernels.end(), cudaErrorInvalidResourceHandle);
    return found->second;
  }();
  return named.module->kernel(context, *named.info, handle);
}

}  // namespace heddle
