// What a launch needs of texture references.
#pragma once

#include "context.h"

namespace heddle {

// A program may change a reference's filter or address modes after binding it, and the next launch sees that.
void refresh_texture_references(Context&);

}  // namespace heddle
