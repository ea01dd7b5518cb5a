// cudaMallocAsync, cudaFreeAsync, and the calls on pools.
#include "pools/pools.h"

#include "api/handles.h"
#include "api/streams.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "pools/pool.h"

namespace heddle {
namespace {

auto& handles() { return immortal<HandleTable<cudaMemPool_t, Pool, cudaErrorInvalidValue>>(); }

struct DevicePools {
  cudaMemPool_t default_pool, current;
  std::shared_ptr<Pool> for_graphs, for_scratch;
  std::vector<std::shared_ptr<Pool>> all;  // A destroyed pool stays until its memory has gone.

  std::shared_ptr<Pool> add(Context& context, size_t max_bytes = 0) {
    return all.emplace_back(std::make_shared<Pool>(context, max_bytes));
  }
};

struct Registry {
  Mutex mutex;
  std::map<const Context*, DevicePools> devices;
};

Registry& registry() { return immortal<Registry>(); }
std::atomic<bool> any_pool{false};  // spares other programs a lock at each synchronisation

template <class Use>
auto with_pools(Context& context, Use use) {
  Lock lock(registry().mutex);
  DevicePools& pools = registry().devices[&context];
  if (pools.all.empty()) {
    pools.current = pools.default_pool = handles().add(pools.add(context));
    pools.for_graphs = pools.add(context);
    pools.for_scratch = pools.add(context);
    // On the CPU it is bounded by the number of workers, and new pages cost as much as a small product.
    pools.for_scratch->set_attribute(cudaMemPoolAttrReleaseThreshold,
                                     context.device.is_cpu() ? UINT64_MAX : 256 << 20);
    any_pool = true;
  }
  return use(pools);
}

std::vector<std::shared_ptr<Pool>> all_pools(Context& context) {
  if (!any_pool) return {};
  return with_pools(context, [](DevicePools& pools) {
    for (auto pool = pools.all.begin(); pool != pools.all.end();) {
      const bool is_gone = pool->use_count() == 1 && !(*pool)->attribute(cudaMemPoolAttrReservedMemCurrent);
      pool = is_gone ? pools.all.erase(pool) : pool + 1;
    }
    return pools.all;
  });
}

Context& located_context(const cudaMemLocation& location) {
  require(location.type == cudaMemLocationTypeDevice);
  return context_at(location.id);
}

void allocate(void** result, size_t bytes, const std::shared_ptr<Pool>& pool, StreamObject& stream) {
  required(result) = nullptr;
  if (bytes == 0) return;
  if (stream.records) {
    *result = capture_allocation(stream, pool->context, bytes);
    return;
  }
  require_capture_allows_call();
  pool->context.activate();
  OwnedAllocation allocation = {{pool->take(bytes, &stream), bytes, MemoryKind::device}, &pool->context};
  allocation.lender = pool;
  add_allocation(allocation);
  *result = allocation.begin;
}

bool is_switch(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

}  // namespace

std::shared_ptr<Pool> graph_pool(Context& context) {
  return with_pools(context, [](DevicePools& pools) { return pools.for_graphs; });
}

std::shared_ptr<Pool> scratch_pool(Context& context) {
  return with_pools(context, [](DevicePools& pools) { return pools.for_scratch; });
}

Context& pool_context(const cudaMemPoolProps& properties) {
  require(properties.allocType == cudaMemAllocationTypePinned);
  if (properties.handleTypes != cudaMemHandleTypeNone)
    fail(cudaErrorNotSupported, "pools cannot be shared between processes");
  if (properties.location.type > cudaMemLocationTypeDevice)
    fail(cudaErrorNotSupported, "pools of host memory are not supported");
  return located_context(properties.location);
}

Context& grant_access(Context& owner, const cudaMemAccessDesc& access) {
  Context& peer = located_context(access.location);
  if (access.flags == cudaMemAccessFlagsProtNone) {
    require(&peer != &owner, cudaErrorInvalidDevice);
    return peer;
  }
  require(access.flags == cudaMemAccessFlagsProtRead || access.flags == cudaMemAccessFlagsProtReadWrite);
  if (&peer.device == &owner.device) return peer;
  // A pool's blocks are ordinary allocations, which only peer access opens to another card.
  require(peer.device.can_access(owner.device), cudaErrorInvalidDevice);
  try {
    peer.device.set_access(owner.device, true);
  } catch (const Failure& failure) {
    if (failure.code != cudaErrorPeerAccessAlreadyEnabled) throw;
  }
  return peer;
}

// On a card, releasing memory waits for every stream, so it is left for a moment when that costs nothing.
void shrink_pools(Context& context) {
  for (const auto& pool : all_pools(context)) {
    if (pool->is_over_threshold() && all_streams_are_done(context)) pool->trim_to_threshold();
  }
}

void empty_pools(Context& context) {
  for (const auto& pool : all_pools(context)) pool->trim(0);
}

void destroy_pools(Context& context) {
  for (const auto& pool : all_pools(context)) pool->release_all();
  handles().remove_all(context);
  Lock lock(registry().mutex);
  registry().devices.erase(&context);
}

void api::cudaMallocAsync(void** result, size_t bytes, cudaStream_t stream) {
  const auto place = find_stream(stream);
  allocate(result, bytes,
           with_pools(place->context, [](DevicePools& pools) { return handles().find(pools.current); }),
           *place);
}

void api::cudaMallocFromPoolAsync(void** result, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  allocate(result, bytes, handles().find(pool), *find_stream(stream));
}

void api::cudaFreeAsync(void* address, cudaStream_t stream) {
  const auto place = find_stream(stream);
  if (!address) return;
  if (place->records) return capture_free(*place, address);
  const OwnedAllocation allocation = find_allocation(address);
  require(allocation.begin == address);
  require(allocation.kind == MemoryKind::device,
          allocation.kind == MemoryKind::managed ? cudaErrorNotSupported : cudaErrorInvalidValue);
  place->stream->end_use(allocation);
  if (allocation.lender) return allocation.lender->take_back(allocation, place.get());

  std::shared_ptr<Event> last_use = end_of(*place);
  remove_allocation(allocation);
  const auto pool =
      with_pools(*allocation.context, [](DevicePools& pools) { return handles().find(pools.default_pool); });
  pool->adopt(allocation);
  pool->give_back(allocation.begin, std::move(last_use), place->id);
}

void api::cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  required(pool) = with_pools(context_at(device), [](DevicePools& pools) { return pools.default_pool; });
}

void api::cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  required(pool) = with_pools(context_at(device), [](DevicePools& pools) { return pools.current; });
}

