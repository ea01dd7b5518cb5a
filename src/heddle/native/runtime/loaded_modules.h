// Device code that a program loads while it runs. Its kernels have handles, which find_kernel takes like
// stubs.
#pragma once

#include "fat_binary.h"
#include "module_image.h"
#include "modules.h"

namespace heddle {

// All of these are serial numbers that no address can equal, and none is used twice.
using ModuleHandle = const void*;
using KernelHandle = const void*;

// A module is loaded now, on `only`, and goes when that device is reset. A library, for which `only` is null,
// is loaded on each device when it is first used there.
ModuleHandle load_module(ModuleImage, Context* only);
// Waits for the devices that may be running its kernels.
void unload_module(ModuleHandle);
bool is_library(ModuleHandle);

// The same name always gives the same handle.
KernelHandle module_kernel(ModuleHandle, const char* name);
// It points into the module.
PlanImage module_plan(ModuleHandle, const char* name);
Allocation module_variable(ModuleHandle, Context&, const char* name);

inline bool is_kernel_handle(const void* stub_or_handle) { return intptr_t(stub_or_handle) < 0; }
LoadedKernel& find_module_kernel(Context&, KernelHandle);

}  // namespace heddle
