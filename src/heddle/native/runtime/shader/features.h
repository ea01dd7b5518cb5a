// Which of a device's features its kernels use.
#pragma once

#include "shader/driver.h"

namespace heddle::shader {

// All but those in HEDDLE_SHADER_WITHOUT. With HEDDLE_SHADER_DIAG=1, it also prints them.
uint32_t usable_features(const Properties&);

}  // namespace heddle::shader
