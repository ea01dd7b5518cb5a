// The lives of operations, blocks and threads.
#include "check/checker.h"

#include <string.h>

#include "entry_points.h"

namespace heddle::check {
namespace {

uint3 index_in(dim3 size, uint64_t number) {
  return {unsigned(number % size.x), unsigned(number / size.x % size.y), unsigned(number / size.x / size.y)};
}

}  // namespace

void Checker::begin_operation(Operation& starting) {
  memory.set_running(true);
  keep_within_bounds();
  operation = &starting;
  operations.start(starting, advance());
}

void Checker::end_operation() {
  operation->last_tick = now;
  operation->clock = {};
  operation = nullptr;
  block = &no_block_;
  releases.clear();
  recent_areas = {};
  last_other_operation = nullptr;
  memory.set_running(false);
}

void Checker::give_turn(BlockState& next) {
  block = &next;
  operation->give_turn(next.number, next.turn_tick = advance());
}

void Checker::begin_launch(const HeddleThread* thread, const HeddleCheckModule& module) {
  static constexpr HeddleCheckObject dynamic = {"", "", 0, HEDDLE_SHARED, 0};
  if (module.version > HEDDLE_CHECK_VERSION) {
    cpu::Worker::of(thread).abandon(cudaErrorNotSupported, "was built for a newer checker; upgrade Heddle");
  }
  operation->module = &module;
  const HeddleBlock& first = *thread->block;
  cpu::Worker::of(thread).call_library([&] { memory.add_variables(module, first.variable_displacement); });
  for (auto& [record, state] : blocks) state.live = 0;
  shared_objects.clear();
  shared_bytes_in_use.assign(divide_up(first.shared_bytes, word_bytes), 0);
  declare_shared(dynamic, first.dynamic_shared_offset, first.dynamic_shared_bytes);
}

void Checker::begin_block(const HeddleThread* thread) {
  const HeddleBlock& record = *thread->block;
  const unsigned count = record.size[0] * record.size[1] * record.size[2];
  BlockState& state = blocks[&record];
  keep_within_bounds();
  state.record = &record;
  state.number =
      record.index[0] + record.grid[0] * (record.index[1] + uint64_t(record.grid[1]) * record.index[2]);
  state.live = count;
  state.grid_arrivals = 0;
  state.is_in_cluster = cpu::Block::of(thread).launch().blocks_together > 1;
  state.threads.resize(count);
  for (ThreadState& each : state.threads) static_cast<ThreadProgress&>(each) = {};
  state.warps.assign(divide_up(count, lanes), {0, ~0u, 0});
  state.warps.back().live >>= -count % lanes;
  for (Meeting& meeting : state.meetings) meeting.view = {}, meeting.arrivals = 0, meeting.waiting.clear();
  // An earlier block's accesses are told by their time, and need not be cleared.
  if (state.shared.states && state.shared.words() >= shared_bytes_in_use.size()) {
    memset(state.shared.states, 0, shared_bytes_in_use.size());
  } else if (!state.shared.reset(record.shared_bytes, false)) {
    cpu::Worker::of(thread).abandon(cudaErrorMemoryAllocation, "left no memory for the checker");
  }
  give_turn(state);
  state.first_tick = state.barrier_tick = now;
}

void Checker::begin_thread(const HeddleThread* thread, const HeddleCheckModule& module) {
  if (!operation->module) begin_launch(thread, module);
  if (thread->rank == 0) begin_block(thread);
  ThreadState& state = caller(thread).thread;
  state.locals.clear();
  state.copies.clear();
  idle_spins = 0;
}

void Checker::keep_within_bounds() {
  constexpr Tick room = 1 << 20;
  const bool is_late = now - wiped_at > Slot::most_ticks - room;
  if (!is_late && !releases.is_full()) return;
  releases.clear();
  for (auto& [record, state] : blocks) {
    for (ThreadState& thread : state.threads) thread.view = {}, thread.poll = {};
    for (Meeting& meeting : state.meetings) meeting.view = {};
    if (is_late) state.shared.wipe();
  }
  if (is_late) memory.wipe_shadows(), wiped_at = now;
  horizon = advance();
}

Step Checker::step(const Operation& launch, uint64_t block, unsigned rank, const Site& site,
                   std::string what) {
  const Actor actor = {Demangled(launch.kernel).c_str(), index_in(launch.grid, block),
                       index_in(launch.block, rank)};
  return {{site.file, site.line, site.column, launch.module->folder}, std::move(what), actor};
}

Step Checker::step(const Operation& launch, Slot slot) const {
  const Site& site = launch.module->sites[slot.site()];
  const char* what = !slot.writes() ? "read it" : site.flags & HEDDLE_SITE_READS ? "updated it" : "wrote it";
  return step(launch, launch.block_at(tick_of(slot)), slot.rank(), site, what);
}

Step Checker::step(const Span& copy) {
  const char* what = copy.operation->frees ? "a stream frees it"
                     : copy.writes         ? "a copy or fill writes it"
                                           : "a copy reads it";
  return {copy.operation->origin.place(), what};
}

}  // namespace heddle::check

namespace heddle {

using check::checker;

void api::__heddle_check_begin(const HeddleThread* thread, const HeddleCheckModule* module) {
  checker->begin_thread(thread, *module);
}

void api::__heddle_check_early_return(const HeddleThread* thread) {
  checker->caller(thread).thread.has_returned_early = true;
}

void api::__heddle_check_end(const HeddleThread* thread) {
  const check::Caller caller = checker->caller(thread);
  caller.thread.is_live = false;
  caller.block.live--;
  if (!caller.thread.has_returned_early) caller.warp().ran_off |= caller.lane_bit();
  if (!(caller.warp().live &= ~caller.lane_bit())) check::finish_warp_trace(caller);
  checker->idle_spins = 0;
}

}  // namespace heddle
