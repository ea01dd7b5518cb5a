__kernel void shortest_paths(__global int* distances, int n, int through) {
  int to = get_global_id(0);
  int from = get_global_id(1);
  if (from >= n || to >= n) return;
  int detour = distances[from * n + through] + distances[through * n + to];
  if (detour < distances[from * n + to]) distances[from * n + to] = detour;
}
