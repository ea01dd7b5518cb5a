#include "shader/scheduler.h"

#include <stdlib.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "support/background_thread.h"

namespace heddle::shader {
namespace {

// How long a command buffer stays open for more work, and how often an awaited value is read.
constexpr uint64_t tick_ns = 200'000;
// How long a thread that looks after the lanes waits for the device at a time.
constexpr uint64_t watch_ns = 2'000'000;
constexpr uint64_t second_ns = 1'000'000'000;
constexpr uint64_t exit_ns = 2 * second_ns;  // A kernel may never end, so exit waits only so long.
constexpr size_t most_submitted_buffers = 256;

thread_local bool is_in_host_call = false;

bool is_main_thread() {
#ifdef __APPLE__
  return pthread_main_np();
#else
  return syscall(SYS_gettid) == getpid();
#endif
}

}  // namespace

struct Scheduler::Step {
  enum Kind { device, host, call, pass, follow } kind;
  std::shared_ptr<Point> point = {};
  std::unique_ptr<DeviceWork> device_work = {};
  std::unique_ptr<HostWork> host_work = {};
  HostCall host_call = {};
  enum { waiting, running, done } state = waiting;
  uint64_t retry_at = 0;
};

struct Lane : std::enable_shared_from_this<Lane> {
  explicit Lane(StreamKind kind) : kind(kind) {}

  const StreamKind kind;
  std::deque<Scheduler::Step> steps;
  uint64_t buffer = 0;  // when this has ended, so has all that has left the lane
};

// Submitting

std::shared_ptr<Lane> Scheduler::create_lane(StreamKind kind) {
  auto lane = std::make_shared<Lane>(kind);
  Lock lock(mutex_);
  if (kind == StreamKind::legacy) legacy_ = lane;
  return lane;
}

void Scheduler::submit(Lane& lane, std::unique_ptr<DeviceWork> work) {
  Lock lock(mutex_);
  submit(lane, {Step::device, {}, std::move(work)});
}

void Scheduler::submit(Lane& lane, std::unique_ptr<HostWork> work) {
  Lock lock(mutex_);
  submit(lane, {Step::host, {}, {}, std::move(work)});
}

void Scheduler::call(Lane& lane, HostCall call) {
  Lock lock(mutex_);
  if (!has_host_call_thread_) start_background_thread<&Scheduler::host_call_thread>(this);
  has_host_call_thread_ = true;
  submit(lane, {Step::call, {}, {}, {}, call});
}

void Scheduler::follow(Lane& lane, std::shared_ptr<Point> point) {
  Lock lock(mutex_);
  submit(lane, {Step::follow, std::move(point)});
}

std::shared_ptr<Point> Scheduler::mark(Lane& lane, bool is_timed) {
  const auto point = std::make_shared<Point>();
  point->is_timed = is_timed;
  Lock lock(mutex_);
  submit(lane, {Step::pass, point});
  return point;
}

void Scheduler::discard(std::shared_ptr<void> object) {
  Lock lock(mutex_);
  if (is_exiting_) return immortal<std::vector<std::shared_ptr<void>>>().push_back(std::move(object));
  queue_.keep(std::move(object));
}

void Scheduler::submit(Lane& lane, Step step) {
  throw_sticky_error();
  require_driver();
  while (queue_.submitted() >= most_submitted_buffers || (queue_.submitted() && staging_.is_strained()))
    queue_.wait_for_oldest(mutex_, second_ns);
  order_with_legacy_stream(lane);
  append(lane, std::move(step));
  alert_service_thread();
}

void Scheduler::append(Lane& lane, Step step) {
  if (lane.steps.empty()) {
    if (issue(lane, step)) return;
    held_.push_back(lane.shared_from_this());
  }
  lane.steps.push_back(std::move(step));
}

void Scheduler::order_with_legacy_stream(Lane& lane) {
  auto follow_buffer = [&](uint64_t number) {
    if (lane.steps.empty()) return raise(lane, number);
    if (!queue_.has_ended(number)) append(lane, {Step::follow, std::make_shared<Point>(Point{true, number})});
  };
  if (lane.kind == StreamKind::blocking && legacy_) {
    follow_buffer(legacy_->buffer);
    if (!legacy_->steps.empty()) append(lane, {Step::follow, last_point(*legacy_)});
  } else if (lane.kind == StreamKind::legacy) {
    follow_buffer(blocking_buffer_);
    for (size_t i = 0; i < held_.size(); i++) {  // append() may add to it
      if (held_[i]->kind == StreamKind::blocking) append(lane, {Step::follow, last_point(*held_[i])});
    }
  }
}

std::shared_ptr<Point> Scheduler::last_point(Lane& lane) {
  if (lane.steps.empty()) return std::make_shared<Point>(Point{true, lane.buffer});
  if (lane.steps.back().kind != Step::pass) lane.steps.push_back({Step::pass, std::make_shared<Point>()});
  return lane.steps.back().point;
}

// Moving on

// For the first step of a lane. Returns whether it can leave.
bool Scheduler::issue(Lane& lane, Step& step) {
  const bool is_cancelled = queue_.fault || is_exiting_;
  try {
    switch (step.kind) {
      case Step::device:
        if (!is_cancelled) record(lane, *step.device_work);
        return true;
      case Step::pass:
        pass(lane, step.point);
        return true;
      case Step::follow:
        if (step.point->is_passed) raise(lane, step.point->buffer);
        return step.point->is_passed;
      case Step::host:
      case Step::call:
        if (step.state != Step::waiting) return step.state == Step::done;
        if (step.kind == Step::host && is_cancelled) return true;
        queue_.flush();
        if (step.kind == Step::call && queue_.has_ended(lane.buffer)) host_call_wakeup_.wake_one();
        return false;
    }
  } catch (const Failure& failure) {
    queue_.set_fault(failure.code);  // The call that asked for this may have returned long ago.
  }
  return true;
}

void Scheduler::record(Lane& lane, DeviceWork& work) {
  if (claimed_buffer_ == queue_.latest() && claimant_ != &lane) queue_.cut();
  if (!queue_.is_open())
    queue_.wait_for_oldest(mutex_, 0);  // Frees what a program that never waits has used.
  work.record(queue_);
  claimed_buffer_ = queue_.latest();
  claimant_ = &lane;
  raise(lane, claimed_buffer_);
  if (queue_.is_full()) queue_.flush();
}

void Scheduler::pass(Lane& lane, const std::shared_ptr<Point>& point) {
  point->is_passed = true;
  point->buffer = lane.buffer;
  claimant_ = nullptr;
  if (point->is_timed && !queue_.fault && !is_exiting_) queue_.timestamp({point, &point->time});
}

void Scheduler::raise(Lane& lane, uint64_t buffer) {
  lane.buffer = greater(lane.buffer, buffer);
  if (lane.kind == StreamKind::blocking) blocking_buffer_ = greater(blocking_buffer_, buffer);
}

// Leaves each lane empty, or at a step that must wait.
void Scheduler::advance() {
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t i = 0; i < held_.size();) {
      Lane& lane = *held_[i];
      for (; !lane.steps.empty() && issue(lane, lane.steps.front()); moved = true) lane.steps.pop_front();
      if (lane.steps.empty()) {
        held_.erase(held_.begin() + i);
      } else {
        i++;
      }
    }
    if (moved) {
      moved_.wake_all();
      alert_service_thread();
    }
  }
}

