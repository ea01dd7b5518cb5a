// The device code that objects register, found by the host addresses that stand for kernels and variables.
// A module is loaded on a device when one of them is first used there.
#pragma once

#include <atomic>

#include "context.h"

namespace heddle {

struct LoadedKernel {
  const KernelInfo& info;
  const std::unique_ptr<Kernel> kernel;
  // Read from the kernel's attributes, for the checks of every launch.
  const unsigned max_threads;
  std::atomic<size_t> max_dynamic_shared_bytes;
  const void* const handle;  // what find_kernel was given
};

std::unique_ptr<LoadedKernel> make_loaded_kernel(const KernelInfo&, std::unique_ptr<Kernel>,
                                                 const void* handle);

// Valid until the device is reset. It also takes the handles of loaded_modules.h.
LoadedKernel& find_kernel(Context&, const void* stub);
Allocation find_variable(Context&, const void* shadow);
// Whether the device code has a variable that the host code registered.
bool has_variable(Context&, const void* shadow);

void unload_modules(Context&);
bool some_module_is_only_for_cpu();
bool some_module_is_checked();

}  // namespace heddle
