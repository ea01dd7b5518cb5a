// Memory that graphs own. A node's address is fixed when the node is made, so the memory is set aside then.
// What a launch changes is only whether the program may use it.
#pragma once

#include "api/memory.h"
#include "graphs/graph.h"

namespace heddle {

class GraphMemory final : public Lender {
 public:
  // The block stays set aside while a lease on it lives, or while it is allocated.
  static std::shared_ptr<GraphMemory> lease(Context&, size_t bytes);

  bool is_allocated();
  // A launch has allocated or freed it, and uses it until `last_use`.
  void set_allocated(bool, std::shared_ptr<Event> last_use);
  void take_back(const OwnedAllocation&, StreamObject*) override;

  OwnedAllocation block = {};

 private:
  void end_lease();
  void release_if_unwanted();

  Mutex mutex_;
  bool is_leased_ = true, is_allocated_ = false;
  std::shared_ptr<Event> last_use_;
};

// Allocates or frees.
struct MemoryWork final : Work {
  MemoryWork(cudaGraphNodeType type, std::shared_ptr<GraphMemory> memory)
      : Work(type, memory->block.context), memory(std::move(memory)) {}

  const std::shared_ptr<GraphMemory> memory;  // a lease, for an allocation
  size_t bytes = 0;
  std::vector<cudaMemAccessDesc> accesses;
};

// For a new node with these dependencies.
std::shared_ptr<MemoryWork> allocation_work(const Graph&, const Nodes& dependencies, Context&, size_t bytes);
std::shared_ptr<MemoryWork> free_work(const Graph&, const void* address);

// The value that decides a conditional node. Its handle is the value's address, to which
// cudaGraphSetConditional stores.
struct Switch {
  const std::shared_ptr<GraphMemory> memory;
  const bool has_default;
  const unsigned default_value;
  bool is_taken = false;

  Region region() const { return {memory->block.begin, sizeof(unsigned), sizeof(unsigned)}; }
  cudaGraphConditionalHandle handle() const { return uintptr_t(memory->block.begin); }
};

struct ConditionalWork final : Work {
  static constexpr auto kind = cudaGraphNodeTypeConditional;
  ConditionalWork(std::shared_ptr<const Switch> condition, cudaGraphConditionalNodeType form)
      : Work(kind, condition->memory->block.context), condition(std::move(condition)), form(form) {}

  const std::shared_ptr<const Switch> condition;
  const cudaGraphConditionalNodeType form;
};

}  // namespace heddle
