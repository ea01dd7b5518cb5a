// What one block in flight needs: a stack, shared memory, scratch and fibers.
#pragma once

#include <memory>

#include "abi.h"
#include "cpu/fibers.h"
#include "cpu/pages.h"
#include "driver_types.h"

namespace heddle::cpu {

class Worker;

// A launch, as a worker runs it.
struct Grid {
  const HeddleCpuKernel& kernel;
  const HeddleCpuVersion& version;
  dim3 blocks;
  dim3 threads;
  uint32_t dynamic_shared_bytes;
  uint64_t scratch_bytes;
  uint64_t thread_stack_bytes;
  const void* parameters;
  bool cooperative;
  int64_t variable_displacement;
  dim3 cluster;              // zeros if the launch has none
  uint32_t blocks_together;  // in each item of the task: one, or a cluster

  bool has_residents() const { return kernel.flags & HEDDLE_MAY_WAIT || blocks_together > 1; }
};

// It is its own HeddleBlock, so that device code leads back to it with no thread-local lookup.
class alignas(128) Block : public HeddleBlock {
 public:
  Block(Worker& owner, unsigned worker_index, unsigned workers);

  static Block& of(const HeddleBlock* block) { return static_cast<Block&>(const_cast<HeddleBlock&>(*block)); }
  static Block& of(const HeddleThread* thread) { return of(thread->block); }

  // False if the system will not give the memory.
  bool prepare(const Grid&);
  // Runs these blocks of the grid, one after another, on the caller's stack.
  void run(uint64_t begin, uint64_t end);

  const Grid& launch() const { return *launch_; }
  bool is_on_fibers() const { return launch_->version.kind == HEDDLE_FIBERS; }
  Fibers& fibers() { return *fibers_; }
  // Whether so many bytes lie in the shared memory of a block of its cluster.
  bool is_shared(const char* begin, uint64_t bytes) const;
  char* stack_top() const { return stack_.end(); }
  bool is_on_stack(const void* address) const;

  Worker& owner;

 private:
  const Grid* launch_ = nullptr;
  Pages stack_, shared_, scratch_;
  std::unique_ptr<Fibers> fibers_;  // large, and so made only when needed
};

}  // namespace heddle::cpu
