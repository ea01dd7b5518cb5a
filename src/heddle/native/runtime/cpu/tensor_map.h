// What the CPU device keeps in a CUtensorMap.
#pragma once

#include "device.h"

namespace heddle::cpu {

struct TensorMap {
  static constexpr uint64_t signature = 0x3170616d'6c646468;  // "hddlmap1"
  static constexpr unsigned max_rank = 5;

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
