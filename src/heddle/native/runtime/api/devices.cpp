// Choosing, configuring, synchronising and resetting devices.
#include "api/events.h"
#include "api/memory.h"
#include "api/streams.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "graphs/executable.h"
#include "logical_device.h"
#include "modules.h"
#include "pools/pools.h"

namespace heddle {
namespace {

void set_flags(Context& context, unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require(!(flags & ~cudaDeviceMask) && !(schedule & (schedule - 1)));
  context.device.set_flags(flags);
  context.flags = flags;
}

void set_peer_access(int peer, bool enabled) {
  Context &context = active_context(), &other = context_at(peer);
  if (context.logical) return context.logical->set_access(peer, enabled);
  context.device.set_access(other.device, enabled);
}

// Its work has ended.
void clear(Context& context) {
  abandon_captures(context);
  destroy_executables(context);
  destroy_graphs(context);
  run_reset_handlers(context);
  destroy_streams(context);
  destroy_events(context);
  release_allocations(context);
  destroy_pools(context);
  unload_modules(context);
  if (context.logical) context.logical->reset();
  context.used_by_runtime = false;
  context.flags = 0;
  context.cache_preference = cudaFuncCachePreferNone;
  context.is_in_use = false;
}

}  // namespace

// Programs ask for the driver's version to learn which calls they may make, and that is up to this runtime.
void api::cudaDriverGetVersion(int* version) { required(version) = CUDART_VERSION; }
void api::cudaRuntimeGetVersion(int* version) { required(version) = CUDART_VERSION; }

void api::cudaGetDeviceCount(int* count) {
  required(count) = 0;
  *count = context_count();
}

void api::cudaGetDevice(int* device) { required(device) = current_context().ordinal; }

void api::cudaSetDevice(int device) {
  set_current_context(context_at(device));
  active_context();
}

void api::cudaGetDeviceFlags(unsigned* flags) {
  required(flags) = current_context().flags | cudaDeviceMapHost;
}

void api::cudaSetDeviceFlags(unsigned flags) { set_flags(current_context(), flags); }

void api::cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  require(flags <= cudaInitDeviceFlagsAreValid);
  Context& context = context_at(device);
  if (flags) set_flags(context, device_flags);
  context.activate();
}

void api::cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  require(unsigned(limit) <= cudaLimitPersistingL2CacheSize);
  required(value) = active_context().device.limit(limit);
}

void api::cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  require(unsigned(limit) <= cudaLimitPersistingL2CacheSize);
  require(limit != cudaLimitMaxL2FetchGranularity || value <= 128);
  active_context().device.set_limit(limit, value);
}

void api::cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  required(config) = active_context().cache_preference;
}

void api::cudaDeviceSetCacheConfig(cudaFuncCache config) {
  require(unsigned(config) <= cudaFuncCachePreferEqual);
  Context& context = active_context();
  context.device.prefer_cache(config);
  context.cache_preference = config;
}

// Banks have been four bytes wide, whatever is asked for, since compute capability 5.0.
void api::cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  required(config) = cudaSharedMemBankSizeFourByte;
}
void api::cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  require(unsigned(config) <= cudaSharedMemBankSizeEightByte);
}

void api::cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  Device &from = context_at(device).device, &to = context_at(peer).device;
  required(can) = device != peer && (&from == &to || from.can_access(to));
}

void api::cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  require(flags == 0);
  require(peer != current_context().ordinal, cudaErrorInvalidDevice);
  set_peer_access(peer, true);
}

void api::cudaDeviceDisablePeerAccess(int peer) {
  require(peer != current_context().ordinal, cudaErrorPeerAccessNotEnabled);
  set_peer_access(peer, false);
}

void api::cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  require(attribute >= cudaDevP2PAttrPerformanceRank && attribute <= cudaDevP2PAttrCudaArrayAccessSupported);
  require(device != peer, cudaErrorInvalidDevice);
  Context &from = context_at(device), &to = context_at(peer);
  required(value) = from.logical ? attribute != cudaDevP2PAttrPerformanceRank
                                 : from.device.peer_attribute(attribute, to.device);
}

// Access policies are not passed on, so no cache line ever persists.
void api::cudaCtxResetPersistingL2Cache() { active_context(); }

void api::cudaDeviceSynchronize() {
  Context& context = current_context();
  require_no_capture(context);
  context.synchronize();
  shrink_pools(context);
}

// Logical devices share one real one, which is reset with the last of them. A fault stops them all, so it
// resets them all.
void api::cudaDeviceReset() {
  Context& context = current_context();
  bool has_failed = false;
  try {
    context.synchronize();
  } catch (const Failure& failure) {
    if (failure.code == cudaErrorNotPermitted)
      throw;  // Any other error is one that a reset is meant to clear.
    has_failed = true;
  }
  clear(context);
  for (int ordinal = 0; context.logical && ordinal < context_count(); ordinal++) {
    Context& sibling = context_at(ordinal);
    if (sibling.is_in_use && !has_failed) return;
    if (sibling.is_in_use) clear(sibling);
  }
  context.device.reset();
}

void api::cudaThreadSynchronize() { api::cudaDeviceSynchronize(); }
void api::cudaThreadExit() { api::cudaDeviceReset(); }
void api::cudaThreadGetLimit(size_t* value, cudaLimit limit) { api::cudaDeviceGetLimit(value, limit); }
void api::cudaThreadSetLimit(cudaLimit limit, size_t value) { api::cudaDeviceSetLimit(limit, value); }
void api::cudaThreadGetCacheConfig(cudaFuncCache* config) { api::cudaDeviceGetCacheConfig(config); }
void api::cudaThreadSetCacheConfig(cudaFuncCache config) { api::cudaDeviceSetCacheConfig(config); }

void api::cudaProfilerStart() { active_context().device.set_profiling(true); }
void api::cudaProfilerStop() { active_context().device.set_profiling(false); }

}  // namespace heddle
