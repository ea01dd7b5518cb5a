// Runs the CPU device's streams on a pool of threads.
//
// There are as many Workers (stacks, shared memory) as blocks may run at once, and a thread borrows one to
// take part in a task. A host thread that waits for a stream borrows one too, and does the work instead of
// sleeping: so a short launch needs no hand-over between threads, and the waiting thread never competes with
// the pool for a core.
//
// When the pool would fill every core, its last thread is a reserve that leaves its place to the host. It
// steps in at once if the host goes to sleep, and after a millisecond if the host does not come.
#pragma once

#include <memory>
#include <vector>

#include "cpu/task.h"
#include "device.h"

namespace heddle::cpu {

class Services;
struct Queue;

// A point in a queue: after its first `position` commands.
struct Mark {
  std::shared_ptr<Queue> queue;
  uint64_t position = 0;
};

class Scheduler {
 public:
  Scheduler(unsigned workers, unsigned cores, Services&);

  std::shared_ptr<Queue> create_queue(StreamKind, int priority);

  void submit(Queue&, std::unique_ptr<Task>);
  void submit(Queue&, HostCall);
  void submit(Queue&, const Mark& awaited);
  void submit(Queue&, const StreamValue& awaited, ValueTest);
  // Sets `*time` when the queue gets this far.
  Mark submit_timestamp(Queue&, std::shared_ptr<uint64_t> time);

  // After everything that a command submitted now would wait for.
  Mark end_of(Queue&);
  // Whether a command submitted now would start at once.
  bool is_idle(Queue&);

  // A kernel's fault becomes the sticky error when one of these three meets it, and they throw it.
  bool has_reached(const Mark&);
  void wait(const Mark&);
  void wait_for_all();

  void throw_sticky_error() const { require(sticky_error_ == cudaSuccess, sticky_error_); }
  void clear_errors();
  // Also waits until the work that a fault has cancelled is gone.
  void recover();

  // Between these two there is no work, and none can be submitted. A child starts its own threads.
  void before_fork();
  void after_fork(bool in_child);

 private:
  struct Command;
  friend struct Queue;
  enum class Reserve { asleep, alerted, working };

  // All of these are called with the mutex held.
  void submit(Queue&, Command);
  void append(Queue&, Command);
  void order_with_legacy_stream(Queue&);
  void advance();
  bool is_finished(Command&);
  void wait_locked(const Mark&);
  void drain();
  void notice_fault();

  bool work_on(Queue&);
  bool work_on_any();
  bool spin(unsigned& spinners, bool yielding, unsigned rank);
  void recruit();

  void start_pool();
  void start_host_call_thread();
  template <void (Scheduler::*body)()>
  void start_thread();
  void pool_thread();
  void reserve_thread();
  void host_call_thread();

  const unsigned worker_count_;
  const unsigned pool_threads_;  // not counting the reserve
  const bool has_spare_core_;
  Services& services_;

  Mutex mutex_;
  std::vector<std::shared_ptr<Queue>> active_;  // those with commands
  std::shared_ptr<Queue> legacy_;
  std::vector<Worker*> workers_, idle_workers_;
  cudaError_t fault_ = cudaSuccess;

  unsigned started_threads_ = 0, ranked_threads_ = 0, spinning_threads_ = 0, sleeping_threads_ = 0,
           wakeups_ = 0;
  unsigned working_hosts_ = 0, spinning_hosts_ = 0, sleeping_hosts_ = 0;
  Reserve reserve_ = Reserve::asleep;
  bool has_host_call_thread_ = false;
  Condition pool_wakeup_, reserve_wakeup_, host_wakeup_, host_call_wakeup_;

  // Read without the mutex, and so on cache lines of their own.
  alignas(128) std::atomic<uint64_t> progress_{0};  // counts the times that commands became ready or finished
  alignas(128) std::atomic<cudaError_t> sticky_error_{cudaSuccess};
};

}  // namespace heddle::cpu
