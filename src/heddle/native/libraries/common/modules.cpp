#include "modules.h"

#include <stdio.h>

#include "embedding.h"
#include "installed.h"
#include "linked.h"

namespace heddle::libraries {
namespace {

struct KnownModules {
  Mutex mutex;
  std::map<std::pair<std::string, std::string>, Module*> by_name_and_device;
};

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
  const std::pair key(name, current_device_kind());
  KnownModules& known = immortal<KnownModules>();
  Lock lock(known.mutex);
  if (auto found = known.by_name_and_device.find(key); found != known.by_name_and_device.end())
    return found->second;
  const HeddleCarriedModule* carried = __heddle_carried_modules;
  while (carried->name && carried->name != name) carried++;
  Module* module = nullptr;
  if (carried->name) {
    module = new Module(carried->image, carried->bytes);
  } else if (const auto image = ask_heddle({"module", name, key.second})) {
    module = new Module(reinterpret_cast<const unsigned char*>(image->data()), image->size());
  }
  return known.by_name_and_device[key] = module;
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
