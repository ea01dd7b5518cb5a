#define BLOCK 256

__kernel void reduce_tree(__global const float* in, __global float* block_sums, int n) {
  __local float partial[BLOCK];
  int tid = get_local_id(0);
  int i = get_global_id(0);
  partial[tid] = i < n ? in[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
    if (tid < stride) partial[tid] += partial[tid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (tid == 0) block_sums[get_group_id(0)] = partial[0];
}
