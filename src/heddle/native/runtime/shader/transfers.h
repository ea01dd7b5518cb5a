// Copies and fills of any shape and alignment, from a driver's linear ones.
#pragma once

#include "shader/engine.h"

namespace heddle::shader {

void submit_copy(Engine&, Lane&, const Copy&);
void submit_fill(Engine&, Lane&, const Region&, const Box&, Pattern);

}  // namespace heddle::shader
