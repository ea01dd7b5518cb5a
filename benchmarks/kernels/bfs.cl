typedef struct {
  int first_edge, edge_count;
} Vertex;

__kernel void bfs(__global const Vertex* vertices, __global const int* edges, __global const int* levels,
                  __global uchar* reached, int level, int n) {
  int v = get_global_id(0);
  if (v < n && levels[v] == level) {
    for (int e = vertices[v].first_edge; e < vertices[v].first_edge + vertices[v].edge_count; e++) {
      int neighbour = edges[e];
      if (levels[neighbour] < 0) reached[neighbour] = 1;
    }
  }
}
