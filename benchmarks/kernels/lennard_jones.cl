typedef struct {
  double x, y, z;
} Point;

__kernel void lennard_jones(__global const Point* positions, __global const int* neighbours,
                            __global Point* forces, int n, int neighbour_count, double cutoff_squared) {
  int i = get_global_id(0);
  if (i >= n) return;
  Point own = positions[i], force = {0.0, 0.0, 0.0};
  for (int k = 0; k < neighbour_count; k++) {
    Point other = positions[neighbours[k * n + i]];
    double dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
    double squared = dx * dx + dy * dy + dz * dz;
    if (squared < cutoff_squared) {
      double inverse2 = 1.0 / squared, inverse6 = inverse2 * inverse2 * inverse2;
      double strength = inverse2 * inverse6 * (48.0 * inverse6 - 24.0);
      force.x += strength * dx;
      force.y += strength * dy;
      force.z += strength * dz;
    }
  }
  forces[i] = force;
}
