// What both builds share. Handles arrive as pointers, which is what they are to the sampler.
#pragma once

#include "../prelude.h"

// The bits of four channels, or sixteen bytes of a surface.
using Texel = uint32 __attribute__((ext_vector_type(4)));

// As cudaSurfaceBoundaryMode.
enum Boundary { kZero, kClamp, kTrap };
