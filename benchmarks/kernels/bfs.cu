// One level of a breadth-first search: each vertex of the frontier marks its unvisited neighbours.
struct Vertex {
  int first_edge, edge_count;
};

__global__ void bfs(const Vertex* vertices, const int* edges, const int* levels, unsigned char* reached,
                    int level, int n) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v < n && levels[v] == level) {
    for (int e = vertices[v].first_edge; e < vertices[v].first_edge + vertices[v].edge_count; e++) {
      int neighbour = edges[e];
      if (levels[neighbour] < 0) reached[neighbour] = 1;
    }
  }
}
