// The groups that a launch makes: the block, the cluster and the grid.
#pragma once

#include "thread_group.h"

namespace cooperative_groups {

class thread_block : public thread_group {
 public:
  struct arrival_token {};

  static __HEDDLE_DEVICE void sync() { __detail::sync_block(); }
  // Every thread that arrives must also wait, so the whole barrier can stand at the wait.
  __HEDDLE_DEVICE arrival_token barrier_arrive() const { return {}; }
  __HEDDLE_DEVICE void barrier_wait(arrival_token&&) const { sync(); }

  static __HEDDLE_DEVICE unsigned thread_rank() { return __detail::rank_in_block(); }
  static __HEDDLE_DEVICE unsigned num_threads() { return __detail::threads_in_block(); }
  static __HEDDLE_DEVICE unsigned size() { return num_threads(); }
  static __HEDDLE_DEVICE dim3 group_index() { return blockIdx; }
  static __HEDDLE_DEVICE dim3 thread_index() { return threadIdx; }
  static __HEDDLE_DEVICE dim3 dim_threads() { return blockDim; }
  static __HEDDLE_DEVICE dim3 group_dim() { return blockDim; }

 private:
  friend __detail::Access;
  __HEDDLE_DEVICE thread_block() : thread_group(Level::block) {}
};

// Tiles of several warps bring their own shared memory on every architecture, so this holds nothing.
template <unsigned MaxBlockSize = 1024>
struct block_tile_memory {};

__HEDDLE_DEVICE thread_block this_thread_block() { return __detail::Access::make<thread_block>(); }

template <unsigned MaxBlockSize>
__HEDDLE_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
  return this_thread_block();
}

class grid_group : public thread_group {
 public:
  using arrival_token = unsigned;

  // Whether the launch is cooperative, as the three barrier functions need.
  __HEDDLE_DEVICE bool is_valid() const { return __heddle_grid_is_cooperative(); }
  __HEDDLE_DEVICE void sync() const { barrier_wait(barrier_arrive()); }
  __HEDDLE_DEVICE arrival_token barrier_arrive() const { return __detail::arrive_at_grid(); }
  __HEDDLE_DEVICE void barrier_wait(arrival_token&& token) const { __detail::wait_for_grid(token); }

  static __HEDDLE_DEVICE unsigned long long thread_rank() { return __detail::rank_in_grid(); }
  static __HEDDLE_DEVICE unsigned long long num_threads() { return __detail::threads_in_grid(); }
  static __HEDDLE_DEVICE unsigned long long size() { return num_threads(); }
  static __HEDDLE_DEVICE unsigned long long block_rank() { return __detail::block_in_grid(); }
  static __HEDDLE_DEVICE unsigned long long num_blocks() { return __detail::blocks_in_grid(); }
  static __HEDDLE_DEVICE dim3 block_index() { return blockIdx; }
  static __HEDDLE_DEVICE dim3 dim_blocks() { return gridDim; }
  static __HEDDLE_DEVICE dim3 group_dim() { return gridDim; }
  static __HEDDLE_DEVICE dim3 dim_threads() {
    return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
  }
  static __HEDDLE_DEVICE dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z);
  }

 private:
  friend __detail::Access;
  __HEDDLE_DEVICE grid_group() : thread_group(Level::grid) {}
};

__HEDDLE_DEVICE grid_group this_grid() { return __detail::Access::make<grid_group>(); }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900

class cluster_group : public thread_group {
 public:
  struct arrival_token {};

  static __HEDDLE_DEVICE void sync() { barrier_wait(barrier_arrive()); }
  static __HEDDLE_DEVICE arrival_token barrier_arrive() {
    return __cluster_barrier_arrive(), arrival_token{};
  }
  static __HEDDLE_DEVICE void barrier_wait(arrival_token&& = {}) { __cluster_barrier_wait(); }

  static __HEDDLE_DEVICE unsigned thread_rank() {
    return block_rank() * __detail::threads_in_block() + __detail::rank_in_block();
  }
  static __HEDDLE_DEVICE unsigned num_threads() { return num_blocks() * __detail::threads_in_block(); }
  static __HEDDLE_DEVICE unsigned size() { return num_threads(); }
  static __HEDDLE_DEVICE unsigned block_rank() { return __clusterRelativeBlockRank(); }
  static __HEDDLE_DEVICE unsigned num_blocks() { return __clusterSizeInBlocks(); }
  static __HEDDLE_DEVICE dim3 block_index() { return __clusterRelativeBlockIdx(); }
  static __HEDDLE_DEVICE dim3 dim_blocks() { return __clusterDim(); }
  static __HEDDLE_DEVICE dim3 dim_threads() {
    const dim3 blocks = dim_blocks();
    return dim3(blocks.x * blockDim.x, blocks.y * blockDim.y, blocks.z * blockDim.z);
  }
  static __HEDDLE_DEVICE dim3 thread_index() {
    const dim3 block = block_index();
    return dim3(block.x * blockDim.x + threadIdx.x, block.y * blockDim.y + threadIdx.y,
                block.z * blockDim.z + threadIdx.z);
  }

  static __HEDDLE_DEVICE unsigned query_shared_rank(const void* address) {
    return __cluster_query_shared_rank(address);
  }
  template <class Value>
  static __HEDDLE_DEVICE Value* map_shared_rank(Value* address, int rank) {
    return static_cast<Value*>(__cluster_map_shared_rank((const void*)address, rank));
  }

 private:
  friend __detail::Access;
  __HEDDLE_DEVICE cluster_group() : thread_group(Level::cluster) {}
};

__HEDDLE_DEVICE cluster_group this_cluster() { return __detail::Access::make<cluster_group>(); }

#else

template <class Unused = void>
__device__ void this_cluster() {
  static_assert(!__is_same(Unused, void), "thread block clusters need -arch=sm_90 or later");
}

#endif

template <class Unused = void>
__device__ void this_multi_grid() {
  static_assert(!__is_same(Unused, void), "Heddle does not support grids that span several devices");
}

}  // namespace cooperative_groups
