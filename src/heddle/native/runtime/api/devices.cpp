// Choosing, configuring, synchronising and resetting devices.
#include "api/memory.h"
#include "api/streams.h"
#include "entry_points.h"
#include "modules.h"

namespace heddle {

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

void api::cudaSetDeviceFlags(unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require(!(flags & ~cudaDeviceMask) && !(schedule & (schedule - 1)));
  Context& context = current_context();
  context.device.set_flags(flags);
  context.flags = flags;
}

void api::cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  require(unsigned(limit) <= cudaLimitPersistingL2CacheSize);
  required(value) = active_context().device.limit(limit);
}

void api::cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  require(unsigned(limit) <= cudaLimitPersistingL2CacheSize);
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
  required(can) = device != peer && from.can_access(to);
}

void api::cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  require(flags == 0);
  require(peer != current_context().ordinal, cudaErrorInvalidDevice);
  active_context().device.set_access(context_at(peer).device, true);
}

void api::cudaDeviceDisablePeerAccess(int peer) {
  require(peer != current_context().ordinal, cudaErrorPeerAccessNotEnabled);
  active_context().device.set_access(context_at(peer).device, false);
}

void api::cudaDeviceSynchronize() { current_context().device.synchronize(); }

void api::cudaDeviceReset() {
  Context& context = current_context();
  try {
    context.device.synchronize();
  } catch (const Failure& failure) {
    if (failure.code == cudaErrorNotPermitted)
      throw;  // Any other error is one that a reset is meant to clear.
  }
  run_reset_handlers(context);
  destroy_streams(context);
  destroy_events(context);
  release_allocations(context);
  unload_modules(context);
  context.device.reset();
  context.flags = 0;
  context.cache_preference = cudaFuncCachePreferNone;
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
