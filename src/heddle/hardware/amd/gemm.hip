// C = A times the transpose of B, for halves in rows, by four waves with 32 by 32 of C each. Zeros pad the
// edges. It needs none of ROCm's headers.
using half = _Float16;
using half4 = half __attribute__((ext_vector_type(4)));
using float4 = float __attribute__((ext_vector_type(4)));

constexpr int side = 64, depth = 16;

// A row has four chunks of four halves. The XOR spreads the 16 rows that are read at once over all banks.
__attribute__((device)) inline unsigned stored(unsigned row, unsigned chunk) {
  return row * 4 + (chunk ^ (row / 4 % 4));
}

__attribute__((device)) inline half4 fetch(const half* matrix, unsigned row, unsigned rows, unsigned column,
                                           unsigned columns) {
  half4 chunk = {};
  for (unsigned e = 0; e < 4; e++)
    if (row < rows && column + e < columns) chunk[e] = matrix[row * columns + column + e];
  return chunk;
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void gemm(  //
    const half* a, const half* b, float* c, unsigned m, unsigned n, unsigned k) {
  __attribute__((shared)) half4 tiles[2][2][side * depth / 4];
  const unsigned thread = __builtin_amdgcn_workitem_id_x(), across = thread % 16, group = thread % 64 / 16;
  const unsigned top = __builtin_amdgcn_workgroup_id_y() * side,
                 left = __builtin_amdgcn_workgroup_id_x() * side;
  const unsigned wave_top = thread / 128 * 32, wave_left = thread / 64 % 2 * 32;
  float4 sums[2][2] = {};

  for (unsigned start = 0; start < k; start += depth) {
    auto& [of_a, of_b] = tiles[start / depth % 2];
    of_a[stored(thread / 4, thread % 4)] = fetch(a, top + thread / 4, m, start + thread % 4 * 4, k);
    of_b[stored(thread / 4, thread % 4)] = fetch(b, left + thread / 4, n, start + thread % 4 * 4, k);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    for (unsigned i = 0; i < 2; i++)
      for (unsigned j = 0; j < 2; j++)
        sums[i][j] = __builtin_amdgcn_mfma_f32_16x16x16f16(of_a[stored(wave_top + 16 * i + across, group)],
                                                           of_b[stored(wave_left + 16 * j + across, group)],
                                                           sums[i][j], 0, 0, 0);
  }

#pragma unroll
  for (unsigned e = 0; e < 16; e++) {
    const unsigned row = top + wave_top + e / 8 * 16 + 4 * group + e % 4;
    const unsigned column = left + wave_left + e / 4 % 2 * 16 + across;
    if (row < m && column < n) c[row * n + column] = sums[e / 8][e / 4 % 2][e % 4];
  }
}
