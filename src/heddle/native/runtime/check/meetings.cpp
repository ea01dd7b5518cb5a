// The scheduler holds the threads. The first to be let go opens the meeting here, for all that were at it.
#include "check/meetings.h"

#include <algorithm>

#include "entry_points.h"

namespace heddle::check {
namespace {

// A waiting loop has hung if no thread has changed anything for this long. The host may simply be slow.
constexpr uint64_t spins_between_looks = 1 << 16, patience_ns = 2'000'000'000,
                   patience_with_host_ns = 20'000'000'000;

template <class Visit>
void for_each_lane(uint32_t mask, Visit visit) {
  for (; mask; mask &= mask - 1) visit(__builtin_ctz(mask));
}

void merge(View& into, const View& from) {
  Releases& releases = checker->releases;
  const bool are_alike = into.fenced == into.fenced_widely && from.fenced == from.fenced_widely;
  into.known = releases.join(into.known, from.known);
  into.fenced = releases.join(into.fenced, from.fenced);
  into.fenced_widely = are_alike ? into.fenced : releases.join(into.fenced_widely, from.fenced_widely);
}

void start_epoch(ThreadState& thread) {
  thread.epoch = checker->now;
  if (std::exchange(thread.agreements, 0)) thread.agreed = {};
}

Step step_of(const BlockState& block, unsigned rank, const Site& site, const char* what) {
  return Checker::step(*checker->operation, block.number, rank, site, what);
}

// Barriers

void check_same_barrier(const Caller& caller, const Site& site, unsigned first) {
  const Site& other = *caller.block.threads[first].waits_at;
  if (&site == &other || !(site.flags & other.flags & HEDDLE_SITE_WANTS_ALL)) return;
  checker->report(caller, Kind::divergent_barrier, &site, &other, [&] {
    return Finding{
        Kind::divergent_barrier,
        "the threads of a block wait at different barriers",
        {checker->step(caller, site, "waits here"), step_of(caller.block, first, other, "waits here")}};
  });
}

void check_none_ran_off(const Caller& caller, const Site& site) {
  const auto& warps = caller.block.warps;
  const auto missing =
      std::find_if(warps.begin(), warps.end(), [](const WarpState& each) { return each.ran_off; });
  if (missing == warps.end() || !(site.flags & HEDDLE_SITE_WANTS_ALL)) return;
  checker->report(caller, Kind::divergent_barrier, &site, nullptr, [&] {
    const unsigned rank = (missing - warps.begin()) * lanes + __builtin_ctz(missing->ran_off);
    const uint3 index = step_of(caller.block, rank, site, "").actor->thread;
    const std::string what =
        text_of("waits here, but thread (%u,%u,%u) has gone past", index.x, index.y, index.z);
    return Finding{Kind::divergent_barrier,
                   "only some threads of a block reach this barrier",
                   {checker->step(caller, site, what)}};
  });
}

void open(BlockState& block, Meeting& meeting) {
  for (const unsigned rank : meeting.waiting) {
    ThreadState& thread = block.threads[rank];
    thread.view = meeting.view;
    thread.is_held = false;
    start_epoch(thread);
  }
  meeting.view = {}, meeting.arrivals = 0, meeting.waiting.clear();
}

// A thread is never more than one opening ahead of another, so two channels serve for all.
Channel wide_channel(const Caller& caller, uint32_t barrier) {
  if (barrier == HEDDLE_GRID_BARRIER) return {caller.block.grid_arrivals % 2, never};
  const HeddleBlock& block = *caller.block.record;
  uint64_t cluster = 0;
  for (unsigned axis = 3; axis--;)
    cluster = cluster * block.grid[axis] + block.index[axis] / block.cluster[axis];
  return {2 + caller.thread.cluster_arrivals % 2, cluster};
}

// Warp operations

void report_mask(const Caller& caller, unsigned rank, const char* message, const std::string& what) {
  const Site& site = *caller.block.threads[rank].waits_at;
  checker->report(caller, Kind::absent_lane, &site, nullptr, [&] {
    return Finding{Kind::absent_lane, message, {step_of(caller.block, rank, site, what.c_str())}};
  });
}

// Lanes that have returned need not come, but a shuffle has nothing to take from them.
void check_absent_lanes(const Caller& caller, uint32_t present, uint32_t absent) {
  const unsigned first = caller.rank - caller.rank % lanes;
  for_each_lane(present, [&](unsigned lane) {
    const ThreadState& thread = caller.block.threads[first + lane];
    if (!(thread.waits_at->flags & HEDDLE_SITE_WANTS_ALL)) return;
    const uint32_t source = thread.source_lane < lanes ? absent & 1u << thread.source_lane : 0;
    const uint32_t missed = source ? source : absent & caller.warp().ran_off;
    if (!missed || checker->has_reported(Kind::absent_lane, thread.waits_at, nullptr)) return;
    report_mask(caller, first + lane, "the mask of a warp operation names a lane that does not run it",
                text_of("gives the mask 0x%08x, %s lane %d is absent", thread.members,
                        source ? "but its source," : "but", __builtin_ctz(missed)));
  });
}

// A shuffle or a vote does not order the lanes' own accesses. It does pass on what one has learnt from an
// atomic.
void open_in_warp(const Caller& caller) {
  WarpState& warp = caller.warp();
  ThreadState* const threads = &caller.thread - caller.rank % lanes;
  const uint32_t members = caller.thread.members, present = members & warp.live;
  if (members != present) check_absent_lanes(caller, present, members & ~present);
  View view;
  for_each_lane(present, [&](unsigned lane) { merge(view, threads[lane].view); });
  const bool orders = caller.thread.waits_at->flags & HEDDLE_SITE_ORDERS_MEMORY;
  if (orders && present == warp.live) {
    warp.tick = checker->advance();
  } else if (orders) {
    const uint16_t index = caller.rank / lanes;
    view.known =
        checker->releases.add({{view.known}, checker->advance(), caller.block.number, 0, 0, present, index});
  }
  for_each_lane(present, [&](unsigned lane) {
    threads[lane].view = view;
    threads[lane].is_held = false;
    if (orders) start_epoch(threads[lane]);
  });
}

}  // namespace

const Release* release_by(const Caller& caller, const Release* also) {
  const Tick tick = checker->advance();
  caller.thread.epoch = tick;
  return checker->releases.add({{caller.thread.view.known, also},
                                tick,
                                caller.block.number,
                                caller.block.barrier_tick,
                                caller.warp().tick,
                                caller.lane_bit(),
                                uint16_t(caller.rank / lanes)});
}

// If the launch failed with every thread of a block waiting, then the scheduler gave up on them.
void explain_fault() {
  const BlockState* block = checker->block;
  if (!block->record) return;
  for (auto other = checker->blocks.begin(); !block->live && other != checker->blocks.end(); ++other)
    block = &other->second;
  Finding finding = {Kind::deadlock, "threads wait for others that will never come", {}};
  std::set<const Site*> places;
  for (unsigned rank = 0; rank < block->threads.size(); rank++) {
    const ThreadState& thread = block->threads[rank];
    if (!thread.is_live) continue;
    if (!thread.waits_at) return;
    if (!places.insert(thread.waits_at).second) continue;
    const std::string what =
        thread.members ? text_of("waits here for the lanes 0x%08x", thread.members) : "waits here";
    const auto position = thread.members ? finding.steps.begin() : finding.steps.end();
    finding.steps.insert(position, step_of(*block, rank, *thread.waits_at, what.c_str()));
    if (!thread.members) continue;
    finding.kind = Kind::absent_lane;
    finding.message = "deadlock: the mask of a warp operation names a lane that waits elsewhere";
  }
  if (!finding.steps.empty()) add_finding(finding);
}

}  // namespace heddle::check

