// Metal, as the driver of a shader device.
#pragma once

#include "shader/driver.h"

namespace heddle::metal {

// The driver of the system's GPU. If there is none that will do, null, and the reason.
shader::Driver* find_driver(const char*& why_none);

}  // namespace heddle::metal
