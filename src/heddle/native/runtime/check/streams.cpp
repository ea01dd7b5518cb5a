#include "check/streams.h"

#include <unistd.h>

#include <algorithm>

#include "check/checker.h"

namespace heddle::check {
namespace {

std::atomic<uint64_t> unfinished_tasks{0};
std::atomic<bool> is_at_work{false};

template <class Body>
class CheckedTask final : public cpu::Task {
 public:
  CheckedTask(std::shared_ptr<Operation> operation, Body body)
      : Task(1, 1), operation_(std::move(operation)), body_(std::move(body)) {
    unfinished_tasks++;
  }
  ~CheckedTask() override { unfinished_tasks--; }

  bool run(cpu::Worker& worker) override {
    if (uint64_t item; !claim(item)) return true;
    is_at_work = true;
    checker->begin_operation(*operation_);
    const bool has_succeeded = body_(worker);
    if (!has_succeeded) checker->has_failed = true, explain_fault();
    checker->end_operation();
    is_at_work = false;
    return has_succeeded;
  }

 private:
  const std::shared_ptr<Operation> operation_;
  Body body_;
};

// Whenever the host learns that work has finished, all that it submits later follows that work.
template <class Wait>
bool await(const Clock& clock, Wait wait) {
  if (!wait()) return false;
  checker->operations.note_awaited(clock);
  return true;
}

class CheckedEvent final : public cpu::CpuEvent {
 public:
  using CpuEvent::CpuEvent;

  Clock clock() {
    Lock lock(mutex_);
    return clock_;
  }
  void set_clock(Clock clock) {
    Lock lock(mutex_);
    clock_ = std::move(clock);
  }

  bool done() override {
    return await(clock(), [&] { return CpuEvent::done(); });
  }
  void synchronize() override {
    await(clock(), [&] { return CpuEvent::synchronize(), true; });
  }

 private:
  Mutex mutex_;
  Clock clock_;
};

// Part of a graph. Its chains of nodes are as so many streams, which keep their identities from run to run.
class CheckedBatch final : public Batch {
 public:
  void define(const std::vector<Item>& defined) override {
    items = defined;
    chain_of.clear();
    std::vector<size_t> ends;
    for (size_t index = 0; index < items.size(); index++) {
      const std::vector<size_t>& after = items[index].after;
      const auto extended = std::find_first_of(ends.begin(), ends.end(), after.begin(), after.end());
      chain_of.push_back(extended - ends.begin());
      (extended == ends.end() ? ends.emplace_back() : *extended) = index;
    }
    chain_ids.resize(ends.size());
  }

  std::vector<Item> items;
  std::vector<size_t> chain_of;
  std::vector<uint64_t> chain_ids;
};

class CheckedStream final : public cpu::CpuStream {
 public:
  CheckedStream(cpu::Engine& engine, StreamKind kind, int priority)
      : CpuStream(engine, kind, priority), order_{kind} {}
  CheckedStream(const CpuStream& carrier, StreamOrder order) : CpuStream(carrier), order_(std::move(order)) {}

  void launch(const Launch& launch) override {
    if (!cpu::is_checked(launch.kernel)) {
      checker->has_refused_kernel = true;
      fail(cudaErrorNoKernelImageForDevice,
           "kernel %s was not built for the checker; rebuild it with HEDDLE_CHECK=1",
           Demangled(launch.info.name).c_str());
    }
    auto kernel = cpu::make_kernel_task(launch, engine_.services.limits.stack_bytes);
    submit(
        [&](Operation& operation) {
          operation.kernel = launch.info.name;
          operation.grid = launch.grid, operation.block = launch.block;
          operation.parameter_bytes = launch.info.parameter_bytes;
        },
        [kernel = std::move(kernel)](cpu::Worker& worker) { return kernel->run(worker); });
  }

  void copy(const Copy& copy) override {
    cpu::Transfer transfer = {copy.to, copy.from, copy.box, {}};
    const bool may_change =
        copy.from_pageable && !copy.reads_late && !checker->memory.is_in_arena(copy.from.begin);
    std::vector<char> snapshot(may_change && transfer.bytes() <= largest_snapshot ? transfer.bytes() : 0);
    if (!snapshot.empty()) {
      transfer.from = {snapshot.data(), copy.box.width, copy.box.width * copy.box.height};
      cpu::Transfer{transfer.from, copy.from, copy.box, {}}.run(0, transfer.bytes());
    }
    const bool must_wait = may_change && snapshot.empty();
    submit_transfer(transfer, std::move(snapshot));
    if (must_wait) CpuStream::synchronize();  // A card need not, so this orders nothing.
  }

