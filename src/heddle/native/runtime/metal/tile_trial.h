// matmul2d is compiled from headers that come with the system, and that change with it. So it is tried before
// any result depends on it.
#pragma once

#include "metal/memory.h"

namespace heddle::metal {

// Whether tiles.metal compiles and multiplies rightly. If not, says so in one line.
bool tiles_work(Id device, Memory&);

}  // namespace heddle::metal
