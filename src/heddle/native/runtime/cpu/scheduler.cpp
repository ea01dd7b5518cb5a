#include "cpu/scheduler.h"

#include <sched.h>

#include <deque>
#include <new>

#include "cpu/services.h"
#include "cpu/worker.h"
#include "support/background_thread.h"

namespace heddle::cpu {
namespace {

constexpr uint64_t spin_ns = 100'000;   // a few times the cost of sleeping and being woken
constexpr uint64_t joining_ns = 2'000;  // about what one more worker adds to a task
constexpr uint64_t reserve_delay_ns = 1'000'000;
constexpr uint64_t max_queue_length = 1024;  // as on a card, a host that runs too far ahead has to wait

constexpr uint64_t poll_interval_ns = 50'000;

thread_local bool is_host_call_thread = false;

// Anything may write the memory, so the host calls' thread polls it.
struct AwaitedValue {
  StreamValue wanted;
  ValueTest test;

  bool has_come() const { return wanted.passes(test, wanted.load(wanted.address)); }
};

}  // namespace

// Exactly one of the members is set.
struct Scheduler::Command {
  std::unique_ptr<Task> task = {};
  HostCall call = {};
  Mark awaited = {};
  std::shared_ptr<uint64_t> time = {};
  AwaitedValue value = {};
};

struct Queue : std::enable_shared_from_this<Queue> {
  Queue(StreamKind kind, int priority) : kind(kind), priority(priority) {}

  const StreamKind kind;
  const int priority;
  std::deque<Scheduler::Command> commands;  // only the first may run
  uint64_t finished = 0;
  uint64_t wake_host_at = UINT64_MAX;
  // How far this blocking queue has been told to wait in the legacy queue, and the legacy queue in this one.
  uint64_t awaits_legacy = 0, awaited_by_legacy = 0;

  uint64_t submitted() const { return finished + commands.size(); }
  Mark end() { return {shared_from_this(), submitted()}; }
  uint64_t openings() const {
    return !commands.empty() && commands.front().task ? commands.front().task->openings() : 0;
  }

