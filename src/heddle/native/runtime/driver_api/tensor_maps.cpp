// Tensor maps. Each device has a format of its own, and makes its own checks.
#include "driver_api/contexts.h"

namespace heddle {

void api::cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                 const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                 CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                 CUtensorMapFloatOOBfill fill) {
  current_context().device.encode_tensor_map(
      map, {type, rank, address, sizes, strides, box, steps, interleave, swizzle, promotion, fill});
}

void api::cuTensorMapReplaceAddress(CUtensorMap* map, void* address) {
  current_context().device.replace_tensor_address(map, address);
}

}  // namespace heddle
