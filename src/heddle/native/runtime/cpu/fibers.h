// The fiber engine's scheduler: runs the threads of one block on one processor thread.
//
// Threads take turns in cyclic order of rank, and a turn lasts until the thread yields, blocks or exits. A
// thread gets a stack of its own only if the one before it is still using its own, so threads that never
// block are plain calls in a loop.
#pragma once

#include "abi.h"
#include "cpu/pages.h"
#include "cpu/stack_switch.h"

namespace heddle::cpu {

class Worker;

// Moves to the next index of a three-dimensional range, x fastest.
inline void step_index(uint32_t (&index)[3], const uint32_t (&size)[3]) {
  if (++index[0] < size[0]) return;
  index[0] = 0;
  if (++index[1] < size[1]) return;
  index[1] = 0;
  ++index[2];
}

class Fibers {
 public:
  using Entry = void (*)(const void* parameters, const void* thread);
  enum class WarpOperation : uint32_t { shuffle, ballot, match, reduce };

  Fibers(Worker& worker, HeddleBlock& block) : worker_(worker), block_(block) {}

  // For the block's size. False if there is no room for the stacks.
  bool prepare(Entry, const void* parameters, uint64_t stack_bytes, bool flushes_denormals);
  void run_block();

  // These act for the running thread. abi.h says what they mean.
  void yield();
  [[noreturn]] void exit_thread();
  uint32_t barrier(uint32_t id, uint32_t threads, bool vote, bool waits);
  uint32_t active_mask(uint32_t site);
  // `detail` is a shuffle's source lane, or the kind of reduction.
  uint32_t exchange(WarpOperation, uint32_t members, uint64_t value, uint32_t detail);
  // The thread has gone round a waiting loop. Returns whether all that can run have, since it last said so.
  bool note_spin();
  // Counts the thread in, and returns whether it is the last of its warpgroup to come. It must then wait.
  bool completes_warpgroup();
  void wait_for_warpgroup();

  // The block's part of its cluster's barrier.
  void arrive_at_cluster() { warps_[running_ / lanes].at_cluster |= 1u << running_ % lanes; }
  bool is_held_by_cluster() const { return warps_[running_ / lanes].at_cluster >> running_ % lanes & 1; }
  bool all_are_at_cluster() const;
  void release_from_cluster();

 private:
  static constexpr unsigned lanes = 32, max_warps = 32, max_barriers = 16;
  static constexpr unsigned warpgroup = 128, max_warpgroups = 8;
  using Mask = uint32_t;  // of the lanes of a warp, or of the warps of a block

  struct Thread {
    HeddleThread identity;
    Suspended suspended;
    char* stack_top;
    // What it brought to the warp operation that it is blocked at, and what it takes away.
    uint64_t value;
    WarpOperation operation;
    Mask members;
    uint32_t detail;
    uint32_t result;
  };

  // A live lane is runnable, or exchanging, or gathering, or at a barrier.
  struct Warp {
    Mask live;
    Mask runnable;
    Mask exchanging;
    Mask gathering;     // at active_mask
    uint32_t patience;  // yields left before those gathering stop waiting for the rest
    Mask spun;
    Mask at_cluster;
  };

  // The hardware counts whole warps: one arrives when all its live lanes have (PTX ISA, "bar, barrier").
  struct Barrier {
    uint32_t expected_warps;
    uint32_t arrived_count;
    Mask arrived_warps;
    uint32_t votes;
    uint32_t announced;       // threads that have called completes_warpgroup
    Mask entered[max_warps];  // lanes that are waiting for the rest of their warp
    Mask waiting[max_warps];  // lanes that stay until the barrier completes
  };

  static Suspended run_threads(void* fibers);
  void start_on_new_stack(Suspended* caller);
  unsigned retire_running_thread();
  void reconsider(unsigned warp);
  unsigned next_runnable();
  uint32_t end_turn();
  void release(unsigned warp, Mask released, uint32_t result);

  uint32_t enter_barrier(uint32_t id, uint32_t threads, bool vote, bool waits);
  bool try_arrival(Barrier&, unsigned warp);
  void try_completion(Barrier&);
  Mask try_exchange(unsigned warp, Mask members, WarpOperation);
  void try_gathering(unsigned warp);
  void release_earliest_site(unsigned warp);

  Worker& worker_;
  HeddleBlock& block_;
  Entry entry_ = nullptr;
  const void* parameters_ = nullptr;
  bool flushes_denormals_ = false;
  uint32_t shape_[3] = {};
  unsigned thread_count_ = 0, warp_count_ = 0;

  Pages stacks_;
  uint64_t stack_stride_ = 0;
  unsigned stacks_in_use_ = 0, stacks_guarded_ = 0;

  Suspended block_caller_ = nullptr;
  unsigned running_ = 0, started_ = 0;
  Mask live_warps_ = 0;
  uint32_t used_barriers_ = 0;  // a bit for each that this block has used
  bool restart_from_first_ = false;
  Warp warps_[max_warps] = {};
  Barrier barriers_[max_barriers + max_warpgroups] = {};  // the program's, then one for each warpgroup
  Thread threads_[max_warps * lanes];
};

}  // namespace heddle::cpu
