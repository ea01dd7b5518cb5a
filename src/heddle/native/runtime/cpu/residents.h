// Blocks that wait for one another. Each is a coroutine with memory of its own, and a worker goes round those
// that it has started, so that far more blocks than workers can be resident.
//
// A block keeps its turn until it ends, waits at the grid's barrier, or has only been spinning. Another block
// costs memory and lengthens every round, so a worker starts one only when its own are getting nowhere. In a
// cooperative launch all must start anyway, and each worker begins with its share.
//
// The blocks of a cluster start together on one worker, so they can touch one another's shared memory without
// a race.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "cpu/block.h"
#include "cpu/cluster.h"
#include "cpu/stack_switch.h"

namespace heddle::cpu {

class Task;

// What the workers of one launch share.
struct Residency {
  static constexpr uint64_t max_blocks = 2048, max_threads = 512 * 1024;

  // The grid's barrier has opened n times when this is n times the number of blocks.
  std::atomic<uint64_t> arrivals{0};
  std::atomic<uint64_t> fewest_arrivals_at_exit{UINT64_MAX};
  // Changes when a thread's wait ends, but only if it is odd: a worker sets that bit when it wants to know.
  std::atomic<uint64_t> progress{0};
  // Blocks beyond one for each worker.
  std::atomic<uint64_t> extra_blocks{0};
};

class Residents {
 public:
  explicit Residents(Worker& worker) : worker_(worker) {}

  // Runs blocks of the worker's grid until the task has none left and all those started here have ended.
  void run(Task&, Residency&);

  // These act for the running block. abi.h says what they mean.
  void spin();
  void end_wait();
  void arrive_at_grid();
  void wait_for_grid();
  void wait_for_cluster();

 private:
  // How a block has been waiting.
  struct Standing {
    uint64_t number = 0;
    Cluster* cluster = nullptr;
    uint32_t rank = 0;
    uint64_t arrivals = 0;
    uint32_t spins_this_turn = 0, idle_spins = 0, idle_rounds = 0;
    bool is_at_barrier = false, has_paused = false, has_ended = false;
  };
  struct Resident : Block {
    using Block::Block;
    Standing standing;
    Suspended suspended = nullptr;
  };

  bool start_next();
  void start_block(uint64_t number, Cluster*, uint32_t rank);
  Cluster& spare_cluster();
  template <class Allocate>
  void allocate(Allocate);
  Resident& next_spare();
  bool go_round();
  void retire(size_t position);
  void pause();
  bool can_pass_barrier(Resident&);
  bool has_waited_enough();
  void idle();

  Worker& worker_;
  Task* task_ = nullptr;
  Residency* residency_ = nullptr;
  uint64_t grid_blocks_ = 0;

  // The first `live_` are in flight, in the order in which they started. The rest are kept for reuse.
  std::vector<std::unique_ptr<Resident>> blocks_;
  size_t live_ = 0;
  std::vector<std::unique_ptr<Cluster>> clusters_;
  Resident* running_ = nullptr;
  Suspended scheduler_ = nullptr;

  bool moved_ = false;  // in this round, a block that had paused got further
  uint32_t idle_rounds_ = 0;
  uint64_t quiet_since_ = 0, unchanged_since_ = 0, progress_seen_ = 0;
};

}  // namespace heddle::cpu
