// Clusters: their launches, registers and barrier, and every way to reach another block's shared memory.
#include <cooperative_groups.h>

#include "hopper.cuh"

namespace cg = cooperative_groups;

struct Launch : cudaLaunchConfig_t {
  Launch(dim3 grid, dim3 block, dim3 cluster) : cudaLaunchConfig_t{grid, block, 0, 0, &attribute, 1} {
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  template <class... Parameters, class... Arguments>
  cudaError_t operator()(void (*kernel)(Parameters...), Arguments... arguments) const {
    cudaLaunchKernelEx(this, kernel, arguments...);
    return cudaGetLastError();
  }
  cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
};

template <class Wanted>
void expect_each(const std::string& name, const unsigned* got, unsigned count, Wanted wanted) {
  std::vector<unsigned> all;
  for (unsigned i = 0; i < count; i++) all.push_back(wanted(i));
  expect_memory(name, got, all.data(), 4 * count);
}

__host__ __device__ unsigned digits(dim3 size) { return size.x << 8 | size.y << 4 | size.z; }
__device__ unsigned block_number() { return cg::this_grid().block_rank(); }

__device__ void describe(unsigned* out) {
  unsigned rank, is_explicit;
  asm("{ .reg .pred p; mov.u32 %0, %%cluster_ctarank; mov.pred p, %%is_explicit_cluster; selp.u32 %1, 1, 0, "
      "p; }"
      : "=r"(rank), "=r"(is_explicit));
  const unsigned all[] = {digits(__clusterDim()),
                          digits(__clusterRelativeBlockIdx()),
                          digits(__clusterIdx()),
                          digits(__clusterGridDimInClusters()),
                          rank,
                          __clusterSizeInBlocks(),
                          is_explicit,
                          __clusterDimIsSpecified()};
  for (int i = 0; i < 8; i++) out[8 * block_number() + i] = all[i];
}

__global__ void any_cluster(unsigned* out) { describe(out); }
__global__ void later_cluster(unsigned* out) { describe(out); }
__global__ void __cluster_dims__(2, 2) fixed_cluster(unsigned* out) { describe(out); }

void expect_places(const char* name, unsigned* out, dim3 grid, dim3 size, unsigned is_explicit = 1) {
  expect_each(name, out, 8 * grid.x * grid.y * grid.z, [&](unsigned i) {
    const dim3 block(i / 8 % grid.x, i / 8 / grid.x % grid.y, i / 8 / grid.x / grid.y),
        own(block.x % size.x, block.y % size.y, block.z % size.z);
    const unsigned all[] = {digits(size),
                            digits(own),
                            digits({block.x / size.x, block.y / size.y, block.z / size.z}),
                            digits({grid.x / size.x, grid.y / size.y, grid.z / size.z}),
                            own.x + size.x * (own.y + size.y * own.z),
                            size.x * size.y * size.z,
                            is_explicit,
                            is_explicit};
    return all[i % 8];
  });
  cudaMemset(out, 0, 4096);
}

void launches() {
  unsigned* out = managed<unsigned>(1024);
  any_cluster<<<dim3(3, 2), 1>>>(out);
  expect_places("no cluster", out, {3, 2}, 1, 0);
  Launch({4, 4, 4}, 1, {2, 2, 2})(any_cluster, out);
  expect_places("a cube", out, {4, 4, 4}, {2, 2, 2});
  fixed_cluster<<<dim3(4, 6), 1>>>(out);
  expect_places("__cluster_dims__", out, {4, 6}, {2, 2});
  cudaFuncSetAttribute(later_cluster, cudaFuncAttributeRequiredClusterWidth, 3);
  cudaFuncSetAttribute(later_cluster, cudaFuncAttributeRequiredClusterHeight, 1);
  cudaFuncSetAttribute(later_cluster, cudaFuncAttributeRequiredClusterDepth, 1);
  later_cluster<<<6, 1>>>(out);
  expect_places("an attribute of the kernel", out, 6, 3);

  cudaFunction_t function;
  cudaGetFuncBySymbol(&function, (const void*)any_cluster);
  CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  attribute.value.clusterDim = {1, 3, 1};
  const CUlaunchConfig config = {2, 6, 1, 1, 1, 1, 0, nullptr, &attribute, 1};
  void* arguments[] = {&out};
  expect("cuLaunchKernelEx", cuLaunchKernelEx(&config, function, arguments, nullptr), 0);
  expect_places("the driver API", out, {2, 6}, {1, 3});

  Launch captured(8, 1, 4);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&captured.stream);
  cudaStreamBeginCapture(captured.stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 4; i++) captured(any_cluster, out);
  cudaStreamEndCapture(captured.stream, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  for (int run = 0; run < 3; run++) {
    cudaGraphLaunch(executable, captured.stream);
    expect_places("a graph", out, 8, 4);
  }
}

void limits() {
  unsigned* out = managed<unsigned>(1024);
  expect("a grid that does not divide", Launch(5, 1, 2)(any_cluster, out), cudaErrorInvalidClusterSize);
  fixed_cluster<<<dim3(4, 3), 1>>>(out);
  expect("the same for __cluster_dims__", cudaGetLastError(), cudaErrorInvalidClusterSize);
  expect("another size than the kernel's", Launch({4, 2}, 1, 4)(fixed_cluster, out),
         cudaErrorInvalidClusterSize);
  expect("the kernel's own size", Launch({4, 2}, 1, {2, 2})(fixed_cluster, out), cudaSuccess);
  expect("an empty side", Launch(4, 1, {2, 0, 1})(any_cluster, out), cudaErrorInvalidClusterSize);
  expect("changing a compiled size",
         cudaFuncSetAttribute(fixed_cluster, cudaFuncAttributeRequiredClusterWidth, 4),
         cudaErrorInvalidValue);
  cudaGetLastError();
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, fixed_cluster);
  expect("the required size",
         digits(dim3(attributes.requiredClusterWidth, attributes.requiredClusterHeight,
                     attributes.requiredClusterDepth)),
         0x221);
  expect("whether it must be set", attributes.clusterDimMustBeSet, 1);

