// C = A Bᵀ in bfloat16, as Hopper does it. One warpgroup fills a ring of stages by TMA and two multiply. In a
// cluster of two, the blocks need the same tile of B, and each fetches half of it for both.
#include <cuda_bf16.h>

#include "hopper.cuh"
#include "sums.cuh"

constexpr int tile = 128, depth = 64, stages = 3, consumers = 2;

struct Stage {
  __nv_bfloat16 a[tile][depth], b[tile][depth];
};

__device__ uint64_t descriptor(const void* matrix) {
  constexpr uint64_t eight_rows = 8 * depth * 2, swizzle_128 = 1;
  return (shared_address(matrix) & 0x3ffff) >> 4 | eight_rows >> 4 << 32 | swizzle_128 << 62;
}

__device__ bool is_elected() {
  unsigned elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected;
}

template <int blocks>
__global__ void __launch_bounds__(128 * (1 + consumers), 1)
    multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, int m,
             int n, int k) {
  __shared__ uint64_t full[stages], empty[stages];
  Stage* const ring = reinterpret_cast<Stage*>(aligned_shared());
  const int group = threadIdx.x / 128, steps = (k + depth - 1) / depth, top = blockIdx.x * tile,
            left = blockIdx.y * tile;
  if (threadIdx.x < stages)
    init_barrier(&full[threadIdx.x], 1), init_barrier(&empty[threadIdx.x], consumers * blocks);
  publish_to_copies();
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");

  if (group == 0) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x < 32 && is_elected()) {
      const int share = __clusterRelativeBlockRank() * tile / blocks;
      for (int step = 0; step < steps; step++) {
        const int s = step % stages;
        wait(&empty[s], step / stages % 2 ^ 1);
        arrive_expecting(&full[s], sizeof(Stage));
#define LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        PTX(LOAD " [%0], [%1, {%2, %3}], [%4];", "r"(shared_address(ring[s].a)), "l"(&a), "r"(step * depth),
            "r"(top), "r"(shared_address(&full[s])));
        PTX(LOAD ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;", "r"(shared_address(ring[s].b[share])),
            "l"(&b), "r"(step * depth), "r"(left + share), "r"(shared_address(&full[s])),
            "h"(uint16_t((1 << blocks) - 1)));
      }
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    const int thread = threadIdx.x % 128, first_row = (group - 1) * 64;
    float sums[64] = {};
    for (int step = 0; step < steps; step++) {
      const int s = step % stages;
      wait(&full[s], step / stages % 2);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int at = 0; at < depth; at += 16) {
        uint64_t x = descriptor(&ring[s].a[first_row][at]), y = descriptor(&ring[s].b[0][at]);
        unsigned unused[5] = {};
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" SUMS_64
                     "}, %0, %1, 1, 1, 1, 0, 0;"
                     : "+l"(x), "+l"(y), "+r"(unused[4]), TIED_4("+r", unused), TIED_64("+f", sums));
      }
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                   : TIED_64("+f", sums)::"memory");
      if (thread < blocks) arrive_in_block(&empty[s], thread);
    }
#pragma unroll
    for (int i = 0; i < 64; i++) {
      const int row = top + first_row + thread / 32 * 16 + thread % 32 / 4 + i / 2 % 2 * 8,
                column = left + i / 4 * 8 + thread % 4 * 2 + i % 2;
      if (row < m && column < n) c[row * n + column] = sums[i];
    }
  }
  // No block may end while the other can still arrive at its barriers.
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

CUtensorMap random_matrix(std::vector<float>& values, unsigned rows, unsigned k, unsigned box_rows) {
  __nv_bfloat16* const memory = managed<__nv_bfloat16>(rows * k);
  for (unsigned i = 0; i < rows * k; i++) memory[i] = values.emplace_back(int(random_word() % 17) - 8);
  const cuuint64_t sizes[] = {k, rows}, strides[] = {2 * k};
  const cuuint32_t box[] = {depth, box_rows}, steps[] = {1, 1};
  CUtensorMap map;
  expect("encoding",
         cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, memory, sizes, strides, box, steps,
                                CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
         CUDA_SUCCESS);
  return map;
}

template <int blocks>
void product() {
  constexpr int m = 460, n = 136, k = 456;
  std::vector<float> a, b, wanted(m * n);
  const CUtensorMap a_map = random_matrix(a, m, k, tile), b_map = random_matrix(b, n, k, tile / blocks);
  for (int i = 0; i < m * n; i++) {
    for (int at = 0; at < k; at++) wanted[i] += a[i / n * k + at] * b[i % n * k + at];
  }
  float* const c = managed<float>(m * n);
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t launch = {
      dim3(4, 2), 128 * (1 + consumers), stages * sizeof(Stage) + 1024, 0, &cluster, 1};
  cudaFuncSetAttribute(multiply<blocks>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       launch.dynamicSmemBytes);
  cudaLaunchKernelEx(&launch, multiply<blocks>, a_map, b_map, c, m, n, k);
  expect_memory("the product", c, wanted.data(), 4 * m * n);
}

int main(int, char** arguments) {
  return run_group(arguments[1], {{"alone", product<1>}, {"in_pairs", product<2>}});
}
