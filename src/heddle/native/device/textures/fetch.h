// Textures and surfaces: NVIDIA's instructions where there are some, and else a sampler in software.
// texture_fetch_functions.h and surface_functions.h declare what these export.
#pragma once

#if HEDDLE_TARGET_PTX
#include "instructions.h"
#else
#include "geometries.h"
#include "surfaces.h"
#endif
