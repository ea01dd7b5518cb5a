// OpenCL has no warps. Each runtime is timed on whichever of these forms it runs fastest.
#define BLOCK 256

__kernel void by_local_memory(__global const float* a, __global const float* b, __global float* block_sums,
                              int n) {
  __local float partial[BLOCK];
  int tid = get_local_id(0);
  int i = get_global_id(0);
  partial[tid] = i < n ? a[i] * b[i] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
    if (tid < stride) partial[tid] += partial[tid + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (tid == 0) block_sums[get_group_id(0)] = partial[0];
}

#if defined(cl_khr_subgroups) || defined(cl_intel_subgroups) || defined(__opencl_c_subgroups)
__kernel void by_sub_groups(__global const float* a, __global const float* b, __global float* block_sums,
                            int n) {
  __local float warp_sums[BLOCK];
  int lane = get_sub_group_local_id(), warp = get_sub_group_id();
  int i = get_global_id(0);
  float sum = sub_group_reduce_add(i < n ? a[i] * b[i] : 0.0f);
  if (lane == 0) warp_sums[warp] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (warp == 0) {
    sum = 0.0f;
    for (int k = lane; k < get_num_sub_groups(); k += get_sub_group_size()) sum += warp_sums[k];
    sum = sub_group_reduce_add(sum);
    if (lane == 0) block_sums[get_group_id(0)] = sum;
  }
}
#endif
