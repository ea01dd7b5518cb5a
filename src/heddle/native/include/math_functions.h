/* The math library. */
#pragma once

#include <math.h>

#ifdef __CUDA__
#include "heddle/device.h"
#endif
