// What the rest of the runtime needs to know of cuMemMap's memory.
#pragma once

#include "api/memory.h"

namespace heddle {

// The mapping that `address` lies in, if any.
OwnedAllocation find_mapping(const void* address);
// The same, with the mappings that follow it without a gap, since one copy may cross them. Fails if there is
// a mapping but no device may use it.
OwnedAllocation find_accessible_mappings(const void* address);

}  // namespace heddle
