__kernel void heat3d(__global const double* before, __global double* after, int n, double rate) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  int z = get_global_id(2);
  if (x >= n || y >= n || z >= n) return;
  int here = (z * n + y) * n + x;
  int west = x == 0 ? here : here - 1, east = x == n - 1 ? here : here + 1;
  int south = y == 0 ? here : here - n, north = y == n - 1 ? here : here + n;
  int below = z == 0 ? here : here - n * n, above = z == n - 1 ? here : here + n * n;
  double around = before[west] + before[east] + before[south] + before[north] + before[below] + before[above];
  after[here] = before[here] + rate * (around - 6.0 * before[here]);
}
