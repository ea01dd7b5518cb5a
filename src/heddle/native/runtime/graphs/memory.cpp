#include "graphs/memory.h"

#include "entry_points.h"
#include "pools/pool.h"
#include "pools/pools.h"

namespace heddle {

std::shared_ptr<GraphMemory> GraphMemory::lease(Context& context, size_t bytes) {
  context.activate();
  const auto memory = std::make_shared<GraphMemory>();
  memory->block = {{graph_pool(context)->take(bytes, nullptr), bytes, MemoryKind::device}, &context};
  OwnedAllocation listed = memory->block;
  listed.lender = memory;
  add_allocation(listed);
  return {memory.get(), [memory](GraphMemory*) { memory->end_lease(); }};
}

bool GraphMemory::is_allocated() {
  Lock lock(mutex_);
  return is_allocated_;
}

void GraphMemory::set_allocated(bool allocated, std::shared_ptr<Event> last_use) {
  Lock lock(mutex_);
  is_allocated_ = allocated;
  last_use_ = std::move(last_use);
  release_if_unwanted();
}

void GraphMemory::take_back(const OwnedAllocation&, StreamObject* stream) {
  require(is_allocated());
  set_allocated(false, stream ? end_of(*stream) : nullptr);
}

void GraphMemory::end_lease() {
  Lock lock(mutex_);
  is_leased_ = false;
  release_if_unwanted();
}

void GraphMemory::release_if_unwanted() {
  // After a reset the address may be someone else's.
  if (is_leased_ || is_allocated_ || find_allocation(block.begin).lender.get() != this) return;
  remove_allocation(block);
  graph_pool(*block.context)->give_back(block.begin, std::move(last_use_), 0);
}

namespace {

const MemoryWork* as_memory_work(const Node& node) {
  const cudaGraphNodeType type = node.work->type;
  return type == cudaGraphNodeTypeMemAlloc || type == cudaGraphNodeTypeMemFree
             ? &node.work->as<MemoryWork>(type)
             : nullptr;
}

// Of the blocks that this graph has allocated, one that it has certainly freed again before these nodes end.
std::shared_ptr<GraphMemory> reusable_memory(const Graph& graph, const Nodes& dependencies, Context& context,
                                             size_t bytes) {
  struct Uses {
    std::shared_ptr<GraphMemory> lease;
    const Node* last;
  };
  std::map<const char*, Uses> blocks;
  for (const auto& node : graph.nodes) {
    const MemoryWork* work = as_memory_work(*node);
    if (!work || work->context != &context || work->memory->block.bytes < bytes) continue;
    Uses& uses = blocks[work->memory->block.begin];
    if (work->type == cudaGraphNodeTypeMemAlloc) uses.lease = work->memory;
    uses.last = node.get();
  }
  if (blocks.empty()) return nullptr;
  const auto earlier = with_ancestors(dependencies);
  std::shared_ptr<GraphMemory> best;
  for (const auto& [address, uses] : blocks) {
    const bool is_free =
        uses.lease && uses.last->work->type == cudaGraphNodeTypeMemFree && earlier.count(uses.last);
    if (is_free && (!best || uses.lease->block.bytes < best->block.bytes)) best = uses.lease;
  }
  return best;
}

cudaMemPoolAttr pool_attribute(cudaGraphMemAttributeType attribute) {
  constexpr cudaMemPoolAttr attributes[] = {cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh,
                                            cudaMemPoolAttrReservedMemCurrent,
                                            cudaMemPoolAttrReservedMemHigh};
  require(unsigned(attribute) <= cudaGraphMemAttrReservedMemHigh);
  return attributes[attribute];
}

}  // namespace

std::shared_ptr<MemoryWork> allocation_work(const Graph& graph, const Nodes& dependencies, Context& context,
                                            size_t bytes) {
  require(bytes);
  require(!graph.parent, cudaErrorNotSupported);
  const auto reused = reusable_memory(graph, dependencies, context, bytes);
  auto work = std::make_shared<MemoryWork>(cudaGraphNodeTypeMemAlloc,
                                           reused ? reused : GraphMemory::lease(context, bytes));
  work->bytes = bytes;
  return work;
}

std::shared_ptr<MemoryWork> free_work(const Graph& graph, const void* address) {
  require(!graph.parent, cudaErrorNotSupported);
  const OwnedAllocation allocation = find_allocation(address);
  auto memory = std::dynamic_pointer_cast<GraphMemory>(allocation.lender);
  require(memory && allocation.begin == address);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const MemoryWork* last = as_memory_work(**node);
    if (!last || last->memory != memory) continue;
    require(last->type == cudaGraphNodeTypeMemAlloc);
    break;
  }
  return std::make_shared<MemoryWork>(cudaGraphNodeTypeMemFree, std::move(memory));
}

void api::cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  required(static_cast<uint64_t*>(value)) =
      graph_pool(context_at(device))->attribute(pool_attribute(attribute));
}

void api::cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value) {
  graph_pool(context_at(device))
      ->set_attribute(pool_attribute(attribute), required(static_cast<uint64_t*>(value)));
}

void api::cudaDeviceGraphMemTrim(int device) { graph_pool(context_at(device))->trim(0); }

}  // namespace heddle
