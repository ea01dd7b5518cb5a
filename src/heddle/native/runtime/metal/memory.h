// Buffers in unified memory. Kernels reach them by address, which Metal cannot see, so all stay resident.
#pragma once

#include "metal/objc.h"
#include "shader/driver.h"
#include "support/threads.h"

namespace heddle::metal {

class Memory;

class Buffer final : public shader::Buffer {
 public:
  Buffer(Memory&, Owned handle);
  ~Buffer() override;

  const Owned handle;

 private:
  Memory& memory_;
};

class Memory {
 public:
  explicit Memory(Id device);

  // Both give null if they cannot.
  std::unique_ptr<Buffer> allocate(uint64_t bytes);
  std::unique_ptr<Buffer> import(char* host, uint64_t bytes);

  Id residency_set() const { return residency_set_; }

 private:
  friend class Buffer;

  bool has_room_for(uint64_t bytes) const;
  std::unique_ptr<Buffer> adopt(Owned handle);
  void stage_and_commit(const Message<void(Id)>& change, Id buffer);

  const Id device_;
  Owned residency_set_;
  Mutex mutex_;  // a residency set is for one thread at a time
};

}  // namespace heddle::metal
