#include "cpu/block.h"

#include <new>

#include "cpu/machine.h"
#include "support/arithmetic.h"

namespace heddle::cpu {
namespace {

void store(uint32_t (&to)[3], dim3 from) {
  to[0] = from.x;
  to[1] = from.y;
  to[2] = from.z;
}

}  // namespace

Block::Block(Worker& owner, unsigned worker_index, unsigned workers) : HeddleBlock{}, owner(owner) {
  worker = worker_index;
  worker_count = workers;
  cached_bytes = cache_capacity(workers);
}

bool Block::prepare(const Grid& launch) {
  launch_ = &launch;
  store(size, launch.threads);
  store(grid, launch.blocks);
  is_explicit_cluster = launch.cluster.x != 0;
  store(cluster, is_explicit_cluster ? launch.cluster : dim3());
  shared_address = 0;
  variable_displacement = launch.variable_displacement;
  dynamic_shared_bytes = launch.dynamic_shared_bytes;
  dynamic_shared_offset = launch.kernel.dynamic_shared_offset;
  shared_bytes = greater(launch.kernel.static_shared_bytes, dynamic_shared_offset + dynamic_shared_bytes);

  // A gang's frames hold the private memory of all its lanes.
  constexpr uint64_t widest_gang = 64;
  if (!stack_.reserve(widest_gang * launch.thread_stack_bytes) ||
      !shared_.reserve(shared_bytes + 2 * HEDDLE_BUFFER_SLACK) ||
      !scratch_.reserve(launch.scratch_bytes + 2 * HEDDLE_BUFFER_SLACK)) {
    return false;
  }
  shared = shared_.begin() + HEDDLE_BUFFER_SLACK;
  scratch = scratch_.begin() + HEDDLE_BUFFER_SLACK;
  // A masked access whose idle lanes lie on a page that was never touched takes hundreds of cycles.
  shared[-1] = shared[shared_bytes + HEDDLE_BUFFER_SLACK - 1] = scratch[-1] = 0;
  if (is_on_fibers()) {
    if (!fibers_) fibers_.reset(new (std::nothrow) Fibers(owner, *this));
    return fibers_ && fibers_->prepare(launch.version.entry, launch.parameters, launch.thread_stack_bytes,
                                       launch.kernel.flags & HEDDLE_FLUSH_DENORMALS);
  }
  local_begin = scratch_.begin();
  local_end = scratch_.end();
  return true;
}

void Block::run(uint64_t begin, uint64_t end) {
  const uint64_t row = begin / grid[0];
  store(index, dim3(begin % grid[0], row % grid[1], row / grid[1]));
  const bool on_fibers = is_on_fibers();
  const auto entry = launch_->version.entry;
  const void* parameters = launch_->parameters;
  for (uint64_t left = end - begin; left; left--) {
    if (on_fibers) {
      fibers_->run_block();
    } else {
      entry(parameters, static_cast<const HeddleBlock*>(this));
    }
    step_index(index, grid);
  }
}

bool Block::is_shared(const char* begin, uint64_t bytes) const {
  const uint64_t address = uintptr_t(begin) - uintptr_t(shared) + shared_address;
  return address / HEDDLE_CLUSTER_STRIDE < launch_->blocks_together &&
         address % HEDDLE_CLUSTER_STRIDE + bytes <= shared_bytes;
}

bool Block::is_on_stack(const void* address) const {
  const auto holds = [address](const char* begin, const char* end) {
    return address >= begin - Pages::guard_bytes && address < end;
  };
  return holds(stack_.begin(), stack_.end()) ||
         (local_begin != scratch_.begin() && holds(local_begin, local_end));
}

}  // namespace heddle::cpu
