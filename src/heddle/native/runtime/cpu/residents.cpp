#include "cpu/residents.h"

#include <sched.h>

#include <algorithm>

#include "cpu/task.h"
#include "cpu/worker.h"
#include "entry_points.h"
#include "support/float_mode.h"

namespace heddle::cpu {
namespace {

// How long nothing may happen before a worker starts another block. In a cooperative launch, that would take
// it from a worker that may only be slow to wake.
constexpr uint64_t patience_ns = 50'000, cooperative_patience_ns = 5'000'000;
// Blocks can keep one another busy while they all wait for one that has not started.
constexpr uint64_t longest_delay_ns = 200'000'000;
constexpr uint32_t longest_turn_spins = 1 << 20;
// A block is stalled when all its threads have gone round their loops so often, and none has got out.
constexpr uint32_t stalled_rounds = 2, stalled_spins = 16;

constexpr auto relaxed = std::memory_order_relaxed;

uint64_t volume(const uint32_t (&size)[3]) { return uint64_t(size[0]) * size[1] * size[2]; }

}  // namespace

// Taking turns

void Residents::run(Task& task, Residency& residency) {
  const Block& model = worker_.block();
  task_ = &task;
  residency_ = &residency;
  grid_blocks_ = volume(model.grid);
  live_ = idle_rounds_ = quiet_since_ = unchanged_since_ = 0;
  for (const auto& cluster : clusters_) cluster->clear();  // A fault may have left some in flight.
  const bool may_wait_for_any = model.launch().kernel.flags & HEDDLE_MAY_WAIT;
  const uint64_t share = model.launch().cooperative ? divide_up(grid_blocks_, model.worker_count) : 1;
  for (;;) {
    while (live_ < share && start_next()) {
    }
    if (!live_) return;
    const bool moved = go_round();
    if (moved) idle_rounds_ = quiet_since_ = 0;
    if (live_ && may_wait_for_any && task.unclaimed() && has_waited_enough()) {
      // In growing batches, or making many resident would take quadratic time.
      for (size_t batch = 1 + live_ / 8; batch && start_next(); batch--) unchanged_since_ = 0;
      if (!unchanged_since_) continue;
    }
    if (!moved) idle();
  }
}

// Starts the grid's next block or cluster. False if there is none, or no more may be resident.
bool Residents::start_next() {
  const Block& model = worker_.block();
  const uint64_t limit = lesser(Residency::max_blocks, Residency::max_threads / volume(model.size));
  if (live_ && !model.launch().cooperative && residency_->extra_blocks.load(relaxed) >= limit) return false;
  uint64_t number;
  if (!task_->claim(number)) return false;
  const Grid& launch = model.launch();
  if (launch.blocks_together == 1) {
    start_block(number, nullptr, 0);
    return true;
  }
  Cluster& cluster = spare_cluster();
  for (uint32_t rank = 0; rank < launch.blocks_together; rank++)
    start_block(block_of_cluster(launch, number, rank), &cluster, rank);
  return true;
}

// Runs the block until it pauses or ends.
void Residents::start_block(uint64_t number, Cluster* cluster, uint32_t rank) {
  if (live_) residency_->extra_blocks.fetch_add(1, relaxed);
  Resident& block = next_spare();
  block.standing = {number, cluster, rank};
  if (cluster) cluster->join(block, rank);
  live_++;
  worker_.switch_to(*(running_ = &block));
  const auto enter = [](void* residents) {
    Residents& self = *static_cast<Residents*>(residents);
    Resident& block = *self.running_;
    // The last block paused inside the runtime, which has its own mode.
    const FloatMode mode(block.launch().kernel.flags & HEDDLE_FLUSH_DENORMALS);
    block.run(block.standing.number, block.standing.number + 1);
    block.standing.has_ended = true;
    return self.scheduler_;
  };
  __heddle_run_on_stack(&scheduler_, block.stack_top(), enter, this);
  if (block.standing.has_ended) retire(live_ - 1);
}

template <class Allocate>
void Residents::allocate(Allocate attempt) {
  bool is_ready = false;
  worker_.call_library([&] {
    try {
      is_ready = attempt();
    } catch (const std::bad_alloc&) {
    }
  });
  if (!is_ready) {
    worker_.abandon(cudaErrorLaunchOutOfResources,
                    "waits for more blocks than the system will give the memory for");
  }
}

Residents::Resident& Residents::next_spare() {
  const Block& model = worker_.block();
  allocate([&] {
    if (live_ == blocks_.size())
      blocks_.push_back(std::make_unique<Resident>(worker_, model.worker, model.worker_count));
    return blocks_[live_]->prepare(model.launch());
  });
  return *blocks_[live_];
}

Cluster& Residents::spare_cluster() {
  size_t index = 0;
  while (index < clusters_.size() && clusters_[index]->is_in_flight()) index++;
  allocate([&] {
    if (index == clusters_.size()) clusters_.push_back(std::make_unique<Cluster>());
    return clusters_[index]->prepare(worker_.block().launch().blocks_together);
  });
  return *clusters_[index];
}

// Gives a turn to each block that can use one. Returns whether any got further.
bool Residents::go_round() {
  moved_ = false;
  for (size_t position = 0; position < live_;) {
    Resident& block = *blocks_[position];
    if (!block.standing.is_at_barrier || can_pass_barrier(block)) {
      worker_.switch_to(*(running_ = &block));
      __heddle_switch_stack(&scheduler_, block.suspended);
    }
    if (block.standing.has_ended) {
      retire(position);
    } else {
      position++;
    }
  }
  return moved_;
}

void Residents::retire(size_t position) {
  const Standing& standing = blocks_[position]->standing;
  std::atomic<uint64_t>& fewest = residency_->fewest_arrivals_at_exit;
  for (uint64_t seen = fewest; standing.arrivals < seen;)
    fewest.compare_exchange_weak(seen, standing.arrivals);
  if (standing.cluster) standing.cluster->leave(standing.rank);
  if (standing.has_paused) {
    moved_ = true;
    unchanged_since_ = 0;
  }
  std::rotate(&blocks_[position], &blocks_[position] + 1, blocks_.data() + live_);
  if (--live_) residency_->extra_blocks.fetch_sub(1, relaxed);
}

void Residents::pause() {
  Standing& standing = running_->standing;
  standing.has_paused = true;
  standing.spins_this_turn = 0;
  __heddle_switch_stack(&running_->suspended, scheduler_);
}

bool Residents::has_waited_enough() {
  const uint64_t now = nanoseconds();
  const bool cooperative = worker_.block().launch().cooperative;
  if (!quiet_since_ || residency_->progress.load(relaxed) != progress_seen_) {
    progress_seen_ = residency_->progress.fetch_or(1, relaxed) | 1;
    quiet_since_ = now;
  }
  if (!unchanged_since_) unchanged_since_ = now;
  return now - quiet_since_ > (cooperative ? cooperative_patience_ns : patience_ns) ||
         now - unchanged_since_ > longest_delay_ns;
}

// The worker that holds things up may be waiting for this very core.
void Residents::idle() {
  if (++idle_rounds_ % 64) return spin_pause();
  sched_yield();
}

// Waiting loops

void Residents::spin() {
  Standing& standing = running_->standing;
  standing.idle_spins++;
  if (running_->is_on_fibers()) {
    standing.idle_rounds += running_->fibers().note_spin();
  } else {
    standing.idle_rounds = standing.idle_spins / divide_up(volume(running_->size), 32);
  }
  const bool is_stalled = standing.idle_rounds >= stalled_rounds && standing.idle_spins >= stalled_spins;
  if (is_stalled) standing.idle_rounds = standing.idle_spins = 0;
  if (is_stalled || ++standing.spins_this_turn == longest_turn_spins) pause();
}

void Residents::end_wait() {
  Standing& standing = running_->standing;
  standing.idle_rounds = standing.idle_spins = 0;
  moved_ = true;
  if (const uint64_t seen = residency_->progress.load(relaxed); seen & 1)
    residency_->progress.store(seen + 1, relaxed);
}

// The grid's barrier

void Residents::arrive_at_grid() {
  if (!running_->launch().cooperative) {
    worker_.abandon(cudaErrorLaunchFailure,
                    "synchronised its grid, but was not launched with cudaLaunchCooperativeKernel");
  }
  running_->standing.arrivals++;
  residency_->arrivals.fetch_add(1, std::memory_order_acq_rel);
}

void Residents::wait_for_grid() {
  Standing& standing = running_->standing;
  standing.is_at_barrier = true;
  if (!can_pass_barrier(*running_)) pause();
  standing.is_at_barrier = false;
  standing.idle_rounds = standing.idle_spins = 0;
  moved_ = true;
}

bool Residents::can_pass_barrier(Resident& block) {
  if (residency_->arrivals.load(std::memory_order_acquire) >= block.standing.arrivals * grid_blocks_)
    return true;
  if (residency_->fewest_arrivals_at_exit.load(relaxed) >= block.standing.arrivals) return false;
  worker_.switch_to(block);
  worker_.abandon(cudaErrorLaunchFailure,
                  "deadlocked: it waits at the grid's barrier for a block that has ended");
}

// The cluster's barrier

// It polls, since the last thread that the barrier lacks may exit rather than arrive.
void Residents::wait_for_cluster() {
  Fibers& fibers = running_->fibers();
  Cluster& cluster = *running_->standing.cluster;
  while (fibers.is_held_by_cluster() && !cluster.try_to_open_barrier()) {
    spin();
    fibers.yield();
  }
  end_wait();
}

}  // namespace heddle::cpu

