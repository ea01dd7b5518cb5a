// __managed__ variables. Each lives in its module, on the device that was current when host code first used
// it.
#pragma once

#include "api/memory.h"

namespace heddle {

// The managed variable that `address` lies in, if any.
OwnedAllocation find_managed_variable(const void* address);
// Host code names a managed variable by its real address. Any other symbol is returned as it is.
const void* registered_address(const void* symbol);

}  // namespace heddle
