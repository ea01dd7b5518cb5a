// Which launches and copies come before which, by vector clocks over streams. It is the order that the
// program has asked for, whatever order they happen to run in.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "check/places.h"
#include "check_abi.h"
#include "device.h"
#include "support/threads.h"

namespace heddle::check {

// The checker's time. It moves on whenever one access can come to be ordered before another.
using Tick = uint64_t;
constexpr uint64_t never = UINT64_MAX;

// For each stream, the number of its last operation that is known to have finished.
struct Clock {
  std::map<uint64_t, uint64_t> finished;
  bool follows_all = false;  // after a wait for a value, which anything may have written
};

struct Operation : std::enable_shared_from_this<Operation> {
  // Blocks that had the processor one after another, each for as long as the rest.
  struct Turns {
    Tick first_tick, ticks_each;
    uint64_t first_block, count;
  };

  bool follows(const Operation& earlier) const;
  void give_turn(uint64_t block, Tick);
  uint64_t block_at(Tick) const;

  uint64_t number, stream;
  Clock clock;
  std::atomic<uint64_t> awaited_at{never};  // how many had been submitted when the host learnt of its end
  uint64_t let_go_at = 0;  // how many had been submitted when the host last could have held it back
  Tick first_tick = never, last_tick = never;
  Tick follows_all_before = 0;
  Tick all_follow_before = 0;  // so that earlier accesses no longer matter to anything

  HostTrace origin = {};  // of a copy
  bool frees = false;
  // Of a launch:
  const char* kernel = nullptr;
  const HeddleCheckModule* module = nullptr;
  dim3 grid = {}, block = {};
  size_t parameter_bytes = 0;
  std::vector<Turns> turns = {};
};

// A stream's own part of the order.
struct StreamOrder {
  StreamKind kind;
  uint64_t id = 0;
  Clock clock = {};
};

class Operations {
 public:
  // These are for the host's threads.
  std::shared_ptr<Operation> submit(StreamOrder&);
  Clock record(StreamOrder&);
  Clock end_of(StreamOrder&);
  Clock end_of_all();
  void wait(StreamOrder&, const Clock&);
  void note_awaited(const Clock&);
  void note_host_function_end();
  uint64_t submitted();
  // All work has ended or been cancelled.
  void forget_all();

  // These are for the operation that runs.
  void start(Operation&, Tick);
  // Null if it is so old that everything follows it.
  std::shared_ptr<Operation> running_at(Tick);
  bool is_behind_all(const Operation& operation) const { return operation.awaited_at <= oldest_unstarted_; }

 private:
  using Line = std::deque<std::shared_ptr<Operation>>;

  void join(Clock&, const Clock&);
  void follow_legacy_rules(StreamOrder&);
  void lead(const StreamOrder&);

  Mutex mutex_;
  uint64_t submitted_ = 0, streams_ = 0, oldest_unstarted_ = 0, host_function_ended_at_ = 0;
  std::map<uint64_t, Line> lines_;  // by stream, the operations that a later one may not follow
  Clock legacy_, blocking_;
};

}  // namespace heddle::check
