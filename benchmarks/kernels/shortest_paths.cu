// Floyd and Warshall's algorithm: a small launch for each vertex that a path may go through.
__global__ void shortest_paths(int* distances, int n, int through) {
  int to = blockIdx.x * blockDim.x + threadIdx.x;
  int from = blockIdx.y * blockDim.y + threadIdx.y;
  if (from >= n || to >= n) return;
  int detour = distances[from * n + through] + distances[through * n + to];
  if (detour < distances[from * n + to]) distances[from * n + to] = detour;
}