void api::cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  Context& context = context_at(device);
  with_pools(context, [&](DevicePools& pools) {
    require(&handles().find(pool)->context == &context);
    pools.current = pool;
  });
}

void api::cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  require(pool);
  Context& context = pool_context(required(properties));
  *pool = with_pools(
      context, [&](DevicePools& pools) { return handles().add(pools.add(context, properties->maxSize)); });
}

void api::cudaMemPoolDestroy(cudaMemPool_t handle) {
  const auto pool = handles().find(handle);
  with_pools(pool->context, [&](DevicePools& pools) {
    require(handle != pools.default_pool && handles().remove(handle));
    if (pools.current == handle) pools.current = pools.default_pool;
  });
  pool->set_attribute(cudaMemPoolAttrReleaseThreshold, 0);
  shrink_pools(pool->context);
}

void api::cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) { handles().find(pool)->trim(keep); }

void api::cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* result) {
  const uint64_t value = handles().find(pool)->attribute(attribute);
  if (is_switch(attribute)) {
    required(static_cast<int*>(result)) = value;
  } else {
    required(static_cast<uint64_t*>(result)) = value;
  }
}

void api::cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  require(value);
  handles().find(pool)->set_attribute(
      attribute, is_switch(attribute) ? *static_cast<unsigned*>(value) : *static_cast<uint64_t*>(value));
}

void api::cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  required(flags) = handles().find(pool)->access(located_context(required(location)));
}

void api::cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc* accesses, size_t count) {
  require(accesses || !count);
  const auto pool = handles().find(handle);
  for (size_t i = 0; i < count; i++)
    pool->set_access(grant_access(pool->context, accesses[i]), accesses[i].flags);
}

}  // namespace heddle
