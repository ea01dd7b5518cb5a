// Runs kernels that were compiled against the model.
#pragma once

#include <stdint.h>

#include <vector>

namespace twin {

// Numbered as MTLCommandBufferError.
enum class Fault { none = 0, timeout = 2, page_fault = 3, device_removed = 11 };

struct Mapping {
  uint64_t address, bytes;
  char* host;
};
using Mappings = std::vector<Mapping>;

struct Dispatch {
  void (*entry)();
  unsigned groups[3];
  unsigned threads;
  uint64_t threadgroup_bytes;
  std::vector<char> buffer;
};

// For one thread of the host.
Fault execute(const Dispatch&, const Mappings& resident);

}  // namespace twin
