// The CPU device's streams and events.
#pragma once

#include "cpu/kernels.h"
#include "cpu/machine.h"
#include "cpu/scheduler.h"
#include "cpu/services.h"
#include "cpu/transfers.h"

namespace heddle::cpu {

// What the device's streams and events share.
struct Engine {
  explicit Engine(unsigned workers) : scheduler(workers, usable_cores(), services) {}

  // Kernels' output appears at every synchronisation, even one that fails.
  template <class Wait>
  void synchronize(Wait wait) {
    struct Flush {
      Services& services;
      ~Flush() { services.flush_output(); }
    } flush{services};
    wait();
  }
  void wait(const Mark& mark) {
    synchronize([&] { scheduler.wait(mark); });
  }

  Services services;
  Scheduler scheduler;
};

class CpuEvent : public Event {
 public:
  explicit CpuEvent(Engine& engine) : engine_(engine) {}

  // Each recording has its own time, since an earlier one may still be in a queue.
  struct Recording {
    Mark mark;
    std::shared_ptr<uint64_t> time;
  };

  Recording latest() {
    Lock lock(mutex_);
    return latest_;
  }

  void record(Queue& queue) {
    const auto time = std::make_shared<uint64_t>();
    const Mark mark = engine_.scheduler.submit_timestamp(queue, time);
    Lock lock(mutex_);
    latest_ = {mark, time};
  }

  bool done() override { return engine_.scheduler.has_reached(latest().mark); }
  void synchronize() override { engine_.wait(latest().mark); }

  float milliseconds_since(Event& start) override {
    return int64_t(*latest().time - *static_cast<CpuEvent&>(start).latest().time) * 1e-6;
  }

 private:
  Engine& engine_;
  Mutex mutex_;
  Recording latest_;
};

class CpuStream : public Stream {
 public:
  CpuStream(Engine& engine, StreamKind kind, int priority)
      : engine_(engine), scheduler_(engine.scheduler), queue_(scheduler_.create_queue(kind, priority)) {}

  void launch(const Launch& launch) override {
    scheduler_.submit(*queue_, make_kernel_task(launch, engine_.services.limits.stack_bytes));
  }
  void copy(const Copy& copy) override {
    transfer({copy.to, copy.from, copy.box, {}}, copy.from_pageable && !copy.reads_late);
  }
  void fill(const Region& region, const Box& box, Pattern pattern) override {
    transfer({region, {}, box, pattern}, false);
  }
  void call(HostCall call) override { scheduler_.submit(*queue_, call); }
  void record(Event& event) override { static_cast<CpuEvent&>(event).record(*queue_); }
  void wait(Event& event) override {
    scheduler_.submit(*queue_, static_cast<CpuEvent&>(event).latest().mark);
  }
  void wait_for_value(const StreamValue& value, ValueTest test) override {
    scheduler_.submit(*queue_, value, test);
  }
  bool done() override { return scheduler_.has_reached(scheduler_.end_of(*queue_)); }
  void synchronize() override { engine_.wait(scheduler_.end_of(*queue_)); }

 protected:
  static constexpr size_t largest_snapshot = 16 * KiB;

  Engine& engine_;
  Scheduler& scheduler_;
  const std::shared_ptr<Queue> queue_;

 private:
  static constexpr size_t largest_inline_transfer =
      512 * KiB;  // Any less is done before the pool could be woken.

  void transfer(const Transfer& transfer, bool from_pageable) {
    if (transfer.bytes() <= largest_inline_transfer && scheduler_.is_idle(*queue_))
      return transfer.run(0, transfer.bytes());
    const bool snapshot = from_pageable && transfer.bytes() <= largest_snapshot;
    scheduler_.submit(*queue_, make_transfer_task(transfer, snapshot));
    if (from_pageable && !snapshot) synchronize();
  }
};

}  // namespace heddle::cpu
