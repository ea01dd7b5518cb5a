#include "check/races.h"

#include <string.h>

namespace heddle::check {
namespace {

bool stores_what_is_there(const MemoryAccess& access) {
  return access.stored && !memcmp(access.stored, access.target.contents, access.bytes);
}

// The thread has stored the same value there itself, or else that has been reported.
bool has_own_write(const MemoryAccess& access, size_t word) {
  const Caller& caller = access.caller;
  const Shadow& shadow = *access.target.shadow;
  for (unsigned plane = 0; plane < shadow.depth; plane++) {
    const Slot slot = shadow.planes[plane][word];
    const Tick tick = checker->tick_of(slot);
    if (slot.writes() && !slot.is_ordered() && slot.rank() == caller.rank &&
        tick >= greater(caller.thread.epoch, caller.block.first_tick) &&
        checker->operation->block_at(tick) == caller.block.number) {
      return true;
    }
  }
  return has_agreed(caller.thread, access.target.contents);
}

// Volatile accesses are relaxed atomics to PTX. But those that pass data through shared memory count on the
// lanes of a warp being in step, or on luck.
bool are_meant_to_meet(const MemoryAccess& access, const Site& earlier) {
  return access.target.area || !(access.site.flags & earlier.flags & HEDDLE_SITE_VOLATILE);
}

bool is_harmless(const MemoryAccess& access, Slot earlier, size_t word) {
  ThreadState& thread = access.caller.thread;
  // The atomics on one word are in one order, which a thread that has read it knows.
  if (earlier.is_ordered() && thread.last_acquired == access.target.contents &&
      checker->tick_of(earlier) < thread.acquired_at) {
    return true;
  }
  if (!earlier.writes()) return false;
  if (!access.writes) return !earlier.is_ordered() && has_own_write(access, word);
  if (!stores_what_is_there(access)) return false;
  if (!has_agreed(thread, access.target.contents))
    thread.agreed[thread.agreements++ % thread.agreed.size()] = access.target.contents;
  return true;
}

template <class Describe>
void report_race(const MemoryAccess& access, Kind kind, const void* other, const char* where, size_t offset,
                 Describe earlier) {
  checker->report(access.caller, kind, &access.site, other, [&] {
    const Step step = checker->step(access.caller, access.site, describe_access(access.site, access.bytes));
    const std::string message = text_of("race in %s memory, %s", access.target.space(), where);
    return Finding{kind, message, {step, earlier()}, access.target.subject(offset)};
  });
}

constexpr char between_streams[] = "between streams with no event or wait between them";

bool examine_other_stream(const MemoryAccess& access, Slot earlier, size_t word) {
  const bool both_are_ordered = earlier.is_ordered() && access.site.flags & HEDDLE_SITE_ORDERED;
  if (both_are_ordered && !(access.site.flags & HEDDLE_SITE_POLLS)) return false;
  const auto other = checker->operations.running_at(checker->tick_of(earlier));
  if (both_are_ordered) {  // It has waited for that kernel by its own means.
    uint64_t& known = checker->operation->clock.finished[other->stream];
    known = greater(known, other->number);
    return true;
  }
  const Site* site = &other->module->sites[earlier.site()];
  if (!checker->has_reported(Kind::stream_race, &access.site, site)) {
    report_race(access, Kind::stream_race, site, between_streams,
                greater(word * word_bytes, access.target.offset),
                [&] { return checker->step(*other, earlier); });
  }
  return false;
}

}  // namespace

Apart apart_from_earlier_turn(const Caller& caller, Slot slot) {
  const Operation& launch = *checker->operation;
  const Tick tick = checker->tick_of(slot);
  if (tick >= caller.block.first_tick && launch.block_at(tick) == caller.block.number)
    return apart_in_block(caller, slot, tick);
  if (tick >= launch.first_tick) return Apart::in_launch;
  if (tick < launch.follows_all_before) return Apart::ordered;
  Operation*& other = checker->last_other_operation;
  if (!other || tick < other->first_tick || tick > other->last_tick)
    other = checker->operations.running_at(tick).get();
  return !other || launch.follows(*other) ? Apart::ordered : Apart::in_streams;
}

bool examine_conflict(const MemoryAccess& access, Slot earlier, Apart apart, size_t word) {
  if (apart == Apart::in_streams) return examine_other_stream(access, earlier, word);
  const Operation& launch = *checker->operation;
  const Site& site = launch.module->sites[earlier.site()];
  if (earlier.is_ordered() && access.site.flags & HEDDLE_SITE_ORDERED && are_meant_to_meet(access, site))
    return false;
  if (checker->has_reported(Kind::race, &access.site, &site)) return false;
  const Tick tick = checker->tick_of(earlier);
  if (const Release* known = access.caller.thread.view.known) {
    if (checker->releases.knows(known, {launch.block_at(tick), earlier.rank(), tick, earlier.is_ordered()}))
      return true;
  }
  if (is_harmless(access, earlier, word)) return false;
  const char* where = apart == Apart::in_warp    ? "between lanes of a warp"
                      : apart == Apart::in_block ? "between warps of a block"
                                                 : "between blocks";
  report_race(access, Kind::race, &site, where, greater(word * word_bytes, access.target.offset),
              [&] { return checker->step(launch, earlier); });
  return false;
}

// Notes the range round the access that no rival comes into, so that its neighbours need not look again.
void examine_rival_copies(const MemoryAccess& access) {
  const auto& [caller, site, target, bytes, writes, stored] = access;
  std::pair<size_t, size_t> clear = {0, target.area->bytes};
  for (const Span& copy : target.area->rivals) {
    if (!writes && !copy.writes) continue;
    if (copy.end() <= target.offset) {
      clear.first = greater(clear.first, copy.end());
    } else {
      clear.second = lesser(clear.second, copy.offset);
    }
    const void* other = copy.operation->origin.identity();
    if (copy.overlaps(target.offset, bytes) && !checker->has_reported(Kind::stream_race, &site, other))
      report_race(access, Kind::stream_race, other, between_streams, target.offset,
                  [&] { return Checker::step(copy); });
  }
  target.area->without_rivals[writes] = clear;
}

// A read goes before a write does.
void evict_for(Shadow& shadow, size_t word, Slot fresh) {
  if (shadow.deepen()) return void(shadow.planes[shadow.depth - 1][word] = fresh);
  for (unsigned plane = shadow.depth; plane--;) {
    Slot& slot = shadow.planes[plane][word];
    if (!slot.writes() || (fresh.writes() && !plane)) return void(slot = fresh);
  }
}

}  // namespace heddle::check
