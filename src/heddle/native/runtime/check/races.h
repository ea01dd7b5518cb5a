// Compares an access with those that a word remembers, and adds it to them.
//
// A word keeps the accesses that a later one could still race with. One that is ordered before a new access,
// and no stronger, gives way to it. Of many that are alike and in no order, such as reads by every thread, it
// keeps the two furthest apart: whatever barriers order after both of those, they order after the rest.
#pragma once

#include <algorithm>

#include "check/bounds.h"

namespace heddle::check {

struct MemoryAccess {
  const Caller& caller;
  const Site& site;
  const Target& target;
  uint64_t bytes;
  bool writes;
  const void* stored = nullptr;  // the bytes that a write is about to store, if they are known
};

// How far apart two accesses were made.
enum class Apart { ordered, in_warp, in_block, in_launch, in_streams };

Apart apart_from_earlier_turn(const Caller&, Slot);
// For two that conflict, and that no barrier of the block orders. Returns whether anything else does.
bool examine_conflict(const MemoryAccess&, Slot earlier, Apart, size_t word);
void examine_rival_copies(const MemoryAccess&);
void evict_for(Shadow&, size_t word, Slot);

[[gnu::always_inline]] inline Apart apart_in_block(const Caller& caller, Slot slot, Tick tick) {
  const unsigned difference = slot.rank() ^ caller.rank;
  if (!difference || tick < caller.block.barrier_tick) return Apart::ordered;
  if (difference >= lanes) return Apart::in_block;
  return tick < caller.warp().tick ? Apart::ordered : Apart::in_warp;
}

[[gnu::always_inline]] inline bool has_agreed(const ThreadState& thread, const char* contents) {
  return thread.agreements &&
         std::find(thread.agreed.begin(), thread.agreed.end(), contents) != thread.agreed.end();
}

// Slots below `floor` no longer matter.
[[gnu::always_inline]] inline void visit_word(const MemoryAccess& access, Slot floor, Slot fresh,
                                              size_t word) {
  const Caller& caller = access.caller;
  Shadow& shadow = *access.target.shadow;
  Slot *vacancy = nullptr, *second_peer = nullptr;
  Apart first_peer = Apart::ordered;
  bool is_needless = false;
  for (unsigned plane = 0; plane < shadow.depth; plane++) {
    Slot& slot = shadow.planes[plane][word];
    if (slot.bits < floor.bits) {
      if (!vacancy) vacancy = &slot;
      continue;
    }
    if (!(slot.bytes() & fresh.bytes())) continue;
    const Tick tick = checker->tick_of(slot);
    Apart apart = tick >= caller.block.turn_tick ? apart_in_block(caller, slot, tick)
                                                 : apart_from_earlier_turn(caller, slot);
    if (apart != Apart::ordered && (slot.bits | fresh.bits) & Slot::writing &&
        examine_conflict(access, slot, apart, word))
      apart = Apart::ordered;
    const bool is_covered = !(fresh.bytes() & ~slot.bytes());
    if (apart != Apart::ordered) {
      if (slot.manner() != fresh.manner() || !is_covered) continue;
      if (first_peer == Apart::ordered) {
        first_peer = apart;
      } else if (apart == first_peer) {
        second_peer = &slot;
      } else {
        is_needless = true;
      }
    } else if (slot.writes() && !fresh.writes()) {
      // Whatever races with this read also races with the thread's own write.
      is_needless |= is_covered && !slot.is_ordered() && slot.rank() == caller.rank &&
                     tick >= greater(caller.thread.epoch, caller.block.turn_tick);
    } else if (!(slot.bytes() & ~fresh.bytes()) && (slot.is_ordered() || !fresh.is_ordered())) {
      slot = {};
      if (!vacancy) vacancy = &slot;
    }
  }
  if (is_needless || (!fresh.writes() && has_agreed(caller.thread, access.target.contents))) return;
  if (Slot* place = second_peer ? second_peer : vacancy) {
    *place = fresh;
  } else {
    evict_for(shadow, word, fresh);
  }
}

[[gnu::always_inline]] inline void look_for_races(const MemoryAccess& access) {
  const auto& [caller, site, target, bytes, writes, stored] = access;
  Tick floor = checker->operation->all_follow_before;
  if (target.area) {
    const auto [begin, end] = target.area->without_rivals[writes];
    if (target.offset < begin || target.offset + bytes > end) examine_rival_copies(access);
  } else {
    floor = target.owner->is_in_cluster ? target.owner->first_tick : target.owner->barrier_tick;
  }
  const Slot lowest = checker->slot_at(floor);
  const Slot stamp = Slot::of(checker->now - checker->wiped_at, caller.rank, site, writes);
  for_each_word(target.offset, bytes, [&](size_t word, unsigned mask) __attribute__((always_inline)) {
    visit_word(access, lowest, {stamp.bits | mask}, word);
  });
}

}  // namespace heddle::check
