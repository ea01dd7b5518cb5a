// Primary and created contexts, and each thread's stack of them.
#include "driver_api/contexts.h"

#include <map>

#include "api/handles.h"

namespace heddle {
namespace {

struct CreatedContext {
  Context& context;
  std::atomic<unsigned> flags;
};

// Unlike other handles, these outlive a reset of the device.
auto& created() { return immortal<HandleTable<CUcontext, CreatedContext>>(); }

struct Ownership {
  struct Entry {
    Resource resource;
    CUcontext owner;
    Context* device;
  };
  using Key = std::pair<const void*, uintptr_t>;
  static Key key(const Resource& resource) { return {resource.handle, uintptr_t(resource.destroy)}; }

  Ownership() {
    at_reset([](Context& device) {
      immortal<Ownership>().take([&](const Entry& entry) { return entry.device == &device; });
    });
  }

  template <class Test>
  std::vector<Resource> take(Test test) {
    Lock lock(mutex);
    std::vector<Resource> taken;
    for (auto entry = entries.begin(); entry != entries.end();) {
      const bool wanted = test(entry->second);
      if (wanted) taken.push_back(entry->second.resource);
      entry = wanted ? entries.erase(entry) : std::next(entry);
    }
    return taken;
  }

  Mutex mutex;
  std::map<Key, Entry> entries;
};

Ownership& ownership() { return immortal<Ownership>(); }

// How many hold each device through the driver API.
struct Users {
  int primary = 0;
  int created = 0;
};

struct UserCounts {
  Mutex mutex;
  std::map<Context*, Users> by_device;
};

// Applies `change` under the lock, and returns the counts after it.
template <class Change>
Users count_users(Context& device, Change change) {
  UserCounts& counts = immortal<UserCounts>();
  Lock lock(counts.mutex);
  Users& users = counts.by_device[&device];
  change(users);
  return users;
}

// The contexts below the current one. A plain list, because global destructors may still use it.
struct Suspended {
  CUcontext context;
  Context& device;
  Suspended* below;
};
thread_local Suspended* suspended = nullptr;

Context* device_of_primary(CUcontext handle) {
  for (int ordinal = 0; ordinal < context_count(); ordinal++) {
    if (context_at(ordinal).primary() == handle) return &context_at(ordinal);
  }
  return nullptr;
}

void push(CUcontext handle) {
  Context& device = context_named(handle);
  if (CUcontext current = thread_context().handle)
    suspended = new Suspended{current, current_context(), suspended};
  make_current(device, handle);
}

void pop() {
  thread_context().handle = nullptr;
  if (const std::unique_ptr<Suspended> top{suspended}) {
    make_current(top->device, top->context);
    suspended = top->below;
  }
}

// Leaves the thread's context as it was.
void reset(Context& device) {
  struct Restore {
    Context& device;
    CUcontext context;
    ~Restore() { make_current(device, context); }
  } restore{current_context(), thread_context().handle};
  make_current(device, device.primary());
  api::cudaDeviceReset();
}

// Destroys what the context owns. Other libraries in the process may share a card's primary context, so the
// device is reset only if a fault has made it useless to all, and nothing here holds it any more.
void tear_down(CUcontext handle, Context& device, Users left) {
  const bool faulted = !device.finish_work();
  if (faulted && !left.primary && !left.created && !device.used_by_runtime) return reset(device);
  for (const Resource& resource :
       ownership().take([&](const auto& entry) { return entry.owner == handle; })) {
    try {
      resource.destroy(resource);
    } catch (const Failure&) {
    }
  }
}

void check_flags(unsigned flags) {
  const unsigned schedule = flags & CU_CTX_SCHED_MASK;
  require(!(flags & ~CU_CTX_FLAGS_MASK) && !(schedule & (schedule - 1)));
}

void set_primary_flags(Context& device, unsigned flags) {
  check_flags(flags);
  device.device.set_flags(flags);
  device.flags = flags;
}

CUcontext given_or_current(CUcontext handle) {
  handle ? context_named(handle) : bound_context();
  return handle ? handle : thread_context().handle;
}

}  // namespace

void require_initialized() { require(devices_are_chosen(), cudaErrorInitializationError); }

Context& context_of_device(CUdevice device) {
  require_initialized();
  return context_at(device);
}

Context& context_named(CUcontext handle) {
  require_initialized();
  if (Context* device = device_of_primary(handle)) return *device;
  const auto found = created().find_or_null(handle);
  require(found != nullptr, handle ? cudaErrorContextIsDestroyed : cudaErrorDeviceUninitialized);
  return found->context;
}

Context& bound_context() {
  require_initialized();
  const CUcontext handle = thread_context().handle;
  require(handle, cudaErrorDeviceUninitialized);
  Context& device = current_context();
  require(handle == device.primary() || created().find_or_null(handle), cudaErrorContextIsDestroyed);
  return device;
}

void give_to_current_context(const Resource& resource) {
  const Ownership::Entry entry = {resource, thread_context().handle, &current_context()};
  Lock lock(ownership().mutex);
  ownership().entries[Ownership::key(resource)] = entry;
}

void disown(const Resource& resource) {
  Lock lock(ownership().mutex);
  ownership().entries.erase(Ownership::key(resource));
}

CUcontext owner_of(const Resource& resource, Context& device) {
  Lock lock(ownership().mutex);
  auto found = ownership().entries.find(Ownership::key(resource));
  const bool owned = found != ownership().entries.end() && found->second.resource.serial == resource.serial;
  return owned ? found->second.owner : device.primary();
}

// Primary contexts

void api::cuDevicePrimaryCtxRetain(CUcontext* result, CUdevice ordinal) {
  Context& device = context_of_device(ordinal);
  required(result) = device.primary();
  count_users(device, [](Users& users) { users.primary++; });
}

void api::cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  Context& device = context_of_device(ordinal);
  const Users left = count_users(device, [](Users& users) {
    require(users.primary > 0, cudaErrorDeviceUninitialized);
    users.primary--;
  });
  if (!left.primary && !device.used_by_runtime) tear_down(device.primary(), device, left);
}

