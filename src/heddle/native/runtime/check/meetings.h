// Barriers and warp operations: the order that they give, and the ways in which threads fail to meet at them.
#pragma once

#include "check/checker.h"

namespace heddle::check {

// A node for all that the thread has done and knows, and for `also`.
const Release* release_by(const Caller&, const Release* also);

}  // namespace heddle::check
