// The CUDA runtime API with its C++ conveniences. Every .cu file includes this implicitly.
#ifndef __CUDA_RUNTIME_H__  // programs test for this name
#define __CUDA_RUNTIME_H__

#include "host_defines.h"
#include "vector_types.h"
#include "vector_functions.h"
#include "driver_functions.h"
#include "cuda_runtime_api.h"
#include "library_types.h"

#ifdef __cplusplus
#include "heddle/runtime_overloads.h"
#include "channel_descriptor.h"
#endif

#ifdef __CUDACC__
#include "heddle/device.h"
#include "texture_fetch_functions.h"
#endif

#endif
