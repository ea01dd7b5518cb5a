__kernel void dct8x8(__global const float* image, __global const float* basis, __global float* coefficients,
                     int side) {
  __local float tile[8][8], halfway[8][8];
  int x = get_local_id(0), y = get_local_id(1);
  int at = (get_group_id(1) * 8 + y) * side + get_group_id(0) * 8 + x;
  tile[y][x] = image[at];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int k = 0; k < 8; k++) sum += basis[y * 8 + k] * tile[k][x];
  halfway[y][x] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0.0f;
  for (int k = 0; k < 8; k++) sum += halfway[y][k] * basis[x * 8 + k];
  coefficients[at] = sum;
}
