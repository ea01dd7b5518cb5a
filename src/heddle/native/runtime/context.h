// Which devices this process uses, and which of them each thread is on.
#pragma once

#include <atomic>

#include "device.h"

namespace heddle {

class LogicalDevice;

// What the API keeps for one device.
struct Context {
  Context(int ordinal, Device& device, bool is_logical);

  // As the Device's, but for this context alone.
  void activate();
  void synchronize();
  std::unique_ptr<Stream> create_stream(StreamKind, int priority);

  const int ordinal;
  Device& device;
  LogicalDevice* const logical;  // null unless contexts share the device

  // Every launch is checked against these, so they are read once.
  const dim3 max_block, max_grid;
  const unsigned max_threads;

  std::atomic<bool> is_in_use{false};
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

}  // namespace heddle
