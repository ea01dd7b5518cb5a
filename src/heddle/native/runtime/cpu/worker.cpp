#include "cpu/worker.h"

#include <stdio.h>

#include "cpu/signals.h"
#include "entry_points.h"
#include "support/float_mode.h"
#include "support/sanitizers.h"

namespace heddle::cpu {
namespace {

// A key rather than thread_local, whose first use in a shared library may call malloc.
pthread_key_t current_worker;

}  // namespace

Worker::Worker(unsigned index, unsigned count, Services& services)
    : services(services), residents(*this), block_(*this, index, count) {
  static const bool ready = !pthread_key_create(&current_worker, nullptr) && catch_kernel_signals();
  require(ready, cudaErrorOperatingSystem);
}

Worker* Worker::current() { return static_cast<Worker*>(pthread_getspecific(current_worker)); }

void Worker::bind_to_this_thread() {
  thread_ = pthread_self();
  bound_ = true;
  interrupted_.store(false, std::memory_order_relaxed);
}

void Worker::interrupt() {
  if (!bound_) return;
  interrupted_ = true;
  send_interrupt(thread_);
}

bool Worker::run(const Grid& launch, void (*body)(void*), void* argument) {
  fault_.code = cudaSuccess;
  running_ = &block_;
  if (!block_.prepare(launch) || !give_thread_a_signal_stack()) {
    abandon_later(cudaErrorLaunchOutOfResources, "needs more private memory than the system will give");
    return false;
  }
  const FloatMode mode(launch.kernel.flags & HEDDLE_FLUSH_DENORMALS);
  struct Body {
    Worker& worker;
    void (*function)(void*);
    void* argument;
  };
  auto enter = [](void* closure) {
    const Body& body = *static_cast<Body*>(closure);
    // Only now is there somewhere for a signal handler to return to.
    pthread_setspecific(current_worker, &body.worker);
    if (!body.worker.interrupted_) body.function(body.argument);
    pthread_setspecific(current_worker, nullptr);
    return body.worker.thread_stack_;
  };
  Body closure = {*this, body, argument};
  [[maybe_unused]] const Unwatched
      unwatched;  // It would see a kernel's memcpy, and not the atomics round it.
  __heddle_run_on_stack(&thread_stack_, block_.stack_top(), enter, &closure);
  return fault_.code == cudaSuccess;
}

void Worker::call_library(void (*function)(void*), void* argument) {
  struct Call {
    void (*function)(void*);
    void* argument;
    Suspended caller;
  } call = {function, argument, nullptr};
  auto enter = [](void* closure) {
    const Call& call = *static_cast<Call*>(closure);
    call.function(call.argument);
    return call.caller;
  };
  in_library_ = true;
  __heddle_run_on_stack(&call.caller, reinterpret_cast<char*>(thread_stack_), enter, &call);
  in_library_ = false;
  if (interrupted_) abandon(cudaErrorLaunchFailure, "was interrupted");
}

void Worker::abandon(cudaError_t code, const char* what) { __heddle_resume(abandon_later(code, what)); }

Suspended Worker::abandon_later(cudaError_t code, const char* what, const void* address) {
  pthread_setspecific(current_worker, nullptr);
  in_library_ = false;
  fault_ = {code, what, address};
  return thread_stack_;
}

cudaError_t Worker::report_fault() const {
  char address[32] = "";
  if (fault_.address) snprintf(address, sizeof address, " (%p)", fault_.address);
  const uint32_t* index = running_->index;
  report("kernel %s, in block [%u,%u,%u], %s%s", Demangled(block_.launch().kernel.name).c_str(), index[0],
         index[1], index[2], fault_.what, address);
  return fault_.code;
}

}  // namespace heddle::cpu

namespace heddle {

void api::__heddle_cpu_trap(HeddleTrap reason) {
  cpu::Worker& worker = *cpu::Worker::current();
  if (reason == HEDDLE_TRAP_ASSERT) worker.abandon(cudaErrorAssert, "failed an assertion");
  if (reason == HEDDLE_TRAP_SPLIT_WARP) {
    worker.abandon(
        cudaErrorLaunchFailure,
        "needs HEDDLE_ENGINE=fiber at build time: the lanes of a warp met at different warp operations");
  }
  worker.abandon(cudaErrorLaunchFailure, "trapped");
}

}  // namespace heddle