namespace heddle {

using namespace check;

void api::__heddle_check_arrive(const HeddleThread* thread, const HeddleCheckSite* site, uint32_t barrier,
                                uint32_t threads) {
  const Caller caller = checker->caller(thread);
  BlockState& block = caller.block;
  checker->keep_within_bounds();
  caller.thread.has_returned_early = false;
  if (barrier >= HEDDLE_CLUSTER_BARRIER) {
    ++(barrier == HEDDLE_GRID_BARRIER ? block.grid_arrivals : caller.thread.cluster_arrivals);
    const Release*& sent = checker->releases.sent_through(wide_channel(caller, barrier));
    sent = release_by(caller, sent);
    return;
  }
  const bool is_whole = !threads, waits = site->flags & HEDDLE_SITE_WAITS;
  Meeting& meeting = block.meetings[is_whole ? BlockState::whole_block : barrier % BlockState::whole_block];
  View view = caller.thread.view;
  if (!is_whole) view.known = meeting.view.known = release_by(caller, meeting.view.known);
  merge(meeting.view, view);
  if (waits) {
    if (is_whole && !meeting.waiting.empty()) check_same_barrier(caller, *site, meeting.waiting.front());
    meeting.waiting.push_back(caller.rank);
    caller.thread.waits_at = site;
    caller.thread.meeting = &meeting;
    caller.thread.is_held = true;
  }
  if (++meeting.arrivals == threads) open(block, meeting);
}

void api::__heddle_check_wait(const HeddleThread* thread, const HeddleCheckSite* site) {
  checker->caller(thread).thread.waits_at = site;
}

void api::__heddle_check_leave(const HeddleThread* thread, uint32_t barrier) {
  const Caller caller = checker->caller(thread);
  ThreadState& state = caller.thread;
  if (barrier >= HEDDLE_CLUSTER_BARRIER) {
    const Release* received = checker->releases.received_through(wide_channel(caller, barrier));
    state.view.known = checker->releases.join(state.view.known, received);
  } else if (state.is_held) {
    if (state.meeting == &caller.block.meetings[BlockState::whole_block]) {
      check_none_ran_off(caller, *state.waits_at);
      caller.block.barrier_tick = checker->advance();
    }
    open(caller.block, *state.meeting);
  }
  state.waits_at = nullptr;
}

void api::__heddle_check_warp_arrive(const HeddleThread* thread, const HeddleCheckSite* site,
                                     uint32_t members, uint32_t source_lane) {
  const Caller caller = checker->caller(thread);
  ThreadState& state = caller.thread;
  state.waits_at = site;
  state.has_returned_early = false;
  state.is_held = true;
  state.members = members & caller.lane_bit() ? members : caller.lane_bit();
  state.source_lane = source_lane;
  if (state.members != members && !checker->has_reported(Kind::absent_lane, site, nullptr)) {
    report_mask(caller, caller.rank, "the mask of a warp operation leaves out a lane that runs it",
                text_of("is lane %u, but gives the mask 0x%08x", caller.rank % lanes, members));
  }
}

void api::__heddle_check_warp_leave(const HeddleThread* thread) {
  const Caller caller = checker->caller(thread);
  if (caller.thread.is_held) {
    checker->keep_within_bounds();
    open_in_warp(caller);
  }
  caller.thread.waits_at = nullptr;
  caller.thread.members = 0;
}

void api::__heddle_check_spin(const HeddleThread* thread, const HeddleCheckSite* site) {
  if (++checker->idle_spins % spins_between_looks) return;
  if (checker->idle_spins == spins_between_looks)
    checker->idle_since = nanoseconds(), checker->awaits_host = false;
  if (nanoseconds() - checker->idle_since < (checker->awaits_host ? patience_with_host_ns : patience_ns))
    return;
  const Caller caller = checker->caller(thread);
  checker->report(caller, Kind::deadlock, site, nullptr, [&] {
    return Finding{Kind::deadlock,
                   "a loop waits for a change that no thread makes",
                   {checker->step(caller, *site, "goes round and round")}};
  });
  cpu::Worker::of(thread).abandon(cudaErrorLaunchTimeout, "was stopped, since it would never end");
}

void api::__heddle_check_clock(const HeddleThread*) { checker->idle_spins = 0; }

}  // namespace heddle
