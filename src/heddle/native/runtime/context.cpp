#include "context.h"

#include <stdlib.h>
#include <string.h>

#include "modules.h"
#include "support/threads.h"

namespace heddle {
namespace {

constexpr struct {
  const char* name;
  Discovery (*discover)();
} device_kinds[] = {{"cpu", discover_cpu}, {"cuda", discover_cuda}};

std::vector<Device*> choose_devices() {
  const char* wanted = getenv("HEDDLE_DEVICE");
  if (!wanted || !*wanted) {
    if (!some_module_is_only_for_cpu()) {
      Discovery cards = discover_cuda();
      if (!cards.devices.empty()) return cards.devices;
    }
    return discover_cpu().devices;
  }
  for (const auto& kind : device_kinds) {
    if (strcmp(wanted, kind.name)) continue;
    Discovery found = kind.discover();
    if (found.devices.empty()) {
      fail(cudaErrorNoDevice, "HEDDLE_DEVICE is '%s', but %s; unset it to run on the CPU", wanted,
           found.why_none);
    }
    return found.devices;
  }
  fail(cudaErrorNoDevice, "HEDDLE_DEVICE is '%s', but this runtime's devices are 'cpu' and 'cuda'", wanted);
}

// A failure is kept, so that its message is printed once and every call returns its code.
struct Contexts {
  Contexts() {
    try {
      for (Device* device : choose_devices()) all.push_back(new Context(all.size(), *device));
    } catch (const Failure& failure) {
      error = failure.code;
    }
  }

  std::vector<Context*> all;
  cudaError_t error = cudaSuccess;
};

const std::vector<Context*>& contexts() {
  const Contexts& chosen = immortal<Contexts>();
  require(chosen.error == cudaSuccess, chosen.error);
  return chosen.all;
}

dim3 three_attributes(Device& device, cudaDeviceAttr x) {
  return dim3(device.attribute(x), device.attribute(cudaDeviceAttr(x + 1)),
              device.attribute(cudaDeviceAttr(x + 2)));
}

thread_local int current_ordinal = 0;

struct ResetHandlers {
  Mutex mutex;
  std::vector<void (*)(Context&)> all;
};

}  // namespace

Context::Context(int ordinal, Device& device)
    : ordinal(ordinal),
      device(device),
      max_block(three_attributes(device, cudaDevAttrMaxBlockDimX)),
      max_grid(three_attributes(device, cudaDevAttrMaxGridDimX)),
      max_threads(device.attribute(cudaDevAttrMaxThreadsPerBlock)) {}

int context_count() { return contexts().size(); }

Context& context_at(int ordinal) {
  const std::vector<Context*>& all = contexts();
  require(size_t(ordinal) < all.size(), cudaErrorInvalidDevice);
  return *all[ordinal];
}

Context& current_context() { return context_at(current_ordinal); }

Context& active_context() {
  Context& context = current_context();
  context.device.activate();
  return context;
}

void set_current_context(Context& context) { current_ordinal = context.ordinal; }

void at_reset(void (*destroy)(Context&)) {
  ResetHandlers& handlers = immortal<ResetHandlers>();
  Lock lock(handlers.mutex);
  handlers.all.push_back(destroy);
}

void run_reset_handlers(Context& context) {
  ResetHandlers& handlers = immortal<ResetHandlers>();
  const auto all = (Lock(handlers.mutex), handlers.all);
  for (auto destroy : all) destroy(context);
}

}  // namespace heddle
