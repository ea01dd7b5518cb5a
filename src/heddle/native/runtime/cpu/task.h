// Work that the pool shares out: the blocks of a kernel, or the pieces of a large copy.
#pragma once

#include <atomic>

#include "support/arithmetic.h"
#include "support/threads.h"

namespace heddle::cpu {

class Worker;

class Task {
 public:
  Task(uint64_t items, uint64_t largest_chunk) : items_(items), largest_chunk_(largest_chunk) {}
  virtual ~Task() = default;

  // Runs items until none is left to claim. Several workers may be in here at once. False means a fault,
  // which the worker can describe.
  virtual bool run(Worker&) = 0;

  uint64_t unclaimed() const { return items_ - lesser(items_, next_.load(std::memory_order_relaxed)); }
  // How many more workers could be of use.
  uint64_t openings() const { return lesser(unclaimed(), items_ - workers); }
  void cancel() { next_.store(items_, std::memory_order_relaxed); }
  // Takes the next item, if there is one.
  bool claim(uint64_t& item) {
    return unclaimed() && (item = next_.fetch_add(1, std::memory_order_relaxed)) < items_;
  }

  unsigned workers = 0;  // inside run(); the scheduler's to change

 protected:
  // Calls run_chunk(begin, end) on what this worker claims, in order. A chunk grows until it lasts long
  // enough to hide the cost of claiming it, and shrinks again for slow items and towards the end, so that the
  // workers finish together.
  template <class RunChunk>
  void for_each_chunk(unsigned pool_size, RunChunk run_chunk) {
    constexpr uint64_t short_ns = 100'000, long_ns = 400'000;
    uint64_t size = 1;
    for (uint64_t start = 0; const uint64_t left = unclaimed();) {
      const uint64_t limit = greater(1, lesser(largest_chunk_, left / (4 * pool_size)));
      if (limit > 1) {
        const uint64_t now = nanoseconds();
        if (start && now - start < short_ns) size *= 4;
        if (start && now - start > long_ns) size = divide_up(size * short_ns, now - start);
        start = now;
      }
      size = lesser(size, limit);
      const uint64_t begin = next_.fetch_add(size, std::memory_order_relaxed);
      if (begin < items_) run_chunk(begin, lesser(begin + size, items_));
    }
  }

 private:
  const uint64_t items_;
  const uint64_t largest_chunk_;
  std::atomic<uint64_t> next_{0};
};

}  // namespace heddle::cpu
