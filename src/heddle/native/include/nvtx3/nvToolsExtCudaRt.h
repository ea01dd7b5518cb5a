// NVTX's names for the runtime API's objects. See nvToolsExt.h.
#pragma once

#include "../driver_types.h"
#include "nvToolsExt.h"

__HEDDLE_NVTX_NAMING(void, return, nvtxNameCudaDevice, int __HEDDLE_UNUSED(named))
__HEDDLE_NVTX_NAMING(void, return, nvtxNameCudaStream, cudaStream_t __HEDDLE_UNUSED(named))
__HEDDLE_NVTX_NAMING(void, return, nvtxNameCudaEvent, cudaEvent_t __HEDDLE_UNUSED(named))

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
