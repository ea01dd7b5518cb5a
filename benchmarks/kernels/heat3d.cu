// One step of diffusion in a cube of doubles, with insulated walls.
__global__ void heat3d(const double* before, double* after, int n, double rate) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= n || y >= n || z >= n) return;
  int here = (z * n + y) * n + x;
  int west = x == 0 ? here : here - 1, east = x == n - 1 ? here : here + 1;
  int south = y == 0 ? here : here - n, north = y == n - 1 ? here : here + n;
  int below = z == 0 ? here : here - n * n, above = z == n - 1 ? here : here + n * n;
  double around = before[west] + before[east] + before[south] + before[north] + before[below] + before[above];
  after[here] = before[here] + rate * (around - 6.0 * before[here]);
}
