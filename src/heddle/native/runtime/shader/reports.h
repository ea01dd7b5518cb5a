// What kernels say: printf, failed assertions and traps.
//
// The host may read a HeddleShaderReport only when no kernel can write it. So a command buffer has one to
// itself, for one kernel, which is how a fault gets a name. Its messages are set aside when the buffer ends,
// and formatted at the next synchronisation, since their strings must be fetched from the device.
#pragma once

#include "shader/memory.h"

namespace heddle::shader {

class Reports {
 public:
  static constexpr size_t default_capacity = MiB;

  Reports(Staging& staging, Memory& memory) : staging_(staging), memory_(memory) {}

  // Comes just before the dispatch of a kernel that may report.
  void prepare(Queue&, const std::shared_ptr<const Demangled>& kernel);
  void flush();
  void clear();

  std::atomic<size_t> capacity{default_capacity};

 private:
  class Collection;
  struct Report {
    std::shared_ptr<const Demangled> kernel;
    std::vector<uint64_t> messages;
    HeddleShaderFault fault;
    bool has_overflowed;
  };

  void print(const Report&, class DeviceStrings&);

  Staging& staging_;
  Memory& memory_;

  // Guarded by the scheduler's mutex: the report that the state points to, and who used it last.
  Place current_;
  size_t current_capacity_ = 0;
  uint64_t buffer_ = 0;
  const Demangled* kernel_ = nullptr;

  Mutex printing_, mutex_;
  std::vector<Report> collected_;
  std::atomic<bool> has_output_{false};
};

}  // namespace heddle::shader
