// CUDA's driver API, as of 12.8. Valid as C and as C++.
#ifndef __cuda_cuda_h__  // programs test for this name
#define __cuda_cuda_h__

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 12080

#include "heddle/driver/types.h"
#include "heddle/driver/memory_types.h"
#include "heddle/driver/tensor_map_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define HEDDLE_DRIVER_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define HEDDLE_DRIVER_TWIN(name)                          \
  HEDDLE_DRIVER_PRAGMA(redefine_extname name name##_ptsz) \
  HEDDLE_DRIVER_PRAGMA(redefine_extname name##_v2 name##_ptsz)
#include "heddle/driver/per_thread_calls.h"
#undef HEDDLE_DRIVER_TWIN
#undef HEDDLE_DRIVER_PRAGMA
#endif

#define HEDDLE_DRIVER(name, ...) CUresult name(__VA_ARGS__);
#define HEDDLE_DRIVER_ALIAS(alias, name) __typeof__(name) alias;
#include "heddle/driver/calls.h"
#undef HEDDLE_DRIVER
#undef HEDDLE_DRIVER_ALIAS

#include "heddle/driver/unsupported.h"

#ifdef __cplusplus
}
#endif

#endif
