#define BINS 256

__kernel void histogram(__global const uchar* data, __global uint* counts, int n) {
  __local uint block_counts[BINS];
  for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0)) block_counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(&block_counts[data[i]], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
    atomic_add(&counts[bin], block_counts[bin]);
}
