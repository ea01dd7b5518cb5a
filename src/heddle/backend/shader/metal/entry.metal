kernel void heddle_kernel(constant uint* launch [[buffer(0)]], threadgroup uchar* shared [[threadgroup(0)]],
                          uint3 group [[threadgroup_position_in_grid]],
                          uint warp [[simdgroup_index_in_threadgroup]],
                          uint lane [[thread_index_in_simdgroup]]) {
  uint local[LOCAL_WORDS];
  const Thread self = {launch, shared, local, group, 32 * warp + lane};
  run(self);
}
