// The grid's barrier, in cooperative launches of far more blocks than the CPU has workers.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "../../runtime/programs/cases.h"

namespace cg = cooperative_groups;

// Each round reads what a distant block wrote in the last. Registers and shared memory must outlive the
// barrier.
__global__ void pass_on(unsigned* cells, unsigned* sums, int rounds) {
  __shared__ unsigned kept[1024];
  const cg::grid_group grid = cg::this_grid();
  const cg::thread_block block = cg::this_thread_block();
  const unsigned me = grid.thread_rank(), count = grid.size();
  unsigned value = me;
  kept[block.thread_rank()] = grid.block_rank();
  for (int round = 0; round < rounds; round++) {
    cells[me] = value;
    cg::sync(grid);
    value += 3 * cells[(me + count / 2 + 7) % count];
    auto token = grid.barrier_arrive();
    value += kept[(block.thread_rank() + 1) % block.size()];
    grid.barrier_wait(static_cast<decltype(token)&&>(token));
  }
  sums[me] = value + grid.is_valid();
}

__global__ void is_valid(int* out) { *out = cg::this_grid().is_valid() ? 1 : 2; }

__global__ void first_block_leaves() {
  if (blockIdx.x) cg::this_grid().sync();
}

__global__ void one_block_faults(int* nowhere) {
  cg::this_grid().sync();
  if (blockIdx.x == 17) *nowhere = 1;
  cg::this_grid().sync();
}

cudaError_t launch(dim3 grid, dim3 block, unsigned* cells, unsigned* sums, int rounds,
                   cudaStream_t stream = 0) {
  void* arguments[] = {&cells, &sums, &rounds};
  return cudaLaunchCooperativeKernel((void*)pass_on, grid, block, arguments, 0, stream);
}

void expect_sums(const unsigned* sums, unsigned blocks, unsigned threads, int rounds) {
  const unsigned count = blocks * threads;
  std::vector<unsigned> values(count);
  for (unsigned i = 0; i < count; i++) values[i] = i;
  for (int round = 0; round < rounds; round++) {
    const std::vector<unsigned> cells = values;
    for (unsigned i = 0; i < count; i++) values[i] += 3 * cells[(i + count / 2 + 7) % count] + i / threads;
  }
  const std::vector<unsigned> got = download(sums, count);
  for (unsigned i = 0; i < count; i++) EQUAL(got[i], values[i] + 1);
}

void check(dim3 grid, dim3 block, int rounds) {
  const unsigned blocks = grid.x * grid.y * grid.z, threads = block.x * block.y * block.z;
  unsigned *cells = zeros<unsigned>(blocks * threads), *sums = zeros<unsigned>(blocks * threads);
  OK(launch(grid, block, cells, sums, rounds));
  expect_sums(sums, blocks, threads, rounds);
}

CASE(blocks_meet_at_the_barrier) {
  check(1, 1, 3);
  check(3, 70, 101);
  check(dim3(4, 3, 5), dim3(16, 2, 3), 4);
  check(32, 1024, 1);
  check(128, 128, 5);
}

CASE(a_grid_is_resident_exactly_as_far_as_occupancy_says) {
  int multiprocessors, each;
  OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, pass_on, 64, 0));
  check(multiprocessors * each, 64, 2);
  FAILS(launch(multiprocessors * each + 1, 64, nullptr, nullptr, 1), cudaErrorCooperativeLaunchTooLarge);
  check(2, 32, 1);
}

CASE(grids_in_different_streams_have_barriers_of_their_own) {
  unsigned *cells[3], *sums[3];
  for (int i = 0; i < 3; i++) cells[i] = zeros<unsigned>(12 * 32), sums[i] = zeros<unsigned>(12 * 32);
  for (int i = 0; i < 3; i++) {
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(launch(10 + i, 32, cells[i], sums[i], 200, stream));
  }
  for (int i = 0; i < 3; i++) expect_sums(sums[i], 10 + i, 32, 200);
}

// On a card, a stream keeps the barrier of its last cooperative launch, so none comes before this.
CASE(a_plain_launch_cannot_synchronise_its_grid) {
  int* valid = zeros<int>(1);
  is_valid<<<1, 1>>>(valid);
  EQUAL(value_at(valid), 2);
  pass_on<<<4, 32>>>(zeros<unsigned>(128), zeros<unsigned>(128), 1);
  FAILS(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
}

CASE(a_block_that_never_arrives) {
  OK(cudaLaunchCooperativeKernel((void*)first_block_leaves, 20, 32, nullptr));
  FAILS(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  OK(cudaDeviceReset());
  check(20, 32, 2);
}

CASE(a_fault_ends_the_blocks_that_wait) {
  int* nowhere = nullptr;
  void* arguments[] = {&nowhere};
  OK(cudaLaunchCooperativeKernel((void*)one_block_faults, 20, 32, arguments));
  FAILS(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}
