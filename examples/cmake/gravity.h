#pragma once

#include <cuda_runtime.h>

// The star is at the origin, and the gravitational constant is 1.
cudaError_t set_star_mass(double mass);

#ifdef __CUDACC__
extern __constant__ double star_mass;
__device__ double2 acceleration(double2 position);
#endif
