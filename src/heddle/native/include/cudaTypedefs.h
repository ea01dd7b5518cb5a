// A pointer type for each call of the driver API, for use with cuGetProcAddress.
#pragma once

#include "cuda.h"

#define HEDDLE_DRIVER(name, ...) typedef CUresult (*PFN_##name)(__VA_ARGS__);
#define HEDDLE_DRIVER_ALIAS(alias, name)
#include "heddle/driver/calls.h"
#undef HEDDLE_DRIVER
#undef HEDDLE_DRIVER_ALIAS
