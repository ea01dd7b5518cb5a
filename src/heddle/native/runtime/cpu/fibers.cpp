#include "cpu/fibers.h"

#include <string.h>
#include <unistd.h>

#include "cpu/worker.h"
#include "entry_points.h"
#include "support/arithmetic.h"
#include "support/float_mode.h"

namespace heddle::cpu {
namespace {

constexpr unsigned nobody = ~0u;

// A lane that spins on a lock may be waiting for the very lanes that wait for it at active_mask.
constexpr uint32_t gathering_patience = 4096;

constexpr uint32_t bit(unsigned index) { return 1u << index; }
constexpr uint32_t first_bits(unsigned count) { return count >= 32 ? ~0u : bit(count) - 1; }
unsigned lowest(uint32_t mask) { return __builtin_ctz(mask); }

template <class Visit>
void for_each_bit(uint32_t mask, Visit visit) {
  for (; mask; mask &= mask - 1) visit(lowest(mask));
}

uint32_t reduce(uint32_t kind, uint32_t a, uint32_t b) {
  switch (kind) {
    case HEDDLE_ADD:
      return a + b;
    case HEDDLE_SMIN:
      return int32_t(a) < int32_t(b) ? a : b;
    case HEDDLE_SMAX:
      return int32_t(a) > int32_t(b) ? a : b;
    case HEDDLE_UMIN:
      return lesser(a, b);
    case HEDDLE_UMAX:
      return greater(a, b);
    case HEDDLE_AND:
      return a & b;
    case HEDDLE_OR:
      return a | b;
    default:
      return a ^ b;
  }
}

}  // namespace

// Taking turns

bool Fibers::prepare(Entry entry, const void* parameters, uint64_t stack_bytes, bool flushes_denormals) {
  flushes_denormals_ = flushes_denormals;
  entry_ = entry;
  parameters_ = parameters;
  if (memcmp(shape_, block_.size, sizeof shape_)) {
    memcpy(shape_, block_.size, sizeof shape_);
    thread_count_ = shape_[0] * shape_[1] * shape_[2];
    warp_count_ = divide_up(thread_count_, lanes);
    HeddleThread identity = {{0, 0, 0}, 0, &block_};
    for (; identity.rank < thread_count_; identity.rank++, step_index(identity.index, shape_))
      threads_[identity.rank].identity = identity;
  }

  // An odd number of pages, or the stacks would all fall into the same few sets of the TLB.
  static const uint64_t page = sysconf(_SC_PAGESIZE);
  const uint64_t stride = round_up(stack_bytes + Pages::guard_bytes, 2 * page) + page;
  if (stride > stack_stride_) {
    stack_stride_ = stacks_guarded_ = 0;
    if (!stacks_.reserve(stride * max_warps * lanes)) return false;
    stack_stride_ = stride;
  }
  block_.local_begin = stacks_.begin();
  block_.local_end = stacks_.end();
  return true;
}

void Fibers::run_block() {
  for (unsigned warp = 0; warp < warp_count_; warp++) {
    const Mask present = first_bits(thread_count_ - warp * lanes);
    warps_[warp] = {present, present, 0, 0, 0, 0, 0};
  }
  live_warps_ = first_bits(warp_count_);
  for_each_bit(used_barriers_, [&](unsigned id) { barriers_[id] = {}; });
  used_barriers_ = started_ = stacks_in_use_ = 0;
  restart_from_first_ = false;
  start_on_new_stack(&block_caller_);
}

void Fibers::start_on_new_stack(Suspended* caller) {
  const unsigned stack = stacks_in_use_++;
  char* bottom = stacks_.begin() + stack * stack_stride_;
  if (stack == stacks_guarded_) {
    worker_.call_library([=] { install_guard(bottom); });
    stacks_guarded_++;
  }
  // Stacks a multiple of the page size apart would all fall into the same few cache sets.
  threads_[started_].stack_top = bottom + stack_stride_ - stack * 7 % 48 * 64;
  __heddle_run_on_stack(caller, threads_[started_].stack_top, run_threads, this);
}

// Starts threads on this stack for as long as each runs to its end. Returns whom to resume after that.
Suspended Fibers::run_threads(void* fibers) {
  Fibers& self = *static_cast<Fibers*>(fibers);
  // The last thread paused inside the runtime, which has its own mode.
  const FloatMode mode(self.flushes_denormals_);
  char* const stack_top = self.threads_[self.started_].stack_top;
  unsigned next;
  do {
    Thread& thread = self.threads_[self.running_ = self.started_++];
    thread.stack_top = stack_top;
    self.entry_(self.parameters_, &thread.identity);
    next = self.retire_running_thread();
  } while (next == self.started_);
  return next == nobody ? self.block_caller_ : self.threads_[self.running_ = next].suspended;
}

void Fibers::exit_thread() {
  char* const stack_top = threads_[running_].stack_top;
  const unsigned next = retire_running_thread();
  if (next == started_) {
    Suspended never_resumed;
    threads_[next].stack_top = stack_top;
    __heddle_run_on_stack(&never_resumed, stack_top, run_threads, this);
  }
  __heddle_resume(next == nobody ? block_caller_ : threads_[running_ = next].suspended);
}

// Returns whose turn is next. Whoever was waiting for this thread need not any more.
inline unsigned Fibers::retire_running_thread() {
  const unsigned index = running_ / lanes;
  Warp& warp = warps_[index];
  warp.live &= ~bit(running_ % lanes);
  warp.runnable &= warp.live;
  if (!warp.live) live_warps_ &= ~bit(index);
  if (warp.live != warp.runnable || (!warp.live && used_barriers_)) reconsider(index);
  // Turns are in order of rank, so until all have started, the next is the first that has not.
  if (started_ < thread_count_) return started_;
  return live_warps_ ? next_runnable() : nobody;
}

void Fibers::reconsider(unsigned warp) {
  for (Mask left = warps_[warp].exchanging; left;) {
    const Thread& thread = threads_[warp * lanes + lowest(left)];
    left &= ~(try_exchange(warp, thread.members, thread.operation) | bit(lowest(left)));
  }
  for_each_bit(used_barriers_, [&](unsigned id) {
    try_arrival(barriers_[id], warp);
    try_completion(barriers_[id]);
  });
  try_gathering(warp);
}

unsigned Fibers::next_runnable() {
  unsigned warp = running_ / lanes;
  if (restart_from_first_) {
    restart_from_first_ = false;
    warp = warp_count_ - 1;
  } else if (const Mask later = warps_[warp].runnable & ~first_bits(running_ % lanes + 1)) {
    return warp * lanes + lowest(later);
  }
  for (unsigned tried = 0; tried < warp_count_; tried++) {
    if (++warp == warp_count_) warp = 0;
    if (warps_[warp].runnable) return warp * lanes + lowest(warps_[warp].runnable);
  }
  worker_.abandon(cudaErrorLaunchFailure,
                  "deadlocked: its threads wait for one another at different barriers or warp operations");
}

// Returns the result of the operation that the thread was blocked at, if any.
uint32_t Fibers::end_turn() {
  Thread& thread = threads_[running_];
  if (started_ < thread_count_) {
    start_on_new_stack(&thread.suspended);
  } else if (const unsigned next = next_runnable(); next != running_) {
    running_ = next;
    __heddle_switch_stack(&thread.suspended, threads_[next].suspended);
  }
  return thread.result;
}

void Fibers::yield() {
  Warp& warp = warps_[running_ / lanes];
  if (warp.gathering && --warp.patience == 0) {
    while (warp.gathering) release_earliest_site(running_ / lanes);
  }
  end_turn();
}

bool Fibers::note_spin() {
  Warp& own = warps_[running_ / lanes];
  own.spun |= bit(running_ % lanes);
  if (own.runnable & ~own.spun) return false;
  for (unsigned warp = 0; warp < warp_count_; warp++) {
    if (warps_[warp].runnable & ~warps_[warp].spun) return false;
  }
  for (unsigned warp = 0; warp < warp_count_; warp++) warps_[warp].spun = 0;
  return true;
}

void Fibers::release(unsigned warp, Mask released, uint32_t result) {
  for_each_bit(released, [&](unsigned lane) { threads_[warp * lanes + lane].result = result; });
  warps_[warp].runnable |= released;
}

// Barriers

uint32_t Fibers::barrier(uint32_t id, uint32_t threads, bool vote, bool waits) {
  if (id >= max_barriers) worker_.abandon(cudaErrorIllegalInstruction, "named a barrier above 15");
  return enter_barrier(id, threads, vote, waits);
}

inline uint32_t Fibers::enter_barrier(uint32_t id, uint32_t threads, bool vote, bool waits) {
  const unsigned warp = running_ / lanes;
  const Mask lane = bit(running_ % lanes);
  Barrier& barrier = barriers_[id];
  used_barriers_ |= bit(id);
  barrier.expected_warps = threads ? divide_up(threads, lanes) : warp_count_;
  barrier.votes += vote;
  barrier.entered[warp] |= lane;
  if (waits) barrier.waiting[warp] |= lane;
  warps_[warp].runnable &= ~lane;
  if (try_arrival(barrier, warp)) try_completion(barrier);
  try_gathering(warp);
  return end_turn();
}

inline bool Fibers::try_arrival(Barrier& barrier, unsigned warp) {
  const Mask entered = barrier.entered[warp];
  if (!entered || entered != warps_[warp].live) return false;
  barrier.entered[warp] = 0;
  barrier.arrived_warps |= bit(warp);
  barrier.arrived_count++;
  warps_[warp].runnable |= entered & ~barrier.waiting[warp];
  return true;
}

void Fibers::try_completion(Barrier& barrier) {
  const bool everyone = !(live_warps_ & ~barrier.arrived_warps);
  if (!barrier.arrived_count || (barrier.arrived_count < barrier.expected_warps && !everyone)) return;
  for_each_bit(barrier.arrived_warps, [&](unsigned warp) {
    const Mask released = barrier.waiting[warp] & ~barrier.entered[warp];
    barrier.waiting[warp] &= ~released;
    release(warp, released, barrier.votes);
  });
  barrier.arrived_count = barrier.arrived_warps = barrier.votes = 0;
  // All have had their turn, so it is fair to begin again in order.
  restart_from_first_ |= everyone;
}

bool Fibers::completes_warpgroup() {
  return ++barriers_[max_barriers + running_ / warpgroup].announced % warpgroup == 0;
}

void Fibers::wait_for_warpgroup() {
  const unsigned id = max_barriers + running_ / warpgroup;
  const uint32_t round = (barriers_[id].announced - 1) / warpgroup;
  enter_barrier(id, warpgroup, false, true);
  if (barriers_[id].announced / warpgroup == round)
    worker_.abandon(cudaErrorIllegalInstruction, "ran wgmma without all 128 threads of a warpgroup");
}

bool Fibers::all_are_at_cluster() const {
  for (unsigned warp = warp_count_; warp--;) {
    if (warps_[warp].live & ~warps_[warp].at_cluster) return false;
  }
  return true;
}

void Fibers::release_from_cluster() {
  for (unsigned warp = 0; warp < warp_count_; warp++) warps_[warp].at_cluster = 0;
}

// Warp operations

uint32_t Fibers::exchange(WarpOperation operation, uint32_t members, uint64_t value, uint32_t detail) {
  const unsigned warp = running_ / lanes;
  const Mask lane = bit(running_ % lanes);
  if (!(members & lane)) members = lane;  // Undefined, but common, and harmless on a card.
  Thread& thread = threads_[running_];
  thread.operation = operation;
  thread.members = members;
  thread.value = value;
  thread.detail = detail;
  warps_[warp].runnable &= ~lane;
  warps_[warp].exchanging |= lane;
  if (!(members & warps_[warp].live & ~warps_[warp].exchanging)) try_exchange(warp, members, operation);
  try_gathering(warp);
  return end_turn();
}

// Completes the operation if all its live members are at it, and returns them; otherwise none.
Fibers::Mask Fibers::try_exchange(unsigned index, Mask members, WarpOperation operation) {
  Warp& warp = warps_[index];
  Thread* const thread = &threads_[index * lanes];
  members &= warp.live;
  if (members & ~warp.exchanging) return 0;
  bool agreed = true;
  for_each_bit(members, [&](unsigned lane) {
    agreed &= thread[lane].operation == operation && (thread[lane].members & warp.live) == members;
  });
  if (!agreed) return 0;

  auto lanes_where = [&](auto holds) {
    Mask found = 0;
    for_each_bit(members, [&](unsigned lane) { found |= Mask(holds(thread[lane].value)) << lane; });
    return found;
  };
  if (operation == WarpOperation::shuffle) {
    for_each_bit(members, [&](unsigned lane) {
      const uint32_t source = thread[lane].detail;
      thread[lane].result = source < lanes && members & bit(source) ? thread[source].value : 0;
    });
  } else if (operation == WarpOperation::ballot) {
    release(index, members, lanes_where([](uint64_t vote) { return vote != 0; }));
  } else if (operation == WarpOperation::match) {
    for_each_bit(members, [&](unsigned lane) {
      thread[lane].result = lanes_where([&](uint64_t value) { return value == thread[lane].value; });
    });
  } else {
    uint32_t total = thread[lowest(members)].value;
    for_each_bit(members & (members - 1),
                 [&](unsigned lane) { total = reduce(thread[lane].detail, total, thread[lane].value); });
    release(index, members, total);
  }
  warp.exchanging &= ~members;
  warp.runnable |= members;
  return members;
}

uint32_t Fibers::active_mask(uint32_t site) {
  Warp& warp = warps_[running_ / lanes];
  threads_[running_].detail = site;
  if (!warp.gathering) warp.patience = gathering_patience;
  warp.runnable &= ~bit(running_ % lanes);
  warp.gathering |= bit(running_ % lanes);
  try_gathering(running_ / lanes);
  return end_turn();
}

inline void Fibers::try_gathering(unsigned warp) {
  if (warps_[warp].gathering && !warps_[warp].runnable) release_earliest_site(warp);
}

// Lanes at an earlier site may yet reach a later one, so they go first.
void Fibers::release_earliest_site(unsigned index) {
  Warp& warp = warps_[index];
  const Thread* const thread = &threads_[index * lanes];
  uint32_t site = UINT32_MAX;
  for_each_bit(warp.gathering, [&](unsigned lane) { site = lesser(site, thread[lane].detail); });
  Mask there = 0;
  for_each_bit(warp.gathering, [&](unsigned lane) { there |= Mask(thread[lane].detail == site) << lane; });
  warp.gathering &= ~there;
  release(index, there, there);
}

}  // namespace heddle::cpu

