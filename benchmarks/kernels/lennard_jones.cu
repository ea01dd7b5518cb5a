// Forces between atoms, from lists of neighbours.
struct Point {
  double x, y, z;
};

__global__ void lennard_jones(const Point* positions, const int* neighbours, Point* forces, int n,
                              int neighbour_count, double cutoff_squared) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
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
