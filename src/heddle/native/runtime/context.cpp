#include "context.h"

#include <stdlib.h>
#include <string.h>

#include "logical_device.h"
#include "modules.h"
#include "support/threads.h"

namespace heddle {
namespace {

constexpr struct {
  const char* name;
  Discovery (*discover)();
} device_kinds[] = {{"cpu", discover_cpu}, {"cuda", discover_cuda}};

Discovery choose_devices() {
  const char* wanted = getenv("HEDDLE_DEVICE");
  if (!wanted || !*wanted) {
    if (!some_module_is_only_for_cpu()) {
      Discovery cards = discover_cuda();
      if (!cards.devices.empty()) return cards;
    }
    return discover_cpu();
  }
  for (const auto& kind : device_kinds) {
    if (strcmp(wanted, kind.name)) continue;
    Discovery found = kind.discover();
    if (found.devices.empty()) {
      fail(cudaErrorNoDevice, "HEDDLE_DEVICE is '%s', but %s; unset it to run on the CPU", wanted,
           found.why_none);
    }
    return found;
  }
  fail(cudaErrorNoDevice, "HEDDLE_DEVICE is '%s', but this runtime's devices are 'cpu' and 'cuda'", wanted);
}

// Zero if the variable is not set.
int logical_device_count() {
  constexpr long most = 16;
  const char* text = getenv("HEDDLE_LOGICAL_DEVICES");
  if (!text || !*text) return 0;
  char* end;
  const long count = strtol(text, &end, 10);
  if (*end || count < 1 || count > most) {
    fail(cudaErrorInitializationError,
         "HEDDLE_LOGICAL_DEVICES is '%s', but must be a whole number from 1 to %ld", text, most);
  }
  return count;
}

// As in CUDA, the list ends at the first entry that names no device. Logical devices are alike, so only the
// number matters.
int visible_count(int count) {
  const char* const list = getenv("CUDA_VISIBLE_DEVICES");
  if (!list) return count;
  unsigned seen = 0;
  char* end;
  for (const char* entry = list;; entry = end + 1) {
    const long index = strtol(entry, &end, 10);
    if (end == entry || index < 0 || index >= count || (seen >> index & 1)) break;
    seen |= 1u << index;
    if (*end != ',') break;
  }
  if (!seen)
    fail(cudaErrorNoDevice, "CUDA_VISIBLE_DEVICES is '%s', which names none of the %d logical devices", list,
         count);
  return __builtin_popcount(seen);
}

std::atomic<bool> has_devices;

// A failure is kept, so that its message is printed once and every call returns its code.
struct Contexts {
  Contexts() {
    try {
      const int logical_count = logical_device_count();
      Discovery found = choose_devices();
      if (logical_count)
        found.devices.assign(found.is_filtered ? logical_count : visible_count(logical_count),
                             +found.devices[0]);
      for (Device* device : found.devices) all.push_back(new Context(all.size(), *device, logical_count > 1));
      has_devices = true;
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

constexpr int first_uncounted_ordinal = 64;

struct UncountedContexts {
  UncountedContexts() : found(contexts()[0]->device.is_cpu() ? discover_cuda() : discover_cpu()) {
    for (Device* device : found.devices)
      all.push_back(new Context(first_uncounted_ordinal + all.size(), *device, false));
  }

  const Discovery found;
  std::vector<Context*> all;
};

std::atomic<const UncountedContexts*> uncounted;

dim3 three_attributes(Device& device, cudaDeviceAttr x) {
  return dim3(device.attribute(x), device.attribute(cudaDeviceAttr(x + 1)),
              device.attribute(cudaDeviceAttr(x + 2)));
}

thread_local int current_ordinal = 0;
thread_local ThreadContext this_thread = {};

struct ResetHandlers {
  Mutex mutex;
  std::vector<void (*)(Context&)> all;
};

}  // namespace

Context::Context(int ordinal, Device& device, bool is_logical)
    : ordinal(ordinal),
      device(device),
      logical(is_logical ? new LogicalDevice(device) : nullptr),
      max_block(three_attributes(device, cudaDevAttrMaxBlockDimX)),
      max_grid(three_attributes(device, cudaDevAttrMaxGridDimX)),
      max_threads(device.attribute(cudaDevAttrMaxThreadsPerBlock)) {}

void Context::activate() {
  device.activate();
  if (!is_in_use.load(std::memory_order_relaxed)) is_in_use = true;
}

void Context::synchronize() { logical ? logical->synchronize() : device.synchronize(); }

std::unique_ptr<Stream> Context::create_stream(StreamKind kind, int priority) {
  activate();
  return logical ? logical->create_stream(kind, priority) : device.create_stream(kind, priority);
}

bool Context::finish_work() {
  try {
    synchronize();
    return true;
  } catch (const Failure& failure) {
    if (failure.code == cudaErrorNotPermitted) throw;  // from a host function, so the work goes on
    return false;
  }
}

int context_count() { return contexts().size(); }

Context& context_at(int ordinal) {
  const std::vector<Context*>& all = contexts();
  if (size_t(ordinal) < all.size()) return *all[ordinal];
  const UncountedContexts* others = uncounted;
  const size_t index = size_t(ordinal) - first_uncounted_ordinal;
  require(others && index < others->all.size(), cudaErrorInvalidDevice);
  return *others->all[index];
}

Context& context_of_kind(const char* kind, int index) {
  const std::vector<Context*>* all = &contexts();
  if (kind && !strcmp(kind, "cpu") != all->front()->device.is_cpu()) {
    const UncountedContexts* others = uncounted = &immortal<UncountedContexts>();
    if (others->all.empty()) fail(cudaErrorNoDevice, "%s", others->found.why_none);
    all = &others->all;
  }
  if (size_t(index) >= all->size())
    fail(cudaErrorInvalidDevice, "the devices of that kind are numbered from 0 to %zu", all->size() - 1);
  return *(*all)[index];
}

Context& current_context() {
  Context& context = context_at(current_ordinal);
  ThreadContext& thread = this_thread;
  if (thread.in_driver_call) return context;
  if (!thread.handle) thread.handle = context.primary();
  if (!context.used_by_runtime && thread.handle == context.primary()) context.used_by_runtime = true;
  return context;
}

Context& active_context() {
  Context& context = current_context();
  context.activate();
  return context;
}

void set_current_context(Context& context) { make_current(context, context.primary()); }
bool devices_are_chosen() { return has_devices; }
ThreadContext& thread_context() { return this_thread; }

void make_current(Context& device, CUctx_st* context) {
  current_ordinal = device.ordinal;
  this_thread.handle = context;
}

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
