#include "context.h"

#include <stdlib.h>
#include <string.h>

#include "logical_device.h"
#include "modules.h"
#include "support/threads.h"

namespace heddle {
namespace {

constexpr struct Kind {
  const char* name;
  Discovery (*discover)();
} kinds[] = {
    {"cpu", discover_cpu}, {"cuda", discover_cuda}, {"vulkan", discover_vulkan}, {"metal", discover_metal}};

const Kind* find_kind(const char* name) {
  for (const Kind& kind : kinds) {
    if (!strcmp(name, kind.name)) return &kind;
  }
  return nullptr;
}

struct Choice {
  const char* kind;
  Discovery found;
};

Choice choose_devices() {
  const char* wanted = getenv("HEDDLE_DEVICE");
  if (is_checking()) {
    if (wanted && *wanted && strcmp(wanted, "cpu"))
      fail(cudaErrorNoDevice, "HEDDLE_DEVICE is '%s', but the checker runs only on the CPU; unset it",
           wanted);
    return {"cpu", discover_cpu()};
  }
  if (!wanted || !*wanted) {
    if (!some_module_is_only_for_cpu()) {
      Discovery cards = find_kind("cuda")->discover();
      if (!cards.devices.empty()) return {"cuda", cards};
    }
    return {"cpu", discover_cpu()};
  }
  const Kind* const kind = find_kind(wanted);
  if (!kind) {
    fail(cudaErrorNoDevice,
         "HEDDLE_DEVICE is '%s', but this runtime's devices are 'cpu', 'cuda', 'vulkan' and 'metal'", wanted);
  }
  Discovery found = kind->discover();
  if (found.devices.empty()) {
    fail(cudaErrorNoDevice, "HEDDLE_DEVICE is '%s', but %s%s to run on the CPU", wanted, found.why_none,
         strchr(found.why_none, ';') ? ", or unset the variable" : "; unset it");
  }
  return {kind->name, found};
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
      auto [kind, found] = choose_devices();
      if (logical_count)
        found.devices.assign(found.is_filtered ? logical_count : visible_count(logical_count),
                             +found.devices[0]);
      for (Device* device : found.devices)
        all.push_back(new Context(all.size(), kind, *device, logical_count > 1));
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

// The devices of a kind that was not chosen. Each kind has a range of ordinals, after the chosen devices'.
struct UncountedContexts {
  static constexpr size_t ordinals_of_a_kind = 64;

  explicit UncountedContexts(const Kind& kind) : found(kind.discover()) {
    const size_t first = (&kind - kinds + 1) * ordinals_of_a_kind;
    for (Device* device : found.devices)
      all.push_back(new Context(first + all.size(), kind.name, *device, false));
  }

  const Discovery found;
  std::vector<Context*> all;
};

std::atomic<const UncountedContexts*> uncounted[std::size(kinds)];

const UncountedContexts& discover_uncounted(const Kind& kind) {
  static Mutex mutex;
  Lock lock(mutex);
  auto& known = uncounted[&kind - kinds];
  if (!known) known = new UncountedContexts(kind);
  return *known;
}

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

bool is_checking() {
  static const bool settled = [] {
    const char* const asked = getenv("HEDDLE_CHECK");
    return (asked && !strcmp(asked, "1")) || some_module_is_checked();
  }();
  return settled;
}

Context::Context(int ordinal, const char* kind, Device& device, bool is_logical)
    : ordinal(ordinal),
      kind(kind),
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
  const size_t kind = size_t(ordinal) / UncountedContexts::ordinals_of_a_kind - 1;
  const size_t index = size_t(ordinal) % UncountedContexts::ordinals_of_a_kind;
  const UncountedContexts* others = kind < std::size(kinds) ? +uncounted[kind] : nullptr;
  require(others && index < others->all.size(), cudaErrorInvalidDevice);
  return *others->all[index];
}

Context& context_of_kind(const char* kind, int index) {
  const std::vector<Context*>* all = &contexts();
  if (kind && strcmp(kind, all->front()->kind)) {
    const UncountedContexts& others = discover_uncounted(required(find_kind(kind)));
    if (others.all.empty()) fail(cudaErrorNoDevice, "%s", others.found.why_none);
    all = &others.all;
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
