#include "gravity.h"
#include "integrator.h"

static __global__ void leapfrog(double2* positions, int count, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  double2 position = positions[i];
  const double radius = hypot(position.x, position.y);
  const double angular_speed = sqrt(star_mass / (radius * radius * radius));
  const double dt = 2 * M_PI / angular_speed / steps;
  double2 velocity = {-angular_speed * position.y, angular_speed * position.x};
  for (int step = 0; step < steps; step++) {
    position.x += velocity.x * dt / 2, position.y += velocity.y * dt / 2;
    const double2 pull = acceleration(position);  // in gravity.cu; the device link inlines it
    velocity.x += pull.x * dt, velocity.y += pull.y * dt;
    position.x += velocity.x * dt / 2, position.y += velocity.y * dt / 2;
  }
  positions[i] = position;
}

void orbit_once(double2* positions, int count) {
  leapfrog<<<(count + 127) / 128, 128>>>(positions, count, 2000);
}
