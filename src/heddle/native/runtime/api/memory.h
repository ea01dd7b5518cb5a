// The table of what has been allocated or registered, on every device.
#pragma once

#include "context.h"

namespace heddle {

struct OwnedAllocation;
struct StreamObject;

// What an allocation goes back to, if not the device: a pool, or a graph.
class Lender {
 public:
  virtual ~Lender() = default;
  // The memory is in use until the stream gets this far. With null, it is not in use.
  virtual void take_back(const OwnedAllocation&, StreamObject*) = 0;
};

struct OwnedAllocation : Allocation {
  Context* context;
  std::shared_ptr<Lender> lender = {};
  uint64_t serial = 0;  // tells it from an earlier allocation at the same address

  explicit operator bool() const { return begin != nullptr; }
  bool holds(const void* address, size_t count) const {
    return count <= size_t(begin + bytes - static_cast<const char*>(address));
  }
};

// The allocation made through this API that `address` lies in, if any.
OwnedAllocation find_allocation(const void* address);
// The same, but device memory of any other origin counts too. Slower.
OwnedAllocation find_any_allocation(const void* address);

void add_allocation(const OwnedAllocation&);
// Throws if another thread was first.
void remove_allocation(const OwnedAllocation&);
void release_allocations(Context&);

}  // namespace heddle