// Runs one piece of host work, or else waits a little for the device on behalf of one. False if neither
// helps.
bool Scheduler::help() {
  bool needs_device = false;
  for (size_t i = 0; i < held_.size(); i++) {
    Step& step = held_[i]->steps.front();
    if (step.kind == Step::follow || step.state != Step::waiting) continue;
    if (!queue_.has_ended(held_[i]->buffer)) {
      needs_device = true;
    } else if (step.kind == Step::call) {
      host_call_wakeup_.wake_one();
    } else if (nanoseconds() >= step.retry_at) {
      step.state = Step::running;
      bool is_done = true;
      try {
        if (!queue_.fault) is_done = (Unlock(mutex_), step.host_work->run());
      } catch (const Failure& failure) {
        queue_.set_fault(failure.code);
      }
      if (!is_done)
        queue_.wait_for_oldest(mutex_, 0);  // The kernel that was to end the wait may have failed.
      step.state = is_done ? Step::done : Step::waiting;
      step.retry_at = nanoseconds() + tick_ns;
      advance();
      alert_service_thread();
      return true;
    }
  }
  if (needs_device) queue_.wait_for_oldest(mutex_, is_polling() ? tick_ns : watch_ns);
  return needs_device;
}

bool Scheduler::is_polling() const {
  for (const auto& lane : held_) {
    if (lane->steps.front().retry_at) return true;
  }
  return false;
}

// Waiting

Points Scheduler::end_of(Lane& lane) {
  Lock lock(mutex_);
  Points ends = {last_point(lane)};
  if (lane.kind != StreamKind::legacy) return ends;
  ends.push_back(std::make_shared<Point>(Point{true, blocking_buffer_}));
  for (const auto& other : held_) {
    if (other->kind == StreamKind::blocking) ends.push_back(last_point(*other));
  }
  return ends;
}

Points Scheduler::end_of_all() {
  Lock lock(mutex_);
  Points ends = {std::make_shared<Point>(Point{true, queue_.latest()})};
  for (const auto& lane : held_) ends.push_back(last_point(*lane));
  return ends;
}

bool Scheduler::is_reached(const Point& point) const {
  return point.is_passed && queue_.has_ended(point.buffer);
}

bool Scheduler::has_reached(const Points& points) {
  Lock lock(mutex_);
  for (const auto& point : points) {
    if (is_reached(*point)) continue;
    queue_.flush();
    while (queue_.wait_for_oldest(mutex_, 0)) {
    }
    if (!is_reached(*point)) return false;
  }
  return true;
}

