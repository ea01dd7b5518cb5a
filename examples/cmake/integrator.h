#pragma once

#include <cuda_runtime.h>

// Moves each planet through one period of a circular orbit. The positions are in device memory.
void orbit_once(double2* positions, int count);
