// Finds what an address belongs to, and reports it if a kernel may not touch it.
#pragma once

#include "check/checker.h"

namespace heddle::check {

struct Target {
  char* contents;            // the sink, after a fault
  Shadow* shadow = nullptr;  // null if no other thread can change it
  size_t offset = 0;
  Area* area = nullptr;         // null for shared memory
  BlockState* owner = nullptr;  // of shared memory

  Subject subject(size_t at) const;
  const char* space() const { return area ? "global" : "shared"; }
};

// What faulty accesses touch instead. It reads as zeros.
alignas(64) inline char sink[64];

std::string describe_access(const Site&, uint64_t bytes);
Target locate_unusual(const Caller&, const Site&, char* address, uint64_t bytes);

// The usual access: inside one word of the block's shared memory, or inside an allocation that is in use.
[[gnu::always_inline]] inline Target locate(const Caller& caller, const Site& site, char* address,
                                            uint64_t bytes) {
  const size_t in_shared = uintptr_t(address) - uintptr_t(caller.block.record->shared);
  if (uintptr_t(address) & (site.align - 1)) return locate_unusual(caller, site, address, bytes);
  if (in_shared < caller.block.record->shared_bytes) {
    const uint8_t* in_use = checker->shared_bytes_in_use.data();
    if (in_shared % word_bytes + bytes <= word_bytes && in_use[in_shared / word_bytes] == Slot::bytes_mask)
      return {address, &caller.block.shared, in_shared, nullptr, &caller.block};
  } else if (Area* area =
                 checker->memory.is_in_arena(address) ? checker->memory.owner_of(address) : nullptr) {
    const size_t offset = address - area->begin;
    if (area->admitted == checker->operation->number && offset < area->usable_bytes &&
        bytes <= area->usable_bytes - offset) {
      return {area->contents + offset, &area->shadow, offset, area};
    }
  }
  return locate_unusual(caller, site, address, bytes);
}

}  // namespace heddle::check
