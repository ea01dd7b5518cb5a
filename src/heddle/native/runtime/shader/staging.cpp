#include "shader/staging.h"

namespace heddle::shader {
namespace {

constexpr size_t cache_line = 64, usual_blocks = 16;

}  // namespace

Place Staging::take(size_t bytes) {
  bytes = round_up(bytes, cache_line);
  Lock lock(mutex_);
  while (blocks_.size() > usual_blocks && blocks_.back().is_idle()) blocks_.pop_back();
  for (Block& block : blocks_) {
    if (block.is_idle()) block.used = 0;
    if (bytes > block.bytes - block.used) continue;
    block.used += bytes;
    return {block.buffer, block.used - bytes};
  }
  const size_t size = round_up(bytes, block_bytes);
  std::shared_ptr<Buffer> buffer = driver_.allocate(size, Placement::host);
  if (!buffer) {
    fail(cudaErrorMemoryAllocation, "%s cannot reach %zu more bytes of the host's memory; free some",
         driver_.properties.name, size);
  }
  blocks_.push_back({buffer, size, bytes});
  return {buffer};
}

bool Staging::is_strained() {
  Lock lock(mutex_);
  size_t lent = 0;
  for (const Block& block : blocks_) lent += !block.is_idle();
  return lent >= usual_blocks;
}

void Staging::clear() {
  Lock lock(mutex_);
  blocks_.clear();
}

}  // namespace heddle::shader
