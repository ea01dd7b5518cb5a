// What the CPU device keeps in a CUtensorMap.
#pragma once

#include "device.h"

namespace heddle::cpu {

struct TensorMap {
  static constexpr uint64_t signature = 0x3170616d'6c646468;  // "hddlmap1"
  static constexpr unsigned max_rank = 5;

  // Of a box, which moves a row at a time.
  unsigned rows() const { return counts[1] * counts[2] * counts[3] * counts[4]; }
  unsigned row_bytes() const { return counts[0] * strides[0]; }
  unsigned row_pitch() const { return row_bytes() < swizzle_span ? swizzle_span : row_bytes(); }
  // Null if it lies outside the tensor.
  char* find_row(const int32_t* corner, unsigned row) const {
    char* found = address;
    for (unsigned i = 1; i < rank; row /= counts[i++]) {
      const int64_t index = corner[i] + int64_t(row % counts[i]) * steps[i];
      if (index < 0 || index > last_index[i]) return nullptr;
      found += index * strides[i];
    }
    return found;
  }

  uint64_t mark;
  char* address;
  // Dimensions beyond the rank have one element.
  uint32_t last_index[max_rank];
  HeddleElement type;
  uint64_t strides[max_rank];  // in bytes
  uint16_t counts[max_rank];   // of the elements that a copy moves
  uint8_t steps[max_rank];
  uint8_t rank;
  uint8_t swizzle_span;
  bool fills_with_nan;
};

// These make the checks of NVIDIA's driver.
void encode_tensor_map(void* map, const TensorTiling&);
void replace_tensor_address(void* map, void* address);

}  // namespace heddle::cpu
