// The driver's description of a copy, in the runtime's terms.
#pragma once

#include "cuda.h"
#include "driver_types.h"

namespace heddle {

cudaMemcpy3DParms as_runtime_copy(const CUDA_MEMCPY3D&);

}  // namespace heddle
