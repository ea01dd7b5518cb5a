// What the checker remembers of each word of memory: which bytes have been written, and up to four accesses.
//
// As in ThreadSanitizer, a bound on accesses is a bound on memory, and forgetting one can hide a race but
// never invent one. The accesses lie in planes, each made when some word first needs it.
#pragma once

#include <stdlib.h>

#include "check/operations.h"
#include "support/arithmetic.h"

namespace heddle::check {

constexpr unsigned word_bytes = 4;

// One access. Its time tells the launch and the block, and so which module the site is in. Zero is no access.
struct Slot {
  static constexpr unsigned bytes_mask = 15, writing = 16, ordering = 32, site_shift = 6, rank_shift = 22;
  static constexpr Tick most_ticks = UINT32_MAX;

  static Slot at(Tick tick) { return {tick << 32}; }
  static Slot of(Tick tick, unsigned rank, const HeddleCheckSite& site, bool writes) {
    return {tick << 32 | uint64_t(rank) << rank_shift | site.index << site_shift | (writes ? writing : 0) |
            (site.flags & HEDDLE_SITE_ORDERED ? ordering : 0)};
  }

  unsigned bytes() const { return bits & bytes_mask; }
  unsigned manner() const { return bits & (writing | ordering); }
  bool writes() const { return bits & writing; }
  bool is_ordered() const { return bits & ordering; }
  bool is_plain_word_read() const { return bytes() == bytes_mask && !manner(); }
  unsigned site() const { return uint16_t(bits >> site_shift); }
  unsigned rank() const { return uint32_t(bits) >> rank_shift; }
  Tick tick() const { return bits >> 32; }  // since the shadows were last wiped

  uint64_t bits;
};

// Calls visit(word, bytes) for each word of the range, with a bit for each byte of it that the range has.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(size_t offset, size_t bytes, Visit visit) {
  if (offset % word_bytes + bytes <= word_bytes && bytes)
    return visit(offset / word_bytes, ((1u << bytes) - 1) << offset % word_bytes);
  for (const size_t end = offset + bytes; offset < end; offset = (offset | (word_bytes - 1)) + 1) {
    const unsigned count = lesser(end - offset, word_bytes);
    visit(offset / word_bytes, ((1u << count) - 1) << offset % word_bytes & Slot::bytes_mask);
  }
}

class Shadow {
 public:
  static constexpr unsigned most_planes = 4;
  // A word's state has a bit for each byte that has been written, and above those, for each that an
  // unfinished asynchronous copy is writing.
  static constexpr unsigned in_flight_shift = 4;

  Shadow() = default;
  Shadow(const Shadow&) = delete;
  ~Shadow() { reset(0, true); }

  // False if there is no room.
  bool reset(size_t bytes, bool is_written) {
    wipe();
    take_as_written();
    words_ = divide_up(bytes, word_bytes);
    return is_written || (states = static_cast<uint8_t*>(calloc(words_ + 1, 1)));
  }
  void wipe() {
    while (depth) free(planes[--depth]);
  }
  void take_as_written() { free(std::exchange(states, nullptr)); }
  bool deepen() {
    return depth < most_planes && (planes[depth] = static_cast<Slot*>(calloc(words_, sizeof(Slot)))) &&
           ++depth;
  }
  size_t words() const { return words_; }

  void mark_written(size_t offset, size_t bytes) {
    if (states) for_each_word(offset, bytes, [&](size_t word, unsigned mask) { states[word] |= mask; });
  }
  bool has_any_written(size_t offset, size_t bytes) const {
    bool found = !states;
    if (states)
      for_each_word(offset, bytes, [&](size_t word, unsigned mask) { found |= states[word] & mask; });
    return found;
  }

  uint8_t* states = nullptr;  // null if all has been written
  unsigned depth = 0;
  Slot* planes[most_planes];

 private:
  size_t words_ = 0;
};

}  // namespace heddle::check
