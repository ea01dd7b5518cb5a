#include "modules.h"

#include <stdio.h>

#include "embedding.h"
#include "installed.h"
#include "linked.h"

namespace heddle::libraries {
namespace {

// Each has a lock of its own, since building one takes seconds.
struct KnownModule {
  Mutex mutex;
  std::optional<Module*> module;
};

KnownModule& known_module(const std::string& name, const std::string& device) {
  struct Table {
    Mutex mutex;
    std::map<std::pair<std::string, std::string>, KnownModule> entries;
  };
  Table& table = immortal<Table>();
  Lock lock(table.mutex);
  return table.entries[{name, device}];
}

}  // namespace

std::string current_device_kind() {
  int device, is_checking;
  const char* kind;
  check(cudaGetDevice(&device));
  check(__heddle_device_kind(&kind, device));
  check(__heddle_is_checking(&is_checking));
  return is_checking ? "check" : kind;
}

Module::Module(const unsigned char* image, size_t bytes) {
  check(__heddle_load_library(&handle_, image, bytes));
}

Module* Module::find(const std::string& name) {
  const std::string device = current_device_kind();
  KnownModule& known = known_module(name, device);
  Lock lock(known.mutex);
  if (known.module) return *known.module;
  const HeddleCarriedModule* carried = __heddle_carried_modules;
  while (carried->name && carried->name != name) carried++;
  Module* module = nullptr;
  if (carried->name) {
    module = new Module(carried->image, carried->bytes);
  } else if (const auto image = ask_heddle({"module", name, device})) {
    module = new Module(reinterpret_cast<const unsigned char*>(image->data()), image->size());
  }
  return *(known.module = module);
}

Module& Module::named(const std::string& name) {
  if (Module* module = find(name)) return *module;
  fprintf(
      stderr,
      "heddle: this program does not carry the kernels of '%s', and no installed Heddle could build them; "
      "link it with Heddle's nvcc\n",
      name.c_str());
  throw cudaErrorNoKernelImageForDevice;
}

const void* Module::kernel(const char* name) {
  Lock lock(mutex_);
  if (auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  const void* kernel;
  check(__heddle_module_kernel(&kernel, handle_, name));
  return kernels_[name] = kernel;
}

const HeddlePlan* Module::plan(const char* name) {
  Lock lock(mutex_);
  if (!plan_) check(heddleGetPlan(&plan_, static_cast<CUmod_st*>(const_cast<void*>(handle_)), name));
  return plan_;
}

}  // namespace heddle::libraries
