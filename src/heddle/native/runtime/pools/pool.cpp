// A block is lent whole, to a request of at least half its size.
#include "pools/pool.h"

#include "api/streams.h"
#include "support/arithmetic.h"

namespace heddle {
namespace {

constexpr size_t granule = 512;
// With this much spare, a pool makes a stream wait for a block that is still in use rather than grow.
constexpr size_t ample_spare_bytes = 512 * MiB;

}  // namespace

template <class Suits>
Pool::Spares::iterator Pool::find_spare(size_t bytes, Suits suits) {
  for (auto spare = spares_.lower_bound(bytes); spare != spares_.end() && spare->first / 2 <= bytes;
       ++spare) {
    if (suits(spare->second)) return spare;
  }
  return spares_.end();
}

char* Pool::take(size_t bytes, StreamObject* stream) {
  require(bytes <= PTRDIFF_MAX, cudaErrorMemoryAllocation);
  const size_t block_bytes = round_up(bytes, granule);
  Lock lock(mutex_);
  if (context.device.tracks_allocations()) {
    release_spares(0);
    return grow(greater(bytes, 1), bytes);
  }
  const auto ready = find_spare(block_bytes, [&](const Spare& spare) {
    return !spare.last_use || (stream && spare.stream_id == stream->id) ||
           (reuses_finished_ && spare.is_idle());
  });
  if (ready != spares_.end()) return lend(ready, bytes);

  const bool has_ample_spare = reserved_.now - used_.now > ample_spare_bytes;
  char* grown;
  auto can_grow = [&] { return succeeds([&] { grown = grow(block_bytes, bytes); }); };
  if (!has_ample_spare && can_grow()) return grown;
  const auto busy = find_spare(block_bytes, [&](const Spare&) { return stream && inserts_waits_; });
  if (busy != spares_.end()) {
    stream->stream->wait(*busy->second.last_use);
    return lend(busy, bytes);
  }
  release_spares(has_ample_spare ? threshold_ : 0);
  if (can_grow()) return grown;
  // The room may lie in blocks of other sizes, whose frees have not been reached yet.
  for (const auto& [size, spare] : spares_) {
    if (spare.last_use) spare.last_use->synchronize();
  }
  release_spares(0);
  return grow(block_bytes, bytes);
}

char* Pool::lend(Spares::iterator spare, size_t bytes) {
  char* address = spare->second.address;
  loans_[address] = {spare->first, bytes};
  spares_.erase(spare);
  used_.add(bytes);
  return address;
}

char* Pool::grow(size_t block_bytes, size_t bytes) {
  require(!max_bytes_ || reserved_.now + bytes <= max_bytes_, cudaErrorMemoryAllocation);
  Allocation block = {nullptr, block_bytes, MemoryKind::device};
  context.device.allocate(block);
  loans_[block.begin] = {block_bytes, bytes};
  reserved_.add(block_bytes);
  used_.add(bytes);
  return block.begin;
}

void Pool::adopt(const Allocation& memory) {
  Lock lock(mutex_);
  loans_[memory.begin] = {memory.bytes, 0};
  reserved_.add(memory.bytes);
}

void Pool::give_back(char* address, std::shared_ptr<Event> last_use, uint64_t stream_id) {
  Lock lock(mutex_);
  const auto loan = loans_.find(address);
  if (loan == loans_.end()) return;  // A reset has taken it.
  context.device.retire(address);
  spares_.emplace(loan->second.block_bytes, Spare{address, std::move(last_use), stream_id});
  used_.now -= loan->second.asked_bytes;
  loans_.erase(loan);
}

void Pool::take_back(const OwnedAllocation& allocation, StreamObject* stream) {
  std::shared_ptr<Event> last_use = stream ? end_of(*stream) : nullptr;
  remove_allocation(allocation);
  give_back(allocation.begin, std::move(last_use), stream ? stream->id : 0);
}

void Pool::release_spares(size_t keep) {
  for (auto spare = spares_.end(); spare != spares_.begin();) {
    if (reserved_.now <= keep) return;
    if (!(--spare)->second.is_idle()) continue;
    context.device.release({spare->second.address, spare->first, MemoryKind::device});
    reserved_.now -= spare->first;
    spare = spares_.erase(spare);
  }
}

void Pool::trim(size_t keep) {
  Lock lock(mutex_);
  release_spares(keep);
}

bool Pool::is_over_threshold() {
  Lock lock(mutex_);
  return !spares_.empty() && reserved_.now > threshold_;
}

void Pool::release_all() {
  Lock lock(mutex_);
  for (const auto& [bytes, spare] : spares_)
    context.device.release({spare.address, bytes, MemoryKind::device});
  for (const auto& [address, loan] : loans_)
    context.device.release({address, loan.block_bytes, MemoryKind::device});
  spares_.clear();
  loans_.clear();
  reserved_ = used_ = {};
}

uint64_t Pool::attribute(cudaMemPoolAttr attribute) {
  Lock lock(mutex_);
  switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies:
      return follows_events_;
    case cudaMemPoolReuseAllowOpportunistic:
      return reuses_finished_;
    case cudaMemPoolReuseAllowInternalDependencies:
      return inserts_waits_;
    case cudaMemPoolAttrReleaseThreshold:
      return threshold_;
    case cudaMemPoolAttrReservedMemCurrent:
      return reserved_.now;
    case cudaMemPoolAttrReservedMemHigh:
      return reserved_.highest;
    case cudaMemPoolAttrUsedMemCurrent:
      return used_.now;
    case cudaMemPoolAttrUsedMemHigh:
      return used_.highest;
  }
  fail(cudaErrorInvalidValue);
}

void Pool::set_attribute(cudaMemPoolAttr attribute, uint64_t value) {
  Lock lock(mutex_);
  if (attribute == cudaMemPoolReuseFollowEventDependencies) {
    follows_events_ = value;
  } else if (attribute == cudaMemPoolReuseAllowOpportunistic) {
    reuses_finished_ = value;
  } else if (attribute == cudaMemPoolReuseAllowInternalDependencies) {
    inserts_waits_ = value;
  } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
    threshold_ = value;
  } else {
    require(value == 0 &&
            (attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh));
    Gauge& gauge = attribute == cudaMemPoolAttrReservedMemHigh ? reserved_ : used_;
    gauge.highest = gauge.now;
  }
}

cudaMemAccessFlags Pool::access(const Context& from) {
  Lock lock(mutex_);
  return &from == &context ? cudaMemAccessFlagsProtReadWrite : access_[from.ordinal];
}

void Pool::set_access(Context& from, cudaMemAccessFlags flags) {
  Lock lock(mutex_);
  access_[from.ordinal] = flags;
}

}  // namespace heddle
