// The table of what has been allocated or registered, on every device.
#pragma once

#include "context.h"

namespace heddle {

struct OwnedAllocation : Allocation {
  Context* context;

  explicit operator bool() const { return begin != nullptr; }
  bool holds(const void* address, size_t count) const {
    return count <= size_t(begin + bytes - static_cast<const char*>(address));
  }
};

// The allocation made through this API that `address` lies in, if any.
OwnedAllocation find_allocation(const void* address);
// The same, but device memory of any other origin counts too. Slower.
OwnedAllocation find_any_allocation(const void* address);

void release_allocations(Context&);

}  // namespace heddle
