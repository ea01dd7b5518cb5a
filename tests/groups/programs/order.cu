// What the programming guide leaves open: how parts are numbered, and the order in which values are combined.
// order.out is what nvcc's build of these expressions printed on an H100, a row for each.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cstdio>

namespace cg = cooperative_groups;

constexpr int threads = 128, rows = 20;

__global__ void combine(unsigned* out) {
  const int t = threadIdx.x;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto wide = cg::tiled_partition<threads>(cg::this_thread_block());
  const auto thirds = cg::labeled_partition(warp, (40 - t % 32) % 3);
  const auto sides = cg::binary_partition(warp, t % 4 != 1);
  const auto undivided = cg::binary_partition(warp, true);
  const float real = __fmul_rn(__uint_as_float(0x3f800000u + (t * 2654435761u >> 7)), t % 3 ? 1 : -1.7f);
  const auto lopsided = [](unsigned x, unsigned y) { return x * 3 + y * 7 + 1; };
  const auto row = [&](unsigned value) { out[t] = value, out += threads; };

  const cg::coalesced_group parts[] = {thirds, sides, undivided};
  for (const cg::coalesced_group& part : parts) {
    row(part.meta_group_rank());
    row(part.meta_group_size());
  }
  row(sides.shfl_up(t, 2));
  row(sides.shfl_down(t, 5));
  row(cg::exclusive_scan(warp, t + 5, cg::less<int>()));
  row(cg::exclusive_scan(sides, t + 5, cg::greater<int>()));
  row(__float_as_uint(cg::reduce(warp, real, cg::plus<float>())));
  row(__float_as_uint(cg::reduce(sides, real, cg::plus<float>())));
  row(__float_as_uint(cg::reduce(wide, real, cg::plus<float>())));
  row(__float_as_uint(cg::inclusive_scan(warp, real)));
  row(__float_as_uint(cg::exclusive_scan(warp, real)));
  row(__float_as_uint(cg::inclusive_scan(wide, real)));
  row(cg::reduce(warp, t + 1u, lopsided));
  row(cg::reduce(sides, t + 1u, lopsided));
  row(cg::inclusive_scan(warp, t + 1u, lopsided));
  row(cg::inclusive_scan(wide, t + 1u, lopsided));
}

int main() {
  unsigned* out;
  cudaMallocManaged(&out, rows * threads * sizeof(unsigned));
  combine<<<1, threads>>>(out);
  cudaDeviceSynchronize();
  for (int row = 0; row < rows; row++) {
    printf("%d:", row);
    for (int t : {0, 1, 2, 3, 4, 5, 6, 7, 27, 28, 29, 30, 31, 32, 70, 127})
      printf(" %x", out[row * threads + t]);
    puts("");
  }
}