  const Launch pairs(16, 32, 2), large(16, 32, 16);
  int answer = 0;
  cudaOccupancyMaxActiveClusters(&answer, any_cluster, &pairs);
  expect("whether a pair fits", answer > 0, true);
  cudaOccupancyMaxPotentialClusterSize(&answer, any_cluster, &pairs);
  expect("the largest portable size", answer, 8);
  expect("16 blocks unasked", large(any_cluster, out), cudaErrorInvalidClusterSize);
  cudaFuncSetAttribute(any_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  cudaOccupancyMaxPotentialClusterSize(&answer, any_cluster, &pairs);
  expect("the largest size", answer, 16);
  expect("16 blocks", large(any_cluster, out), cudaSuccess);
  expect_places("16 blocks", out, 16, 16);
  cudaDeviceGetAttribute(&answer, cudaDevAttrClusterLaunch, 0);
  expect("cudaDevAttrClusterLaunch", answer, 1);
}

// Values go round the cluster, and every block counts into the first. The last warp leaves before any
// barrier.
__global__ void pass_round(unsigned* out, unsigned rounds) {
  __shared__ unsigned values[64], visits;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned rank = cluster.block_rank(), next_rank = (rank + 1) % cluster.num_blocks();
  if (threadIdx.x >= 64) return;
  unsigned* const next = cluster.map_shared_rank(values, next_rank);
  unsigned value = 64 * block_number() + threadIdx.x;
  if (threadIdx.x == 0) visits = 0;
  for (unsigned round = 0; round < rounds; round++) {
    values[threadIdx.x] = value;
    cluster.sync();
    value = next[threadIdx.x];
    atomicAdd(cluster.map_shared_rank(&visits, 0), 1);
    cg::thread_group(cluster).sync();
  }
  const unsigned facts = cluster.query_shared_rank(next) << 16 | cluster.query_shared_rank(values) << 8 |
                         __isClusterShared(next) << 2 | __isShared(next) << 1 | __isClusterShared(out);
  reinterpret_cast<uint4*>(out)[64 * block_number() + threadIdx.x] = {value, visits, facts,
                                                                      cluster.thread_rank()};
}

void sharing() {
  cudaFuncSetAttribute(pass_round, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  for (const dim3 size : {dim3(1), dim3(3), dim3(2, 2), dim3(16)}) {
    const dim3 grid(5 * size.x, 2 * size.y);
    const unsigned rounds = 5, blocks = size.x * size.y, count = 256 * grid.x * grid.y;
    unsigned* const out = managed<unsigned>(count);
    Launch(grid, 96, size)(pass_round, out, rounds);
    expect_each("clusters of " + std::to_string(blocks), out, count, [&](unsigned i) {
      const unsigned thread = i / 4 % 64, x = i / 256 % grid.x, y = i / 256 / grid.x;
      const unsigned rank = x % size.x + y % size.y * size.x, from = (rank + rounds) % blocks;
      const unsigned source = x - x % size.x + from % size.x + (y - y % size.y + from / size.x) * grid.x;
      const unsigned all[] = {64 * source + thread, rank ? 0 : 64 * rounds * blocks,
                              (rank + 1) % blocks << 16 | rank << 8 | 4 | (blocks == 1) << 1,
                              96 * rank + thread};
      return all[i % 4];
    });
  }
}

// Each of four blocks sends a row to the next in each way, and the first sends the last row to the odd ones.
__global__ void __cluster_dims__(4) send(unsigned* out, const unsigned* constants) {
  __shared__ alignas(16) unsigned mine[4], inbox[6][4];
  __shared__ uint64_t barrier;
  const unsigned rank = __clusterRelativeBlockRank();
  for (int i = 0; i < 24; i++) inbox[i / 4][i % 4] = 1000;
  for (int i = 0; i < 4; i++) mine[i] = 10 * blockIdx.x + i;
  init_barrier(&barrier, 2);
  arrive_expecting(&barrier, 3 * 16 + 4 + rank % 2 * 16);
  publish_to_copies();
  cg::this_cluster().sync();
  PTX("{ .reg .b32 to, done; mapa.shared::cluster.u32 to, %0, %3; mapa.shared::cluster.u32 done, %1, %3;"
      "st.shared::cluster.u32 [to], %4;"
      "red.shared::cluster.add.u32 [to + 4], %4;"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [to + 16], {%4, %4, %4, %3}, [done];"
      "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [to + 32], %4, [done];"
      "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [to + 48], [%2], 16, [done];"
      "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 [to + 64], "
      "[%2], 16, [done]; }",
      "r"(shared_address(inbox)), "r"(shared_address(&barrier)), "r"(shared_address(mine)),
      "r"((rank + 1) % 4), "r"(mine[0]));
  if (rank == 0) {
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], "
        "16, [%2], %3;",
        "r"(shared_address(inbox[5])), "l"(constants), "r"(shared_address(&barrier)), "h"(uint16_t(0b1010)));
  }
  arrive_in_block(&barrier, (rank + 1) % 4);
  wait(&barrier, 0);
  for (int i = 0; i < 24; i++) out[24 * blockIdx.x + i] = inbox[i / 4][i % 4];
  cg::this_cluster().sync();
}

