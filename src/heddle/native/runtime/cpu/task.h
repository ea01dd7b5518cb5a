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
  // workers finish together. In a task that `is_short`, it does not shrink so far that they would queue up
  // to claim. Elsewhere that would risk leaving a costly tail to one worker.
  template <class RunChunk>
  void for_each_chunk(unsigned pool_size, bool is_short, RunChunk run_chunk) {
    constexpr uint64_t short_ns = 100'000, long_ns = 400'000, claim_ns = 500;
    const uint64_t share = is_short ? divide_up(items_, pool_size) : 1;
    for (uint64_t size = 1, least = 1; const uint64_t left = unclaimed();) {
      size = lesser(largest_chunk_, greater(least, lesser(size, left / (4 * pool_size))));
      const uint64_t begin = next_.fetch_add(size, std::memory_order_relaxed);
      if (begin >= items_) return;
      if (begin + size >= items_) return run_chunk(begin, items_);
      const uint64_t start = nanoseconds();
      run_chunk(begin, begin + size);
      const uint64_t elapsed = nanoseconds() - start + 1;
      least = greater(1, lesser(share, size * claim_ns * pool_size / elapsed));
      if (elapsed < short_ns) size *= 4;
      if (elapsed > long_ns) size = divide_up(size * short_ns, elapsed);
    }
  }

 private:
  const uint64_t items_;
  const uint64_t largest_chunk_;
  // Keeps the line that every claim moves away from what the workers read.
  [[maybe_unused]] char before_[64];
  std::atomic<uint64_t> next_{0};
  [[maybe_unused]] char after_[64];
};

}  // namespace heddle::cpu
