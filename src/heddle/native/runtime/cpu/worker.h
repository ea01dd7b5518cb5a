// What a thread needs to run blocks: a stack, shared memory, scratch, fibers, and a way out when a kernel
// faults.
#pragma once

#include <pthread.h>
#include <signal.h>

#include <atomic>

#include "abi.h"
#include "cpu/fibers.h"
#include "cpu/pages.h"
#include "cpu/stack_switch.h"
#include "driver_types.h"

namespace heddle::cpu {

class Services;

// A launch, as a worker runs it.
struct Grid {
  const HeddleCpuKernel& kernel;
  const HeddleCpuVersion& version;
  dim3 blocks;
  dim3 threads;
  uint32_t dynamic_shared_bytes;
  uint64_t scratch_bytes;
  uint64_t thread_stack_bytes;
  const void* parameters;
};

// It is its own HeddleBlock, so that device code leads back to it with no thread-local lookup.
class alignas(128) Worker : public HeddleBlock {
 public:
  static constexpr int interrupt_signal = SIGURG;  // Unexpected, it is ignored, and debuggers let it pass.

  Worker(unsigned index, unsigned count, Services&);

  static Worker& of(const HeddleThread* thread) {
    return static_cast<Worker&>(const_cast<HeddleBlock&>(*thread->block));
  }
  // The worker whose kernel this thread is in, if any. Safe in a signal handler.
  static Worker* current();

  // These four are called under the scheduler's mutex.
  void bind_to_this_thread();
  void unbind() { bound_ = false; }
  // Makes a worker that is in a kernel leave it as soon as it can.
  void interrupt();
  // Prints the fault that ended run(), and returns its code.
  cudaError_t report_fault() const;

  // Sets up for the grid and calls `body`, which calls run_blocks. Returns false after a fault or an
  // interruption.
  template <class Body>
  bool run(const Grid& launch, Body body) {
    return run(launch, invoke<Body>, &body);
  }
  void run_blocks(uint64_t begin, uint64_t end);

  // Leaves the kernel, from any depth and any fiber. `what` completes "kernel K ...".
  [[noreturn]] void abandon(cudaError_t code, const char* what);
  // The same for a signal handler, which must return to __heddle_resume with the result.
  Suspended abandon_later(cudaError_t code, const char* what, const void* address = nullptr);
  bool is_on_stack(const void* address) const;
  bool should_leave() const { return interrupted_ && !in_library_; }

  // Calls into the C library on the thread's own stack, and holds off interruption, so that neither an
  // overflow nor another block's fault can leave one of its locks held.
  template <class Function>
  void call_library(Function function) {
    call_library(invoke<Function>, &function);
  }

  Services& services;
  Fibers fibers;

 private:
  template <class Function>
  static void invoke(void* function) {
    (*static_cast<Function*>(function))();
  }
  bool run(const Grid&, void (*body)(void*), void* argument);
  void call_library(void (*function)(void*), void* argument);
  bool prepare(const Grid&);

  const Grid* grid_ = nullptr;
  Pages stack_, shared_, scratch_;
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