  void fill(const Region& region, const Box& box, Pattern pattern) override {
    submit_transfer({region, {}, box, pattern}, {});
  }

  void end_use(const Allocation& memory) override {
    submit([origin = HostTrace::here()](
               Operation& operation) { operation.origin = origin, operation.frees = true; },
           [memory](cpu::Worker&) { return check_freeing(memory), true; });
  }

  // The nodes run one after another, but only the graph's edges order them.
  void run(Batch& given) override {
    CheckedBatch& batch = static_cast<CheckedBatch&>(given);
    Lock lock(submitting_);
    const Clock start = checker->operations.record(order_);
    std::vector<Clock> ends;
    for (size_t index = 0; index < batch.items.size(); index++) {
      const auto& [command, after] = batch.items[index];
      uint64_t& id = batch.chain_ids[batch.chain_of[index]];
      CheckedStream chain(*this, {StreamKind::non_blocking, id, start});
      for (const size_t earlier : after) checker->operations.wait(chain.order_, ends[earlier]);
      if (command) command->submit(chain);
      id = chain.order_.id;
      checker->operations.wait(order_, ends.emplace_back(chain.order_.clock));
    }
  }

  // The host may learn from its function that the stream has got so far, and may hold the stream up by it.
  void call(HostCall call) override {
    struct Call {
      HostCall inner;
      Clock clock;
    };
    auto outer = std::make_unique<Call>(Call{call, checker->operations.record(order_)});
    const auto run = [](void* data, cudaError_t status) {
      const std::unique_ptr<Call> call(static_cast<Call*>(data));
      checker->operations.note_awaited(call->clock);
      call->inner.function(call->inner.data, status);
      checker->operations.note_host_function_end();
    };
    CpuStream::call({run, outer.get()});
    outer.release();
  }

  void record(Event& event) override {
    Lock lock(submitting_);
    static_cast<CheckedEvent&>(event).set_clock(checker->operations.record(order_));
    CpuStream::record(event);
  }

  void wait(Event& event) override {
    Lock lock(submitting_);
    checker->operations.wait(order_, static_cast<CheckedEvent&>(event).clock());
    CpuStream::wait(event);
  }

  void wait_for_value(const StreamValue& value, ValueTest test) override {
    checker->operations.wait(order_, {{}, true});
    const Area* area =
        checker->memory.is_in_arena(value.address) ? checker->memory.owner_of(value.address) : nullptr;
    char* const address = area ? area->contents + (value.address - area->begin) : value.address;
    CpuStream::wait_for_value({address, value.bytes, value.value}, test);
  }

  bool done() override {
    return await(end(), [&] { return CpuStream::done(); });
  }
  void synchronize() override {
    await(end(), [&] { return CpuStream::synchronize(), true; });
  }

 private:
  Clock end() {
    Lock lock(submitting_);
    return checker->operations.end_of(order_);
  }

  // Operations must be numbered in the order in which the scheduler gets them.
  template <class Describe, class Body>
  void submit(Describe describe, Body body) {
    Lock lock(submitting_);
    scheduler_.throw_sticky_error();
    const std::shared_ptr<Operation> operation = checker->operations.submit(order_);
    describe(*operation);
    scheduler_.submit(*queue_, std::make_unique<CheckedTask<Body>>(operation, std::move(body)));
  }

  void submit_transfer(const cpu::Transfer& transfer, std::vector<char> snapshot) {
    submit([origin = HostTrace::here()](Operation& operation) { operation.origin = origin; },
           [transfer, kept = std::move(snapshot)](cpu::Worker&) { return run_transfer(transfer), true; });
  }

  Mutex submitting_;
  StreamOrder order_;
};

}  // namespace

std::unique_ptr<Stream> create_checked_stream(cpu::Engine& engine, StreamKind kind, int priority) {
  return std::make_unique<CheckedStream>(engine, kind, priority);
}
std::unique_ptr<Event> create_checked_event(cpu::Engine& engine) {
  return std::make_unique<CheckedEvent>(engine);
}
std::unique_ptr<Batch> create_checked_batch() { return std::make_unique<CheckedBatch>(); }

void finish_work() {
  constexpr unsigned step_us = 1000, most_idle_steps = 200;
  if (cpu::Worker::current()) return;
  for (unsigned idle = 0; unfinished_tasks && idle < most_idle_steps; usleep(step_us))
    idle = is_at_work ? 0 : idle + 1;
}

}  // namespace heddle::check
