// Follows tiles.metal. The first two words of the launch address an image of threadgroup memory, which starts
// with the lines of 64 rows and of 64 columns. Two warps each add their product twice, and the image is
// written back.
kernel void heddle_kernel(constant uint* launch [[buffer(0)]], threadgroup uchar* shared [[threadgroup(0)]],
                          uint warp [[simdgroup_index_in_threadgroup]],
                          uint lane [[thread_index_in_simdgroup]]) {
  typedef uint __attribute__((may_alias)) u32;
  const ulong image = launch[0] | ulong(launch[1]) << 32;
  const uint first = 4 * (32 * warp + lane), step = 4 * 64, bytes = 2 * TILE_ROWS * SUMS_PITCH;
  for (uint at = first; at < bytes; at += step)
    *reinterpret_cast<threadgroup u32*>(shared + at) = *reinterpret_cast<device u32*>(image + at);
  threadgroup_barrier(mem_flags::mem_threadgroup);

  DECLARE_TILE;
  clear_tile(tile);
  for (uint turn = 0; turn < 2; turn++)
    multiply_tile(tile, shared + warp * TILE_ROWS * TILE_PITCH, shared + 2 * TILE_ROWS * TILE_PITCH);
  threadgroup_barrier(mem_flags::mem_threadgroup);
  store_tile(tile, shared + warp * TILE_ROWS * SUMS_PITCH);
  threadgroup_barrier(mem_flags::mem_threadgroup);

  for (uint at = first; at < bytes; at += step)
    *reinterpret_cast<device u32*>(image + at) = *reinterpret_cast<threadgroup u32*>(shared + at);
}
