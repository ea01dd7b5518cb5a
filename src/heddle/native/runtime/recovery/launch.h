// Runs the library's GEMM in place of a kernel that was proved to be one. docs/recovery.md says when.
#pragma once

#include "api/streams.h"

namespace heddle {

// The binary's bytes must outlive the kernels.
void attach_recoveries(const FatBinary&, std::vector<KernelInfo>&);

// For a launch whose kernel is `recovered`. It enqueues the GEMM, or the kernel itself, or both.
void launch_recovered(const Launch&, StreamObject&);
// Whether that would do more than enqueue the kernel itself.
bool takes_gemm(const Launch&, Context&);

}  // namespace heddle
