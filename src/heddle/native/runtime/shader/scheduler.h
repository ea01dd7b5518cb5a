// Runs any number of streams on one queue.
//
// The queue keeps order, so work is safe to record as soon as all that it follows has been recorded. Only a
// step that needs the host (a host function, a pageable copy, a wait for a value) must see earlier work end.
// The steps behind it are held here, in its stream's lane, and never in the queue, where they would stop the
// other streams.
//
// A thread that waits moves the lanes on itself. So does a service thread, which also submits a command
// buffer that has been left open, and a third thread runs host functions.
#pragma once

#include <atomic>

#include "shader/queue.h"

namespace heddle::shader {

struct Lane;

// A position in a lane. It is reached when it has been passed, and its command buffer has ended.
struct Point {
  bool is_passed = false;
  uint64_t buffer = 0;
  bool is_timed = false;
  Timestamp time = {};  // which may be in a later buffer
};
using Points = std::vector<std::shared_ptr<Point>>;

class DeviceWork {
 public:
  virtual ~DeviceWork() = default;
  virtual void record(Queue&) = 0;
};

class HostWork {
 public:
  virtual ~HostWork() = default;
  virtual bool run() = 0;  // false to be tried again a little later
};

class Scheduler {
 public:
  // `before_host_call` runs ahead of each host function, on its thread.
  Scheduler(Driver& driver, Staging& staging, HostCall before_host_call)
      : staging_(staging), before_host_call_(before_host_call), queue_(driver, staging) {}

  void start();  // once the driver is open
  std::shared_ptr<Lane> create_lane(StreamKind);

  // These take a function of a Queue&, and one of nothing that returns as HostWork::run does.
  template <class Record>
  void on_device(Lane&, Record);
  template <class Run>
  void on_host(Lane&, Run);
  void call(Lane&, HostCall);
  void follow(Lane&, std::shared_ptr<Point>);
  std::shared_ptr<Point> mark(Lane&, bool is_timed);

  // For the device's own needs: ahead of all that is held, and in spite of a kernel's fault. Returns the
  // point after it.
  template <class Record>
  Points at_once(Record);
  // Destroys it when nothing in the queue can use it.
  void discard(std::shared_ptr<void>);

  Points end_of(Lane&);
  Points end_of_all();
  bool has_reached(const Points&);
  void wait(const Points&);
  uint64_t time_of(const Point&);
  // Once all work has ended: waits until no thread holds anything of the driver's, so that it can be closed.
  void let_go_of_driver();

  // A fault becomes the sticky error when a synchronisation or a query meets it.
  void notice_fault();
  void throw_sticky_error() const { require(sticky_error_ == cudaSuccess, sticky_error_); }
  bool has_fault();
  bool is_lost();
  void clear_errors();
  // Fails once the process has begun to exit: by then the driver may have taken itself apart.
  void require_driver() const { require(!is_exiting_, cudaErrorCudartUnloading); }

 private:
  struct Step;
  struct Exit;
  friend struct Lane;

  void submit(Lane&, std::unique_ptr<DeviceWork>);
  void submit(Lane&, std::unique_ptr<HostWork>);

  // All of these are called with the mutex held.
  void submit(Lane&, Step);
  void append(Lane&, Step);
  void order_with_legacy_stream(Lane&);
  std::shared_ptr<Point> last_point(Lane&);
  bool issue(Lane&, Step&);
  void record(Lane&, DeviceWork&);
  void pass(Lane&, const std::shared_ptr<Point>&);
  void raise(Lane&, uint64_t buffer);
  void advance();
  bool help();
  bool is_polling() const;
  bool is_reached(const Point&) const;
  void wait_for_buffer(uint64_t number);
  void alert_service_thread();

  void service_thread();
  void host_call_thread();
  void wind_down(bool is_final);

  Staging& staging_;
  const HostCall before_host_call_;

  Mutex mutex_;
  Queue queue_;
  std::vector<std::shared_ptr<Lane>> held_;  // those with steps
  std::shared_ptr<Lane> legacy_;
  uint64_t blocking_buffer_ = 0;  // the latest that any blocking lane needs

  // The host learns only that a whole command buffer has ended. So one takes a single lane's work, and none
  // beyond a point, and waiting for that lane or point never means waiting for later work.
  uint64_t claimed_buffer_ = 0;
  const Lane* claimant_ = nullptr;

  int process_ = 0;
  bool has_service_thread_ = false, has_host_call_thread_ = false;
  bool is_service_asleep_ = false, is_winding_down_ = false;
  Condition moved_, service_wakeup_, host_call_wakeup_;
  std::atomic<bool> is_exiting_{false};
  std::atomic<cudaError_t> sticky_error_{cudaSuccess};
};

template <class Record>
void Scheduler::on_device(Lane& lane, Record record) {
  struct Work final : DeviceWork {
    explicit Work(Record function) : function(std::move(function)) {}
    void record(Queue& queue) override { function(queue); }
    Record function;
  };
  submit(lane, std::unique_ptr<DeviceWork>(new Work(std::move(record))));
}

template <class Run>
void Scheduler::on_host(Lane& lane, Run run) {
  struct Work final : HostWork {
    explicit Work(Run function) : function(std::move(function)) {}
    bool run() override { return function(); }
    Run function;
  };
  submit(lane, std::unique_ptr<HostWork>(new Work(std::move(run))));
}

template <class Record>
Points Scheduler::at_once(Record record) {
  Lock lock(mutex_);
  require_driver();
  require(!queue_.is_lost, queue_.fault);
  record(queue_);
  alert_service_thread();
  return {std::make_shared<Point>(Point{true, queue_.latest()})};
}

}  // namespace heddle::shader
