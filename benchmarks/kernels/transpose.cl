#define TILE 32
#define ROWS 8

__kernel void transpose(__global const float* in, __global float* out, int n) {
  __local float tile[TILE][TILE + 1];
  int x = get_group_id(0) * TILE + get_local_id(0);
  int y = get_group_id(1) * TILE + get_local_id(1);
  for (int j = 0; j < TILE; j += ROWS) tile[get_local_id(1) + j][get_local_id(0)] = in[(y + j) * n + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  x = get_group_id(1) * TILE + get_local_id(0);
  y = get_group_id(0) * TILE + get_local_id(1);
  for (int j = 0; j < TILE; j += ROWS) out[(y + j) * n + x] = tile[get_local_id(0)][get_local_id(1) + j];
}
