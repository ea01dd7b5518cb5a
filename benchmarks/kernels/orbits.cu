// Independent Kepler orbits in double precision, by the symplectic Euler method.
__global__ void orbits(const double* speeds, double* final_x, int n, int steps, double dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double x = 1.0, y = 0.0, vx = 0.0, vy = speeds[i];
  for (int step = 0; step < steps; ++step) {
    double squared = x * x + y * y;
    double kick = dt / (squared * sqrt(squared));
    vx -= kick * x;
    vy -= kick * y;
    x += dt * vx;
    y += dt * vy;
  }
  final_x[i] = x;
}
