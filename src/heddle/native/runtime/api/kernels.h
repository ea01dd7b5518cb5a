// What the driver API and graphs need of launches: the same checks, for a kernel that is already loaded.
#pragma once

#include "api/streams.h"
#include "modules.h"

namespace heddle {

// Makes the checks that a card makes. The result points to `arguments`.
Launch checked_launch(Context&, const LoadedKernel&, const LaunchShape&, void** arguments);
// The kernel was loaded on this context, and the stream must belong to it too.
void launch_kernel(Context&, const LoadedKernel&, const LaunchShape&, void** arguments, cudaStream_t);
void launch_kernel(Context&, const LoadedKernel&, const LaunchShape&, void** arguments, StreamObject&);

// Points to each argument in the buffer that `extra` names, in the form of cuLaunchKernel's last parameter.
std::vector<void*> unpack_arguments(const KernelInfo&, void** extra);

// Raises the kernel's limit to so many, if it is lower.
void grant_shared_bytes(Context&, LoadedKernel&, size_t bytes);
void set_kernel_attribute(Context&, LoadedKernel&, cudaFuncAttribute, int value);
// How many blocks fit on one multiprocessor: none, if such a block could not be launched.
int occupancy(const LoadedKernel&, int threads, size_t shared_bytes);

}  // namespace heddle