  // The queue whose first command is what holds this one up.
  Queue& bottleneck() {
    const Mark& awaited = commands.front().awaited;
    return awaited.queue ? awaited.queue->bottleneck() : *this;
  }
};

namespace {

bool is_reached(const Mark& mark) { return !mark.queue || mark.queue->finished >= mark.position; }

}  // namespace

Scheduler::Scheduler(unsigned workers, unsigned cores, Services& services)
    : worker_count_(workers),
      pool_threads_(workers < cores ? workers : workers - 1),
      has_spare_core_(cores > 1),
      services_(services) {}

// Submitting

std::shared_ptr<Queue> Scheduler::create_queue(StreamKind kind, int priority) {
  auto queue = std::make_shared<Queue>(kind, priority);
  Lock lock(mutex_);
  if (kind == StreamKind::legacy) legacy_ = queue;
  return queue;
}

void Scheduler::submit(Queue& queue, std::unique_ptr<Task> task) {
  Lock lock(mutex_);
  if (started_threads_ < worker_count_) start_pool();
  submit(queue, Command{std::move(task)});
}

void Scheduler::submit(Queue& queue, HostCall call) {
  Lock lock(mutex_);
  start_host_call_thread();
  submit(queue, Command{{}, call});
}

void Scheduler::submit(Queue& queue, const Mark& awaited) {
  Lock lock(mutex_);
  submit(queue, Command{{}, {}, awaited});
}

void Scheduler::submit(Queue& queue, const StreamValue& awaited, ValueTest test) {
  Lock lock(mutex_);
  start_host_call_thread();
  submit(queue, Command{{}, {}, {}, {}, {awaited, test}});
}

Mark Scheduler::submit_timestamp(Queue& queue, std::shared_ptr<uint64_t> time) {
  Lock lock(mutex_);
  submit(queue, Command{{}, {}, {}, std::move(time)});
  return queue.end();
}

void Scheduler::submit(Queue& queue, Command command) {
  throw_sticky_error();
  if (queue.commands.size() >= max_queue_length)
    wait_locked({queue.shared_from_this(), queue.finished + max_queue_length / 2});
  order_with_legacy_stream(queue);
  append(queue, std::move(command));
}

void Scheduler::append(Queue& queue, Command command) {
  queue.commands.push_back(std::move(command));
  if (queue.commands.size() > 1) return;
  active_.push_back(queue.shared_from_this());
  advance();
  recruit();
}

void Scheduler::order_with_legacy_stream(Queue& queue) {
  auto follow = [&](Queue& leader, uint64_t& awaited) {
    if (leader.commands.empty() || awaited == leader.submitted()) return;
    awaited = leader.submitted();
    append(queue, Command{{}, {}, leader.end()});
  };
  if (queue.kind == StreamKind::blocking && legacy_) follow(*legacy_, queue.awaits_legacy);
  if (queue.kind != StreamKind::legacy) return;
  for (size_t i = 0; i < active_.size(); i++) {  // append() may add to it
    Queue& other = *active_[i];
    if (other.kind == StreamKind::blocking) follow(other, other.awaited_by_legacy);
  }
}

Mark Scheduler::end_of(Queue& queue) {
  Lock lock(mutex_);
  if (queue.kind == StreamKind::legacy) order_with_legacy_stream(queue);
  return queue.end();
}

bool Scheduler::is_idle(Queue& queue) {
  Lock lock(mutex_);
  order_with_legacy_stream(queue);
  return queue.commands.empty() && fault_ == cudaSuccess;
}

// Finishing

// Retires every command that can be, which leaves each queue empty or at a command that is in progress or
// must wait.
void Scheduler::advance() {
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t i = 0; i < active_.size();) {
      Queue& queue = *active_[i];
      while (!queue.commands.empty() && is_finished(queue.commands.front())) {
        queue.commands.pop_front();
        queue.finished++;
        moved = true;
      }
      if (queue.finished >= queue.wake_host_at) {
        queue.wake_host_at = UINT64_MAX;
        host_wakeup_.wake_all();
      }
      if (queue.commands.empty()) {
        active_.erase(active_.begin() + i);
      } else {
        i++;
      }
    }
  }
  progress_.store(progress_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

bool Scheduler::is_finished(Command& first) {
  if (first.task) {
    if (fault_) first.task->cancel();
    return !first.task->workers && !first.task->unclaimed();
  }
  if (first.call.function || (first.value.wanted.address && !fault_ && !first.value.has_come())) {
    host_call_wakeup_.wake_one();
    return false;
  }
  if (first.time) *first.time = nanoseconds();
  return is_reached(first.awaited);
}

// Waiting

bool Scheduler::has_reached(const Mark& mark) {
  Lock lock(mutex_);
  notice_fault();
  return is_reached(mark);
}

void Scheduler::wait(const Mark& mark) {
  Lock lock(mutex_);
  wait_locked(mark);
  notice_fault();
}

void Scheduler::wait_for_all() {
  Lock lock(mutex_);
  std::vector<Mark> ends;
  for (const auto& queue : active_) ends.push_back(queue->end());
  for (const Mark& end : ends) wait_locked(end);
  notice_fault();
}

// The host works only on what it is waiting for: another stream's kernel might be waiting for the host in
// turn.
void Scheduler::wait_locked(const Mark& mark) {
  require(!is_host_call_thread || is_reached(mark), cudaErrorNotPermitted);
  while (!is_reached(mark)) {
    working_hosts_++;
    const bool worked = work_on(mark.queue->bottleneck());
    if (!worked) recruit();
    const bool moved = worked || (idle_workers_.size() > spinning_hosts_ && spin(spinning_hosts_, false, 0));
    working_hosts_--;
    if (moved) continue;

    sleeping_hosts_++;
    recruit();
    mark.queue->wake_host_at = lesser(mark.queue->wake_host_at, mark.position);
    host_wakeup_.wait(mutex_);
    sleeping_hosts_--;
  }
  recruit();
}

void Scheduler::notice_fault() {
  if (fault_) fail(sticky_error_ = fault_);
}

void Scheduler::clear_errors() {
  Lock lock(mutex_);
  sticky_error_ = fault_ = cudaSuccess;
}

void Scheduler::drain() {
  while (!active_.empty()) wait_locked(active_.front()->end());
}

void Scheduler::recover() {
  Lock lock(mutex_);
  drain();
  sticky_error_ = fault_ = cudaSuccess;
}

// Forking

void Scheduler::before_fork() {
  mutex_.lock();
  if (!is_host_call_thread) drain();
}

void Scheduler::after_fork(bool in_child) {
  if (in_child) {
    started_threads_ = ranked_threads_ = spinning_threads_ = sleeping_threads_ = wakeups_ = 0;
    working_hosts_ = spinning_hosts_ = sleeping_hosts_ = 0;
    reserve_ = Reserve::asleep;
    has_host_call_thread_ = false;
    for (Condition* waited_on : {&pool_wakeup_, &reserve_wakeup_, &host_wakeup_, &host_call_wakeup_})
      new (waited_on) Condition;
  }
  mutex_.unlock();
}

// Working

// Takes part in the queue's first task, if it has room and a worker is free.
bool Scheduler::work_on(Queue& queue) {
  if (!queue.openings() || idle_workers_.empty()) return false;
  Task& task = *queue.commands.front().task;
  Worker& worker = *idle_workers_.back();
  idle_workers_.pop_back();
  worker.bind_to_this_thread();
  task.workers++;
  recruit();

  bool succeeded;
  {
    Unlock unlock(mutex_);
    succeeded = task.run(worker);
    finish_uncached_stores();
  }

  worker.unbind();
  idle_workers_.push_back(&worker);
  task.workers--;
  if (!succeeded && !fault_) {
    fault_ = worker.report_fault();
    for (Worker* other : workers_) other->interrupt();  // They may be waiting for the block that failed.
  }
  if (!task.workers || !succeeded) advance();
  return true;
}

bool Scheduler::work_on_any() {
  Queue* most_urgent = nullptr;
  for (const auto& queue : active_) {
    if (queue->openings() && (!most_urgent || queue->priority < most_urgent->priority))
      most_urgent = queue.get();
  }
  return most_urgent && work_on(*most_urgent);
}

// Watches for progress for a short while, without the mutex. Returns whether there was any.
//
// If all came at once, a short task would spend its time passing the mutex round. So a thread holds back by
// its rank, and stays away from a task that is over by then.
bool Scheduler::spin(unsigned& spinners, bool yielding, unsigned rank) {
  if (!has_spare_core_) return false;
  const uint64_t before = progress_.load(std::memory_order_relaxed);
  const uint64_t delay_ns = lesser(rank, spinners) * joining_ns;
  spinners++;
  {
    Unlock unlock(mutex_);
    const uint64_t deadline = nanoseconds() + spin_ns;
    uint64_t seen = before, joins_at = 0;
    for (unsigned turn = 1;; turn++) {
      if (const uint64_t latest = progress_.load(std::memory_order_relaxed); latest != seen) {
        if (!delay_ns) break;
        seen = latest;
        joins_at = nanoseconds() + delay_ns;
      }
      if (joins_at && nanoseconds() > joins_at) break;
      spin_pause();
      if (turn % 128) continue;
      if (nanoseconds() > deadline) break;
      if (yielding) sched_yield();  // The system may have put us on the host thread's core.
    }
  }
  spinners--;
  return progress_.load(std::memory_order_relaxed) != before;
}

// Wakes threads for the work that those already awake cannot cover. Each recruits in turn when it starts
// work, so two are enough here.
void Scheduler::recruit() {
  uint64_t wanted = 0;
  for (const auto& queue : active_) wanted += lesser(queue->openings(), worker_count_);
  wanted = lesser(wanted, idle_workers_.size());
  auto short_handed = [&] { return wanted > spinning_threads_ + wakeups_; };

  for (int woken = 0; woken < 2 && short_handed() && sleeping_threads_; woken++) {
    sleeping_threads_--;
    wakeups_++;
    pool_wakeup_.wake_one();
  }
  if (!short_handed() || sleeping_threads_ || reserve_ == Reserve::working) return;
  const Reserve before = reserve_;
  reserve_ = sleeping_hosts_ ? Reserve::working : Reserve::alerted;
  if (reserve_ != before) reserve_wakeup_.wake_one();
}

// Threads

void Scheduler::start_pool() {
  while (workers_.size() < worker_count_) {
    workers_.push_back(new Worker(workers_.size(), worker_count_, services_));
    idle_workers_.insert(idle_workers_.begin(), workers_.back());
  }
  for (; started_threads_ < worker_count_; started_threads_++) {
    if (started_threads_ < pool_threads_) {
      start_thread<&Scheduler::pool_thread>();
      wakeups_++;
    } else {
      start_thread<&Scheduler::reserve_thread>();
    }
  }
}

template <void (Scheduler::*body)()>
void Scheduler::start_thread() {
  start_background_thread<body, Worker::interrupt_signal>(this, "; try a lower HEDDLE_THREADS");
}

void Scheduler::pool_thread() {
  Lock lock(mutex_);
  const unsigned rank = ranked_threads_++;
  for (;; sleeping_threads_++) {
    while (!wakeups_) pool_wakeup_.wait(mutex_);
    wakeups_--;
    while (work_on_any() || spin(spinning_threads_, true, rank) || work_on_any()) {
    }
  }
}

void Scheduler::reserve_thread() {
  Lock lock(mutex_);
  for (;; reserve_ = Reserve::asleep) {
    while (reserve_ == Reserve::asleep) reserve_wakeup_.wait(mutex_);
    if (reserve_ == Reserve::alerted) reserve_wakeup_.wait_at_most(mutex_, reserve_delay_ns);
    reserve_ = Reserve::working;
    while (work_on_any() ||
           (!active_.empty() && !working_hosts_ && spin(spinning_threads_, true, pool_threads_)) ||
           work_on_any()) {
    }
  }
}

// Host functions may block, so they get a thread of their own. As in CUDA, they run one at a time.
void Scheduler::start_host_call_thread() {
  if (!has_host_call_thread_) start_thread<&Scheduler::host_call_thread>();
  has_host_call_thread_ = true;
}

void Scheduler::host_call_thread() {
  is_host_call_thread = true;
  Lock lock(mutex_);
  for (;;) {
    HostCall* call = nullptr;
    bool polling = false;
    for (const auto& queue : active_) {
      if (!call && queue->commands.front().call.function) call = &queue->commands.front().call;
      if (queue->commands.front().value.wanted.address) polling = true;
    }
    if (!call && polling) {
      host_call_wakeup_.wait_at_most(mutex_, poll_interval_ns);
      advance();
      recruit();
      continue;
    }
    if (!call) {
      host_call_wakeup_.wait(mutex_);
      continue;
    }
    const cudaError_t status = fault_;
    {
      Unlock unlock(mutex_);
      services_.flush_output();
      call->function(call->data, status);
    }
    *call = {};  // An empty command is a finished one.
    advance();
    recruit();
  }
}

}  // namespace heddle::cpu