void messages() {
  unsigned *out = managed<unsigned>(24 * 12), *constants = managed<unsigned>(4);
  for (int i = 0; i < 4; i++) constants[i] = 7 + i;
  send<<<12, 1>>>(out, constants);
  expect_each("the inboxes", out, 24 * 12, [](unsigned i) {
    const unsigned block = i / 24, sent = 10 * (block / 4 * 4 + (block + 3) % 4), column = i % 4;
    const unsigned rows[] = {column == 0   ? sent
                             : column == 1 ? 1000 + sent
                                           : 1000,
                             column < 3 ? sent : block % 4,
                             1000 + (column ? 0 : sent),
                             sent + column,
                             1000 + sent + column,
                             block % 2 ? 7 + column : 1000};
    return rows[i / 4 % 6];
  });
}

// A wait that gives up after so many tries. Each block waits for the other.
__global__ void __cluster_dims__(2) count_tries(unsigned* out) {
  __shared__ uint64_t barrier;
  init_barrier(&barrier, 1);
  cg::this_cluster().sync();
  if (blockIdx.x % 2) arrive_in_block(&barrier, 0);
  for (int turn = 0; turn < 2; turn++) {
    unsigned passed = 0;
    for (int tries = 0; tries < 100000 && !passed && turn == blockIdx.x % 2; tries++) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                   : "=r"(passed)
                   : "r"(shared_address(&barrier))
                   : "memory");
    }
    if (passed) out[blockIdx.x] = 1;
    if (passed && turn == 0) arrive_in_block(&barrier, 1);
  }
  cg::this_cluster().sync();
}

void counted_waits() {
  unsigned* const out = managed<unsigned>(4);
  count_tries<<<4, 1>>>(out);
  expect_each("whether each wait passed", out, 4, [](unsigned) { return 1; });
}

int main(int, char** arguments) {
  return run_group(arguments[1], {{"launches", launches},
                                  {"limits", limits},
                                  {"sharing", sharing},
                                  {"messages", messages},
                                  {"counted_waits", counted_waits}});
}
