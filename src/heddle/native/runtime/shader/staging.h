// Memory that both sides can reach, lent out for as long as a transfer or a kernel's messages need it.
#pragma once

#include "shader/driver.h"
#include "support/arithmetic.h"
#include "support/threads.h"

namespace heddle::shader {

// A position in a buffer, which it keeps alive.
struct Place {
  std::shared_ptr<Buffer> buffer;
  uint64_t offset = 0;

  explicit operator bool() const { return bool(buffer); }
  Place operator+(uint64_t bytes) const { return {buffer, offset + bytes}; }
  char* host() const { return buffer->host + offset; }
  uint64_t address() const { return buffer->address + offset; }
};

// Cuts pieces from a block in order. A block is used again when no Place refers to it.
class Staging {
 public:
  static constexpr size_t block_bytes = 4 * MiB;

  explicit Staging(Driver& driver) : driver_(driver) {}

  Place take(size_t bytes);
  // Whether so much is lent that new work should wait for old.
  bool is_strained();
  void clear();

 private:
  struct Block {
    std::shared_ptr<Buffer> buffer;
    size_t bytes, used;

    bool is_idle() const { return buffer.use_count() == 1; }
  };

  Driver& driver_;
  Mutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace heddle::shader
