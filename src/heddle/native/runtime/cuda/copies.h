// A copy, as the driver describes one.
#pragma once

#include "cuda/driver.h"
#include "device.h"

namespace heddle::cuda {

inline Copy3D::Side describe(const Region& region) {
  Copy3D::Side side = {};
  if (region.array) {
    side.type = memory_array;
    side.array = region.array;
    side.x = region.at.x;
    side.y = region.at.y;
    side.z = region.at.z;
  } else {
    side.type = memory_unified;
    side.device = region.begin;
    side.pitch = region.row_pitch;
    side.height = region.row_pitch ? region.slice_pitch / region.row_pitch : 0;
  }
  return side;
}

inline Copy3D describe(const Copy& copy) {
  return {describe(copy.from), describe(copy.to), copy.box.width, copy.box.height, copy.box.depth};
}

}  // namespace heddle::cuda
