// NVTX's names for the driver API's objects. See nvToolsExt.h.
#pragma once

#include "../cuda.h"
#include "nvToolsExt.h"

__HEDDLE_NVTX_NAMING(void, return, nvtxNameCuDevice, int __HEDDLE_UNUSED(named))
__HEDDLE_NVTX_NAMING(void, return, nvtxNameCuContext, struct CUctx_st* __HEDDLE_UNUSED(named))
__HEDDLE_NVTX_NAMING(void, return, nvtxNameCuStream, struct CUstream_st* __HEDDLE_UNUSED(named))
__HEDDLE_NVTX_NAMING(void, return, nvtxNameCuEvent, struct CUevent_st* __HEDDLE_UNUSED(named))

#define nvtxNameCuDevice nvtxNameCuDeviceA
#define nvtxNameCuContext nvtxNameCuContextA
#define nvtxNameCuStream nvtxNameCuStreamA
#define nvtxNameCuEvent nvtxNameCuEventA