void Scheduler::wait(const Points& points) {
  Lock lock(mutex_);
  for (const auto& point : points) {
    require(!is_in_host_call || is_reached(*point), cudaErrorNotPermitted);
    while (!point->is_passed) {
      if (!help()) moved_.wait_at_most(mutex_, is_winding_down_ ? tick_ns : second_ns);
    }
    wait_for_buffer(point->buffer);
  }
}

void Scheduler::wait_for_buffer(uint64_t number) {
  queue_.flush();
  while (!queue_.has_ended(number)) queue_.wait_for_oldest(mutex_, second_ns);
}

uint64_t Scheduler::time_of(const Point& point) {
  Lock lock(mutex_);
  if (!point.time.buffer) queue_.flush();
  wait_for_buffer(point.time.buffer);
  return point.time.nanoseconds;
}

void Scheduler::let_go_of_driver() {
  Lock lock(mutex_);
  queue_.wait_for_waiters(mutex_);
}

// Faults

void Scheduler::notice_fault() {
  Lock lock(mutex_);
  if (queue_.fault) fail(sticky_error_ = queue_.fault);
}

bool Scheduler::has_fault() { return Lock(mutex_), queue_.fault != cudaSuccess; }
bool Scheduler::is_lost() { return Lock(mutex_), queue_.is_lost; }

void Scheduler::clear_errors() {
  Lock lock(mutex_);
  sticky_error_ = queue_.fault = cudaSuccess;
  queue_.is_lost = false;
}

// Exit

// Drivers and their layers take themselves apart in exit handlers, some of which they register late, and
// crash if they are still in use. Only the destructor of a main thread's variable is sure to run before them
// all.
struct Scheduler::Exit {
  struct Watched {
    Mutex mutex;
    std::vector<Scheduler*> all;
  };

  static void watch(Scheduler& scheduler) {
    Watched& watched = immortal<Watched>();
    Lock lock(watched.mutex);
    watched.all.push_back(&scheduler);
    atexit([] { tell_all(true); });
  }

  static void watch_this_thread() { [[maybe_unused]] static thread_local const Exit exit; }
  ~Exit() {
    if (is_main_thread()) tell_all(false);
  }

  static void tell_all(bool is_final) {
    Watched& watched = immortal<Watched>();
    for (Scheduler* scheduler : (Lock(watched.mutex), std::vector(watched.all)))
      scheduler->wind_down(is_final);
  }
};

// Has the service thread see the queue empty, and stop. Until the final call, the destructors of the
// program's globals may still use the device.
void Scheduler::wind_down(bool is_final) {
  if (getpid() != process_) return;
  Lock lock(mutex_);
  is_winding_down_ = true;
  is_exiting_ = is_final;
  service_wakeup_.wake_one();
  for (const uint64_t end = nanoseconds() + 2 * exit_ns; has_service_thread_ && nanoseconds() < end;)
    moved_.wait_at_most(mutex_, watch_ns);
  if (is_final) queue_.abandon();
}

// Threads

void Scheduler::start() {
  if (process_) return;
  has_service_thread_ = true;
  start_background_thread<&Scheduler::service_thread>(this);
  process_ = getpid();
  Exit::watch(*this);
}

void Scheduler::alert_service_thread() {
  Exit::watch_this_thread();
  if (!is_service_asleep_ || !(queue_.is_open() || !held_.empty())) return;
  is_service_asleep_ = false;
  service_wakeup_.wake_one();
}

void Scheduler::service_thread() {
  Lock lock(mutex_);
  while (!is_winding_down_) {
    if (queue_.is_open() && nanoseconds() - queue_.opened_at() >= tick_ns) queue_.flush();
    if (help()) continue;
    is_service_asleep_ = !queue_.is_open() && !is_polling();
    is_service_asleep_ ? service_wakeup_.wait(mutex_) : service_wakeup_.wait_at_most(mutex_, tick_ns);
  }
  if (!is_exiting_) queue_.flush();
  for (const uint64_t end = nanoseconds() + exit_ns; queue_.submitted() && nanoseconds() < end;)
    queue_.wait_for_oldest(mutex_, watch_ns);
  has_service_thread_ = false;
  moved_.wake_all();
}

// Host functions may block, so they get a thread of their own. As in CUDA, they run one at a time.
void Scheduler::host_call_thread() {
  Lock lock(mutex_);
  for (;;) {
    Step* ready = nullptr;
    for (const auto& lane : held_) {
      Step& step = lane->steps.front();
      if (!ready && step.kind == Step::call && queue_.has_ended(lane->buffer)) ready = &step;
    }
    if (!ready) {
      host_call_wakeup_.wait(mutex_);
      continue;
    }
    ready->state = Step::running;
    const cudaError_t status = queue_.fault;
    {
      Unlock unlock(mutex_);
      before_host_call_.function(before_host_call_.data, status);
      is_in_host_call = true;
      ready->host_call.function(ready->host_call.data, status);
      is_in_host_call = false;
    }
    ready->state = Step::done;
    advance();
  }
}

}  // namespace heddle::shader