namespace heddle {
namespace {

using Operation = cpu::Fibers::WarpOperation;
cpu::Fibers& fibers(const HeddleThread* thread) { return cpu::Block::of(thread).fibers(); }

}  // namespace

void api::__heddle_cpu_exit_thread(const HeddleThread* thread) { fibers(thread).exit_thread(); }
void api::__heddle_fiber_yield(const HeddleThread* thread) { fibers(thread).yield(); }

uint32_t api::__heddle_fiber_barrier(const HeddleThread* thread, uint32_t barrier, uint32_t threads,
                                     uint32_t vote) {
  return fibers(thread).barrier(barrier, threads, vote, true);
}

void api::__heddle_fiber_barrier_arrive(const HeddleThread* thread, uint32_t barrier, uint32_t threads) {
  fibers(thread).barrier(barrier, threads, false, false);
}

uint32_t api::__heddle_fiber_active_mask(const HeddleThread* thread, uint32_t site) {
  return fibers(thread).active_mask(site);
}

uint32_t api::__heddle_fiber_shuffle(const HeddleThread* thread, uint32_t members, uint32_t value,
                                     uint32_t source_lane) {
  return fibers(thread).exchange(Operation::shuffle, members, value, source_lane);
}

uint32_t api::__heddle_fiber_ballot(const HeddleThread* thread, uint32_t members, uint32_t vote) {
  return fibers(thread).exchange(Operation::ballot, members, vote, 0);
}

uint32_t api::__heddle_fiber_match(const HeddleThread* thread, uint32_t members, uint64_t value) {
  return fibers(thread).exchange(Operation::match, members, value, 0);
}

uint32_t api::__heddle_fiber_reduce(const HeddleThread* thread, uint32_t members, uint32_t value,
                                    HeddleReduction kind) {
  return fibers(thread).exchange(Operation::reduce, members, value, kind);
}

}  // namespace heddle
