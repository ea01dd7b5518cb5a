#include "gravity.h"

__constant__ double star_mass;

cudaError_t set_star_mass(double mass) { return cudaMemcpyToSymbol(star_mass, &mass, sizeof mass); }

__device__ double2 acceleration(double2 position) {
  const double distance = hypot(position.x, position.y);
  const double scale = -star_mass / (distance * distance * distance);
  return {scale * position.x, scale * position.y};
}
