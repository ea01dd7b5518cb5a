// A cluster in flight: the shared memory of all its blocks, which lasts until the last has ended, and its
// barrier.
#pragma once

#include "cpu/block.h"
#include "cpu/capability.h"

namespace heddle::cpu {

class Cluster {
 public:
  // False if the system will not give the memory.
  bool prepare(uint32_t blocks);
  // The block has been prepared, and is about to start.
  void join(Block&, uint32_t rank);
  void leave(uint32_t rank);
  void clear() { unfinished_ = 0; }
  bool is_in_flight() const { return unfinished_; }

  // Opens it if every thread has arrived or exited. The blocks must be on fibers.
  bool try_to_open_barrier();

 private:
  Pages shared_;
  uint32_t size_ = 0, started_ = 0, unfinished_ = 0;
  Block* blocks_[capability::blocks_per_cluster] = {};  // null once it has ended
};

// The number in the grid of a cluster's block. Clusters and ranks are both counted x fastest.
uint64_t block_of_cluster(const Grid&, uint64_t cluster, uint32_t rank);

}  // namespace heddle::cpu
