// All that is checked of a read or a write, once its target is known.
#pragma once

#include <string.h>

#include "check/races.h"

namespace heddle::check {

void examine_unready_word(const MemoryAccess&, size_t word, unsigned mask);
void report_unwritten(const MemoryAccess&, size_t offset);

// A copy may carry along the padding of a struct, so for one it is enough that any of its bytes has been
// written.
[[gnu::always_inline]] inline void check_written(const MemoryAccess& access, bool is_copy) {
  const Shadow& shadow = *access.target.shadow;
  if (!shadow.states) return;
  if (is_copy && !shadow.has_any_written(access.target.offset, access.bytes))
    return report_unwritten(access, access.target.offset);
  for_each_word(access.target.offset, access.bytes, [&](size_t word, unsigned mask) {
    const unsigned state = shadow.states[word] | (is_copy ? mask : 0);
    if ((state & (mask | mask << Shadow::in_flight_shift)) != mask) examine_unready_word(access, word, mask);
  });
}

[[gnu::always_inline]] inline void check_read(const Caller& caller, const Site& site, const Target& target,
                                              uint64_t bytes, bool is_copy) {
  if (!target.shadow) return;
  const MemoryAccess access = {caller, site, target, bytes, false};
  look_for_races(access);
  if (!(site.flags & HEDDLE_SITE_MERGES)) check_written(access, is_copy);
}

// Before the bytes change.
[[gnu::always_inline]] inline void check_write(const Caller& caller, const Site& site, const Target& target,
                                               uint64_t bytes, const void* stored) {
  if (!target.shadow) return;
  look_for_races({caller, site, target, bytes, true, stored});
  target.shadow->mark_written(target.offset, bytes);
  if (checker->idle_spins && (!stored || memcmp(stored, target.contents, bytes))) checker->idle_spins = 0;
}

}  // namespace heddle::check
