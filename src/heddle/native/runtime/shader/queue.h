// The driver's one queue. Commands gather in an open command buffer until it is flushed; buffers are numbered
// from 1, and end in that order. The scheduler's mutex guards all of it.
#pragma once

#include <deque>

#include "shader/staging.h"

namespace heddle::shader {

class Queue;

// Something to do once a command buffer has ended well.
class Sequel {
 public:
  virtual ~Sequel() = default;
  virtual void run(Queue&, Commands&) = 0;
};

struct Timestamp {
  uint64_t buffer = 0;  // that it was written in, once it has been
  uint64_t nanoseconds = 0;
};

class Queue {
 public:
  Queue(Driver& driver, Staging& staging) : driver_(driver), staging_(staging) {}

  // These add to the open buffer, and open one if need be.
  void dispatch(const std::shared_ptr<Pipeline>&, const HeddleShaderLaunch&, dim3 groups);
  void copy(const Place& to, const Place& from, const Span* spans, size_t count);  // relative to the buffers
  void copy(const Place& to, const Place& from, size_t bytes);
  void write(const Place& to, const void* data, size_t bytes);
  void fill(const Place&, size_t bytes, uint8_t value);
  void timestamp(std::shared_ptr<Timestamp>);
  void add_sequel(std::unique_ptr<Sequel>);

  // Holds on to it until all commands so far have ended.
  void keep(std::shared_ptr<void>);

  void flush();
  // Like flush(), when more work is about to follow.
  void cut();
  bool is_open() const { return bool(open_); }
  bool is_full() const;
  uint64_t opened_at() const { return opened_at_; }
  size_t submitted() const { return submitted_.size(); }

  uint64_t latest() const { return latest_; }  // the number of the newest buffer, open or not
  bool has_ended(uint64_t number) const { return number <= ended_; }
  // Lets go of the mutex while it waits for the oldest submitted buffer. Returns whether one has ended.
  bool wait_for_oldest(Mutex& held, uint64_t timeout_ns);
  // A buffer that has ended lives on while another thread still waits for it. This outlasts those threads.
  void wait_for_waiters(Mutex& held);
  // Treats all buffers as ended, and leaves them to the system.
  void abandon();

  // Only the first counts.
  void set_fault(cudaError_t);
  cudaError_t fault = cudaSuccess;
  bool is_lost = false;  // the driver itself has failed

 private:
  struct CommandBuffer {
    std::unique_ptr<Commands> commands;
    uint64_t number;
    unsigned length = 0, timestamps = 0;
    uint64_t groups = 0;
    bool has_failed = false;
    std::vector<std::shared_ptr<void>> kept = {};
    std::vector<std::unique_ptr<Sequel>> sequels = {};
  };

  class Waiter;

  CommandBuffer& open();
  Commands& next_command();
  void write_timestamps(size_t count);
  void submit(size_t timestamps);
  void retire(CommandBuffer&);
  void lose(cudaError_t);

  Driver& driver_;
  Staging& staging_;
  std::shared_ptr<CommandBuffer> open_;
  std::deque<std::shared_ptr<CommandBuffer>> submitted_;
  std::vector<std::shared_ptr<Timestamp>> unwritten_;  // those that come after all commands so far
  uint64_t latest_ = 0, ended_ = 0, opened_at_ = 0;
  unsigned waiters_ = 0;
  Condition last_waiter_left_;
};

}  // namespace heddle::shader
