// Which devices this process uses, and which of them each thread is on.
#pragma once

#include <atomic>

#include "device.h"

struct CUctx_st;

namespace heddle {

class LogicalDevice;

// What the API keeps for one device.
struct Context {
  Context(int ordinal, const char* kind, Device& device, bool is_logical);

  // As the Device's, but for this context alone.
  void activate();
  void synchronize();
  std::unique_ptr<Stream> create_stream(StreamKind, int priority);

  // The driver API's name for the context that the runtime API works in.
  CUctx_st* primary() { return reinterpret_cast<CUctx_st*>(this); }
  // Waits for all work, before something that it may use is destroyed. Returns false if the device has
  // failed.
  bool finish_work();

  const int ordinal;
  const char* const kind;  // as in HEDDLE_DEVICE
  Device& device;
  LogicalDevice* const logical;  // null unless contexts share the device

  // Every launch is checked against these, so they are read once.
  const dim3 max_block, max_grid;
  const unsigned max_threads;

  std::atomic<bool> is_in_use{false};
  std::atomic<bool> used_by_runtime{false};  // which then holds the primary context until a reset
  std::atomic<unsigned> flags{0};
  std::atomic<cudaFuncCache> cache_preference{cudaFuncCachePreferNone};
};

// Has `destroy` called whenever a device is reset, after its work has ended and before its memory goes.
void at_reset(void (*destroy)(Context&));
void run_reset_handlers(Context&);

// The first use of any of these chooses the devices, as HEDDLE_DEVICE says.
int context_count();
Context& context_at(int ordinal);
Context& current_context();
// The current context, ready for work.
Context& active_context();
void set_current_context(Context&);
bool devices_are_chosen();
// A null `kind` is the chosen one. Devices of other kinds have ordinals too, but are not counted.
Context& context_of_kind(const char* kind, int index);

// The calling thread, as the driver API sees it. With no context, the runtime API takes the primary one.
struct ThreadContext {
  CUctx_st* handle;
  bool in_driver_call;
};
ThreadContext& thread_context();
void make_current(Context&, CUctx_st*);

// Marks the runtime's functions as working for the driver API, which never takes a context by itself.
class DriverCall {
 public:
  DriverCall() : outer_(thread_context().in_driver_call) { thread_context().in_driver_call = true; }
  ~DriverCall() { thread_context().in_driver_call = outer_; }

 private:
  const bool outer_;
};

}  // namespace heddle
