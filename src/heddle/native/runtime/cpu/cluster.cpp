#include "cpu/cluster.h"

namespace heddle::cpu {

bool Cluster::prepare(uint32_t blocks) {
  size_ = unfinished_ = blocks;
  started_ = 0;
  return shared_.reserve(uint64_t(blocks) * HEDDLE_CLUSTER_STRIDE);
}

void Cluster::join(Block& block, uint32_t rank) {
  block.shared_address = rank * HEDDLE_CLUSTER_STRIDE;
  block.shared = shared_.begin() + HEDDLE_BUFFER_SLACK + block.shared_address;
  blocks_[rank] = &block;
  started_++;
}

void Cluster::leave(uint32_t rank) {
  blocks_[rank] = nullptr;
  unfinished_--;
}

bool Cluster::try_to_open_barrier() {
  if (started_ < size_) return false;
  for (uint32_t rank = size_; rank--;) {
    if (blocks_[rank] && !blocks_[rank]->fibers().all_are_at_cluster()) return false;
  }
  for (uint32_t rank = 0; rank < size_; rank++) {
    if (blocks_[rank]) blocks_[rank]->fibers().release_from_cluster();
  }
  return true;
}

uint64_t block_of_cluster(const Grid& launch, uint64_t cluster, uint32_t rank) {
  const dim3 size = launch.cluster, grid = launch.blocks;
  const uint64_t columns = grid.x / size.x, rows = grid.y / size.y;
  const uint64_t x = cluster % columns * size.x + rank % size.x;
  const uint64_t y = cluster / columns % rows * size.y + rank / size.x % size.y;
  const uint64_t z = cluster / columns / rows * size.z + rank / size.x / size.y;
  return x + grid.x * (y + grid.y * z);
}

}  // namespace heddle::cpu