void api::cuDevicePrimaryCtxReset(CUdevice ordinal) {
  Context& device = context_of_device(ordinal);
  const Users users = count_users(device, [](Users&) {});
  // A reset would take the objects of created contexts too.
  users.created ? tear_down(device.primary(), device, users) : reset(device);
}

void api::cuDevicePrimaryCtxSetFlags(CUdevice ordinal, unsigned flags) {
  set_primary_flags(context_of_device(ordinal), flags);
}

void api::cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  Context& device = context_of_device(ordinal);
  required(flags) = device.flags;
  required(active) = device.used_by_runtime || count_users(device, [](Users&) {}).primary;
}

// Created contexts

void api::cuCtxCreate(CUcontext* result, unsigned flags, CUdevice ordinal) {
  Context& device = context_of_device(ordinal);
  require(result);
  check_flags(flags);
  device.activate();
  *result = created().add(std::shared_ptr<CreatedContext>(new CreatedContext{device, {flags}}));
  count_users(device, [](Users& users) { users.created++; });
  push(*result);
}

void api::cuCtxDestroy(CUcontext handle) {
  require_initialized();
  require(handle);
  Context& device = context_named(handle);
  require(created().remove(handle), cudaErrorDeviceUninitialized);
  if (thread_context().handle == handle) pop();
  tear_down(handle, device, count_users(device, [](Users& users) { users.created--; }));
}

void api::cuCtxDetach(CUcontext handle) { api::cuCtxDestroy(handle); }

// The stack

void api::cuCtxPushCurrent(CUcontext handle) {
  require_initialized();
  require(handle);
  push(handle);
}

void api::cuCtxPopCurrent(CUcontext* result) {
  require_initialized();
  require(thread_context().handle, cudaErrorDeviceUninitialized);
  if (result) *result = thread_context().handle;
  pop();
}

void api::cuCtxSetCurrent(CUcontext handle) {
  require_initialized();
  handle ? make_current(context_named(handle), handle) : pop();
}

void api::cuCtxGetCurrent(CUcontext* result) {
  require_initialized();
  required(result) = thread_context().handle;
}

// The current context

void api::cuCtxGetDevice(CUdevice* device) { required(device) = bound_context().ordinal; }

void api::cuCtxGetFlags(unsigned* flags) {
  Context& device = bound_context();
  const auto own = created().find_or_null(thread_context().handle);
  required(flags) = own ? own->flags : device.flags;
}

void api::cuCtxSetFlags(unsigned flags) {
  Context& device = bound_context();
  const auto own = created().find_or_null(thread_context().handle);
  if (!own) return set_primary_flags(device, flags);
  check_flags(flags);
  own->flags = flags;
}

void api::cuCtxGetId(CUcontext handle, unsigned long long* id) {
  required(id) = uintptr_t(given_or_current(handle));
}

void api::cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  given_or_current(handle);
  required(version) = 3020;  // The calls with 64-bit sizes came with CUDA 3.2.
}

void api::cuCtxSynchronize() {
  bound_context();
  api::cudaDeviceSynchronize();
}

void api::cuCtxGetLimit(size_t* value, CUlimit limit) {
  bound_context();
  api::cudaDeviceGetLimit(value, cudaLimit(limit));
}

void api::cuCtxSetLimit(CUlimit limit, size_t value) {
  bound_context();
  api::cudaDeviceSetLimit(cudaLimit(limit), value);
}

void api::cuCtxGetCacheConfig(CUfunc_cache* config) {
  required(config) = CUfunc_cache(bound_context().cache_preference.load());
}

void api::cuCtxSetCacheConfig(CUfunc_cache config) {
  bound_context();
  api::cudaDeviceSetCacheConfig(cudaFuncCache(config));
}

void api::cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  bound_context();
  required(config) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
}

void api::cuCtxSetSharedMemConfig(CUsharedconfig config) {
  bound_context();
  api::cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(config));
}

void api::cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  bound_context();
  api::cudaDeviceGetStreamPriorityRange(least, greatest);
}

void api::cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  require(&bound_context() != &context_named(peer), cudaErrorPeerAccessUnsupported);
  api::cudaDeviceEnablePeerAccess(context_named(peer).ordinal, flags);
}

void api::cuCtxDisablePeerAccess(CUcontext peer) {
  bound_context();
  api::cudaDeviceDisablePeerAccess(context_named(peer).ordinal);
}

void api::cuProfilerStart() {
  bound_context();
  api::cudaProfilerStart();
}

void api::cuProfilerStop() {
  bound_context();
  api::cudaProfilerStop();
}

}  // namespace heddle
