// The attributes of a device that is no NVIDIA card, and presents itself as one.
#pragma once

#include <initializer_list>

#include "driver_types.h"

namespace heddle {

struct AttributeRow {
  int attribute;
  int value;
};

// From the device's own rows, or else from those that all such devices share. All else reads as 0.
int presented_attribute(cudaDeviceAttr, std::initializer_list<AttributeRow> own);

}  // namespace heddle
