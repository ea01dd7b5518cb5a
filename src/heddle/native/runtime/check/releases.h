// Happens-before beyond a block's own barriers, as a graph of the times that threads have made their accesses
// known.
//
// What a thread knows is one node, and learning more adds one, however much that is. So a lock that passes
// through a million threads costs a node for each, where vector clocks would cost a million. The graph is
// searched only when two accesses conflict and nothing simpler orders them, newest first, and no further back
// than the earlier one.
#pragma once

#include <deque>
#include <queue>
#include <unordered_map>

#include "check/operations.h"

namespace heddle::check {

struct EarlierAccess {
  uint64_t block;
  unsigned rank;
  Tick tick;
  bool is_ordered;
};

// It covers accesses of one block, from before each of three times, and all that its two causes cover.
struct Release {
  const Release* causes[2];
  Tick made;  // which is also the time for `lanes`
  uint64_t block = never;
  Tick block_tick = 0, warp_tick = 0;
  uint32_t lanes = 0;
  uint16_t warp = 0;
  bool covers_only_ordered = false;
  mutable uint64_t visit = 0;
};

// A place through which threads learn of one another: a word of memory, or a barrier.
struct Channel {
  uint64_t name, scope;

  bool operator==(const Channel& other) const { return name == other.name && scope == other.scope; }
  struct Hash {
    size_t operator()(const Channel& each) const { return each.name * 0x9e3779b97f4a7c15 + each.scope; }
  };
};

// Those of one launch.
class Releases {
 public:
  const Release* add(const Release& release) { return &all_.emplace_back(release); }
  const Release* join(const Release*, const Release*);
  bool is_full() const { return all_.size() > 1 << 20; }
  void clear();

  const Release*& sent_through(const Channel& channel) { return channels_[channel]; }
  const Release* received_through(const Channel&) const;

  bool knows(const Release* known, const EarlierAccess&);

 private:
  struct IsOlder {
    bool operator()(const Release* a, const Release* b) const { return a->made < b->made; }
  };

  std::deque<Release> all_;
  std::unordered_map<Channel, const Release*, Channel::Hash> channels_;

  bool follows_root(const Release*) const;
  void take_in(const Release&);
  bool has_reached(const EarlierAccess&) const;

  // The search goes on from where it stopped, for as long as each node that it is asked about follows the
  // last.
  const Release* root_ = nullptr;
  uint64_t visit_ = 0;
  std::priority_queue<const Release*, std::vector<const Release*>, IsOlder> frontier_;
  // For a block and some of its threads, the time before which their accesses are covered.
  std::unordered_map<Channel, Tick, Channel::Hash> covered_;
};

}  // namespace heddle::check
