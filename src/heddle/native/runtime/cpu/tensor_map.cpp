#include "cpu/tensor_map.h"

#include "cpu/capability.h"
#include "cpu/elements.h"
#include "cuda.h"
#include "support/arithmetic.h"

namespace heddle::cpu {
namespace {

static_assert(sizeof(TensorMap) <= sizeof(CUtensorMap));

TensorMap& checked(void* map, void* address) {
  require(map && uintptr_t(map) % alignof(TensorMap) == 0 && uintptr_t(address) % chunk_bytes == 0);
  return *static_cast<TensorMap*>(map);
}

}  // namespace

void encode_tensor_map(void* place, const TensorTiling& given) {
  constexpr uint64_t max_size = uint64_t(1) << 32, stride_limit = uint64_t(1) << 40, max_box = 256,
                     max_step = 8;
  TensorMap& result = checked(place, given.address);
  require(given.sizes && given.strides && given.box && given.steps);
  require(given.type <= HEDDLE_TF32_FTZ && given.rank >= 1 && given.rank <= TensorMap::max_rank);
  require(given.swizzle <= CU_TENSOR_MAP_SWIZZLE_128B &&
          given.promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  const Format format = format_of(HeddleElement(given.type));
  require(given.fill <= (format.exponent_bits ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : 0));
  if (given.interleave) {
    require(given.interleave <= CU_TENSOR_MAP_INTERLEAVE_32B && given.rank >= 3);
    fail(cudaErrorNotSupported, "interleaved tensor maps are not supported on the CPU");
  }

  TensorMap map = {};
  map.mark = TensorMap::signature;
  map.address = static_cast<char*>(given.address);
  map.type = HeddleElement(given.type);
  map.rank = given.rank;
  map.swizzle_span = chunk_bytes << given.swizzle;
  map.fills_with_nan = given.fill;
  uint64_t box_bytes = format.bytes;
  for (unsigned i = 0; i < TensorMap::max_rank; i++) {
    map.counts[i] = map.steps[i] = 1;
    if (i >= given.rank) continue;
    require(given.sizes[i] && given.sizes[i] <= max_size && given.box[i] && given.box[i] <= max_box);
    require(given.steps[i] && given.steps[i] <= max_step);
    require(i == 0 || (given.strides[i - 1] % chunk_bytes == 0 && given.strides[i - 1] < stride_limit));
    map.last_index[i] = given.sizes[i] - 1;
    map.strides[i] = i ? given.strides[i - 1] : format.bytes;
    if (i) map.steps[i] = given.steps[i];
    box_bytes *= map.counts[i] = divide_up(given.box[i], map.steps[i]);
  }
  const unsigned row_bytes = given.box[0] * format.bytes;
  require(row_bytes % chunk_bytes == 0 && (!given.swizzle || row_bytes <= map.swizzle_span));
  require(box_bytes <= capability::shared_bytes_per_multiprocessor);
  memset(place, 0, sizeof(CUtensorMap));
  result = map;
}

void replace_tensor_address(void* map, void* address) {
  checked(map, address).address = static_cast<char*>(address);
}

}  // namespace heddle::cpu
