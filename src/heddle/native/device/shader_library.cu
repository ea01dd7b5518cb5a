// The device library for shaders: the portable one, and the floating point that their devices may lack.
// backend/shader/floats.py chooses between these functions and a device's own instructions.

#include "library.cu"
#include "software_floats/exports.h"
