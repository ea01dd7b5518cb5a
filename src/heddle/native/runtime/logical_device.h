// One of several devices that a program sees where the machine has one (HEDDLE_LOGICAL_DEVICES).
//
// They share the real device's memory and processors. What each needs of its own is a legacy stream, and a
// way to wait for its work alone. So all their streams are non-blocking ones of the real device, and events
// give the legacy stream its order.
#pragma once

#include <atomic>

#include "device.h"
#include "support/threads.h"

namespace heddle {

class LogicalDevice {
 public:
  explicit LogicalDevice(Device& real) : real_(real) {}

  std::unique_ptr<Stream> create_stream(StreamKind, int priority);
  void synchronize();
  // Its streams have been destroyed.
  void reset();

  void set_access(int peer, bool enabled);

 private:
  struct Queue;
  class OrderedStream;

  void order_with_legacy_stream(Queue&);
  void forget_finished_queues();

  Device& real_;
  Mutex mutex_;
  std::vector<std::shared_ptr<Queue>> queues_;  // A queue outlives its stream until its work is done.
  std::atomic<unsigned> peers_{0};
};

}  // namespace heddle