namespace heddle {

using cpu::Block;

// The loops of a kernel that waits only for its own threads call these too.
void api::__heddle_cpu_spin(const HeddleBlock* record) {
  Block& block = Block::of(record);
  if (block.launch().has_residents()) block.owner.residents.spin();
}

void api::__heddle_cpu_end_wait(const HeddleBlock* record) {
  Block& block = Block::of(record);
  if (block.launch().has_residents()) block.owner.residents.end_wait();
}

uint32_t api::__heddle_cpu_grid_is_cooperative(const HeddleThread* thread) {
  return Block::of(thread).launch().cooperative;
}

// The block keeps count of its arrivals, so the token need not say anything.
uint32_t api::__heddle_cpu_grid_arrive(const HeddleThread* thread) {
  Block::of(thread).owner.residents.arrive_at_grid();
  return 0;
}

void api::__heddle_cpu_grid_wait(const HeddleThread* thread) {
  Block::of(thread).owner.residents.wait_for_grid();
}

void api::__heddle_fiber_cluster_arrive(const HeddleThread* thread) {
  Block::of(thread).fibers().arrive_at_cluster();
}

void api::__heddle_fiber_cluster_wait(const HeddleThread* thread) {
  Block& block = Block::of(thread);
  if (block.launch().blocks_together > 1) return block.owner.residents.wait_for_cluster();
  cpu::Fibers& fibers = block.fibers();
  while (fibers.is_held_by_cluster()) {
    if (fibers.all_are_at_cluster()) return fibers.release_from_cluster();
    api::__heddle_cpu_spin(&block);
    fibers.yield();
  }
}

}  // namespace heddle
