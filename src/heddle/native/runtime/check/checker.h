// All that the checker knows. One operation runs at a time, on one worker, so what it keeps needs no lock.
#pragma once

#include <array>
#include <unordered_set>

#include "check/memory.h"
#include "check/releases.h"
#include "cpu/transfers.h"
#include "cpu/worker.h"

namespace heddle::check {

using Site = HeddleCheckSite;
constexpr unsigned lanes = 32;

// What a thread knows to be in the past; and what of that its next atomic would pass on, within its block and
// beyond it, because a fence has come since. Barriers share all three.
struct View {
  const Release *known = nullptr, *fenced = nullptr, *fenced_widely = nullptr;
};

struct PlacedObject {
  const HeddleCheckObject* object;
  char* begin;
  uint64_t bytes;
};

struct AsyncCopy {
  const Site* site;
  size_t offset;  // in shared memory
  uint32_t group;
};

// A barrier that has not opened yet.
struct Meeting {
  View view;
  uint32_t arrivals;
  std::vector<unsigned> waiting;
};

// A thread's last atomic read, and what that gave it.
struct Poll {
  const char* address = nullptr;
  const Release *known_before = nullptr, *widely = nullptr, *in_block = nullptr, *known_after = nullptr;
};

struct ThreadProgress {
  bool is_live = true, has_returned_early = false, is_held = false;
  View view = {};
  Poll poll = {};
  Tick epoch = 0;  // when others last could learn of its accesses
  const Site* waits_at = nullptr;
  Meeting* meeting = nullptr;
  uint32_t members = 0, source_lane = 0;  // of the warp operation that it is at
  const char* last_acquired = nullptr;
  Tick acquired_at = 0;
  std::array<const char*, 4> agreed = {};  // where it has lately stored what another thread did
  uint32_t agreements = 0, faults = 0, committed_groups = 0, cluster_arrivals = 0, traces = 0;
};

struct ThreadState : ThreadProgress {
  std::vector<PlacedObject> locals;
  std::vector<AsyncCopy> copies;
};

struct WarpState {
  Tick tick;  // its lanes' earlier accesses are ordered before all of theirs to come
  uint32_t live;
  uint32_t ran_off;  // they have ended, and not by a `return`
};

struct BlockState {
  static constexpr unsigned whole_block = 16;  // after those with numbers

  const HeddleBlock* record = nullptr;
  uint64_t number = 0;
  unsigned live = 0, grid_arrivals = 0;
  bool is_in_cluster = false;  // then other blocks may touch its shared memory
  Tick first_tick = 0, turn_tick = 0;
  Tick barrier_tick = 0;  // as WarpState::tick
  Shadow shared;
  std::vector<ThreadState> threads;
  std::vector<WarpState> warps;
  Meeting meetings[whole_block + 1] = {};
};

// The thread that a call from a kernel is for.
struct Caller {
  const HeddleThread* record;
  BlockState& block;
  ThreadState& thread;
  unsigned rank;

  WarpState& warp() const { return block.warps[rank / lanes]; }
  uint32_t lane_bit() const { return 1u << rank % lanes; }
};

class Checker {
 public:
  Checker(Device& device, cpu::Allocator& allocator) : device(device), memory(allocator) {}

  void begin_operation(Operation&);
  void end_operation();
  void begin_thread(const HeddleThread*, const HeddleCheckModule&);

  Caller caller(const HeddleThread* thread) {
    if (__builtin_expect(thread->block != block->record, 0)) give_turn(blocks[thread->block]);
    return {thread, *block, block->threads[thread->rank], thread->rank};
  }

  Tick advance() { return ++now; }
  Tick tick_of(Slot slot) const { return wiped_at + slot.tick(); }
  Slot slot_at(Tick tick) const { return Slot::at(greater(tick, horizon) - wiped_at); }
  // Forgets the past if it has grown too large. No Release may be held across this.
  void keep_within_bounds();

  // Builds and reports a finding, unless these sites have had one of its kind. `describe` may take its time.
  template <class Describe>
  void report(const Caller& caller, Kind kind, const void* site, const void* other, Describe describe) {
    if (reported_.insert({kind, site, other}).second)
      cpu::Worker::of(caller.record).call_library([&] { add_finding(describe()); });
  }
  bool has_reported(Kind kind, const void* site, const void* other) const {
    return !reported_.empty() && reported_.count({kind, site, other});
  }
  Step step(const Caller& caller, const Site& site, std::string what) const {
    return step(*operation, caller.block.number, caller.rank, site, std::move(what));
  }
  static Step step(const Operation&, uint64_t block, unsigned rank, const Site&, std::string what);
  Step step(const Operation&, Slot) const;
  static Step step(const Span&);

  Device& device;
  Operations operations;
  Memory memory;
  std::atomic<bool> has_failed{false}, has_refused_kernel{false};

  Tick now = 1, wiped_at = 0;
  Tick horizon = 1;  // All earlier accesses count as ordered.
  Operation* operation = nullptr;

  // Of the launch that runs:
  std::map<const HeddleBlock*, BlockState> blocks;
  BlockState* block = &no_block_;
  Releases releases;
  std::vector<PlacedObject> shared_objects;  // whose `begin` is an offset
  std::vector<uint8_t> shared_bytes_in_use;  // a mask for each word
  std::array<Area*, 4> recent_areas = {};
  Operation* last_other_operation = nullptr;
  uint64_t idle_spins = 0, idle_since = 0;
  bool awaits_host = false;

 private:
  struct Reported {
    Kind kind;
    const void *site, *other;

    bool operator==(const Reported& that) const {
      return kind == that.kind && site == that.site && other == that.other;
    }
    struct Hash {
      size_t operator()(const Reported& each) const {
        return uintptr_t(each.site) * 31 + uintptr_t(each.other);
      }
    };
  };

  void give_turn(BlockState&);
  void begin_launch(const HeddleThread*, const HeddleCheckModule&);
  void begin_block(const HeddleThread*);

  BlockState no_block_;
  std::unordered_set<Reported, Reported::Hash> reported_;
};

inline Checker* checker = nullptr;

// Their files say more.
void declare_shared(const HeddleCheckObject&, size_t offset, uint64_t bytes);  // bounds.cpp
void explain_fault();                                                          // meetings.cpp
void run_transfer(cpu::Transfer);                                              // transfers.cpp
void check_freeing(const Allocation&);
void catch_host_faults();               // host_faults.cpp
void finish_warp_trace(const Caller&);  // trace.cpp
const char* trace_path();
void write_trace();

}  // namespace heddle::check
