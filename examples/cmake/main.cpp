// Plain C++, compiled by the host compiler. Each planet should come back to where it started.
#include <cmath>
#include <cstdio>

#include "../check.h"
#include "gravity.h"
#include "integrator.h"

int main() {
  const int count = 1000;
  double2* positions;
  CHECK(cudaMallocManaged(&positions, count * sizeof *positions));
  for (int i = 0; i < count; i++) positions[i] = {1.0 + i, 0};
  CHECK(set_star_mass(3));
  orbit_once(positions, count);
  CHECK(cudaDeviceSynchronize());

  int returned = 0;
  for (int i = 0; i < count; i++)
    returned += std::hypot(positions[i].x / (1 + i) - 1, positions[i].y / (1 + i)) < 1e-3;
  std::printf("%d of %d planets returned\n", returned, count);
  CHECK(cudaFree(positions));
  return returned != count;
}
