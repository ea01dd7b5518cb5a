// A pointer type for each call of the driver API, for use with cuGetProcAddress.
#pragma once

#include "cuda.h"

#define HEDDLE_DRIVER(name, ...) typedef CUresult (*PFN_##name)(__VA_ARGS__);
#define HEDDLE_DRIVER_ALIAS(alias, name)
#include "heddle/driver/calls.h"
#undef HEDDLE_DRIVER
#undef HEDDLE_DRIVER_ALIAS

// Programs that do not link the driver ask for these by the version that brought them.
typedef PFN_cuTensorMapEncodeTiled PFN_cuTensorMapEncodeTiled_v12000;
typedef PFN_cuTensorMapReplaceAddress PFN_cuTensorMapReplaceAddress_v12000;
