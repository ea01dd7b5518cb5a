#include "attributes.h"

#include <limits.h>

#include "cuda.h"
#include "support/arithmetic.h"
#include "textures/software.h"

namespace heddle {

int presented_attribute(cudaDeviceAttr attribute, std::initializer_list<AttributeRow> own) {
  const std::initializer_list<AttributeRow> shared = {
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrMaxBlockDimZ, 64},
      {cudaDevAttrMaxGridDimX, INT_MAX},
      {cudaDevAttrMaxGridDimY, 65535},
      {cudaDevAttrMaxGridDimZ, 65535},
      {cudaDevAttrTotalConstantMemory, 64 * KiB},
      {cudaDevAttrMaxPitch, INT_MAX},
      {cudaDevAttrTextureAlignment, 256},
      {cudaDevAttrTexturePitchAlignment, 32},
      {cudaDevAttrSurfaceAlignment, 256},
      // Nominal. Programs divide by these, and on the CPU clock64() counts nanoseconds.
      {cudaDevAttrClockRate, 1'000'000},
      {cudaDevAttrMemoryClockRate, 1'600'000},
      {cudaDevAttrGlobalMemoryBusWidth, 128},
      {cudaDevAttrMaxAccessPolicyWindowSize, 128 * MiB},
      // What it can do.
      {cudaDevAttrMemoryPoolsSupported, 1},
      {cudaDevAttrGlobalL1CacheSupported, 1},
      {cudaDevAttrLocalL1CacheSupported, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrHostRegisterSupported, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 1},
  };
  for (const auto& rows : {own, shared}) {
    for (const AttributeRow& row : rows) {
      if (row.attribute == attribute) return row.value;
    }
  }
  return software::texture_limit(attribute);
}

}  // namespace heddle
