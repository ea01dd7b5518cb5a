// What a thread needs to run blocks: their memory, and a way out when a kernel faults.
#pragma once

#include <pthread.h>
#include <signal.h>

#include <atomic>

#include "cpu/block.h"
#include "cpu/residents.h"
#include "cpu/stack_switch.h"

namespace heddle::cpu {

class Services;

class alignas(128) Worker {
 public:
  static constexpr int interrupt_signal = SIGURG;  // Unexpected, it is ignored, and debuggers let it pass.

  Worker(unsigned index, unsigned count, Services&);

  static Worker& of(const HeddleThread* thread) { return Block::of(thread).owner; }
  // The worker whose kernel this thread is in, if any. Safe in a signal handler.
  static Worker* current();

  // These four are called under the scheduler's mutex.
  void bind_to_this_thread();
  void unbind() { bound_ = false; }
  // Makes a worker that is in a kernel leave it as soon as it can.
  void interrupt();
  // Prints the fault that ended run(), and returns its code.
  cudaError_t report_fault() const;

  // Sets up for the grid and calls `body`, which runs blocks. Returns false after a fault or an
  // interruption.
  template <class Body>
  bool run(const Grid& launch, Body body) {
    return run(launch, invoke<Body>, &body);
  }
  // Serves for every block of a kernel whose blocks never wait for one another.
  Block& block() { return block_; }
  // Says which block a fault belongs to.
  void switch_to(const Block& block) { running_ = &block; }

  // Leaves the kernel, from any depth and any fiber. `what` completes "kernel K ...".
  [[noreturn]] void abandon(cudaError_t code, const char* what);
  // The same for a signal handler, which must return to __heddle_resume with the result.
  Suspended abandon_later(cudaError_t code, const char* what, const void* address = nullptr);
  bool is_on_stack(const void* address) const { return running_->is_on_stack(address); }
  bool should_leave() const { return interrupted_ && !in_library_; }

  // Calls into the C library on the thread's own stack, and holds off interruption, so that neither an
  // overflow nor another block's fault can leave one of its locks held.
  template <class Function>
  void call_library(Function function) {
    call_library(invoke<Function>, &function);
  }

  Services& services;
  Residents residents;

 private:
  template <class Function>
  static void invoke(void* function) {
    (*static_cast<Function*>(function))();
  }
  bool run(const Grid&, void (*body)(void*), void* argument);
  void call_library(void (*function)(void*), void* argument);

  Block block_;
  const Block* running_ = &block_;
  Suspended thread_stack_ = nullptr;

  pthread_t thread_ = {};
  bool bound_ = false;
  std::atomic<bool> interrupted_{false}, in_library_{false};

  struct {
    cudaError_t code;
    const char* what;
    const void* address;
  } fault_ = {};
};

}  // namespace heddle::cpu
