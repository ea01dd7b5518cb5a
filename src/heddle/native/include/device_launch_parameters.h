/* threadIdx and the other built-in variables. */
#pragma once

#include "vector_types.h"

#ifdef __CUDA__
#include "heddle/device.h"
#endif
