#define BLOCK 256

__kernel void scan(__global const int* in, __global int* out, int n) {
  __local int sums[BLOCK];
  int tid = get_local_id(0);
  int i = get_global_id(0);
  sums[tid] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int offset = 1; offset < BLOCK; offset *= 2) {
    int before = tid >= offset ? sums[tid - offset] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[tid] += before;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < n) out[i] = sums[tid];
}
