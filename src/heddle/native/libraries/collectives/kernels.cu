// The module "collectives".
#include <type_traits>

#include "arguments.h"

namespace heddle::collectives {

// Integers wrap.
template <class Wide>
__device__ Wide reduced(ncclRedOp_t op, Wide a, Wide b) {
  using Wrapping = typename std::conditional_t<std::is_integral_v<Wide>, std::make_unsigned<Wide>,
                                               std::common_type<Wide>>::type;
  if (op == ncclSum) return Wrapping(a) + Wrapping(b);
  if (op == ncclProd) return Wrapping(a) * Wrapping(b);
  return (op == ncclMax ? b > a : b < a) || a != a ? b : a;
}

template <class T, class Wide>
__device__ Wide factor_of(Factor factor) {
  using Word = std::conditional_t<sizeof(T) < 4, std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                                  std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
  const Word bits = factor.pointer ? __ldg(static_cast<const Word*>(factor.pointer)) : Word(factor.bits);
  return Wide(__builtin_bit_cast(T, bits));
}

template <class T, class Wide>
__device__ __forceinline__ void combine(const Combining& work) {
  const int64_t first = int64_t(blockIdx.x) * (block_threads * elements_per_thread) + threadIdx.x;
  const auto for_each = [&](auto step) {
#pragma unroll
    for (int i = 0; i < elements_per_thread; i++) {
      if (const int64_t at = first + i * block_threads; at < work.count) step(i, at);
    }
  };
  Wide totals[elements_per_thread] = {};
#pragma unroll 1
  for (int rank = 0; rank < work.source_count; rank++) {
    const void* source = work.sources[rank];
    const Wide factor = work.has_factors ? factor_of<T, Wide>(work.factors[rank]) : 1;
    for_each([&](int i, int64_t at) {
      Wide value =
          work.reads_wide ? static_cast<const Wide*>(source)[at] : Wide(static_cast<const T*>(source)[at]);
      if (work.has_factors) value = reduced(ncclProd, value, factor);
      totals[i] = rank ? reduced(work.op, totals[i], value) : value;
    });
  }
  using Dividend = std::conditional_t<std::is_integral_v<T>, T, Wide>;
  if (work.divisor != 1)
    for_each([&](int i, int64_t) { totals[i] = Dividend(totals[i]) / Wide(work.divisor); });
#pragma unroll 1
  for (int rank = 0; rank < work.target_count; rank++) {
    void* target = work.targets[rank];
    for_each([&](int i, int64_t at) {
      work.writes_wide ? void(static_cast<Wide*>(target)[at] = totals[i])
                       : void(static_cast<T*>(target)[at] = T(totals[i]));
    });
  }
}

#define KERNEL(T, Wide)                                                                           \
  extern "C" __global__ void __launch_bounds__(block_threads) combine_##T(const Combining work) { \
    combine<T, Wide>(work);                                                                       \
  }
HEDDLE_COLLECTIVE_TYPES(KERNEL)

}  // namespace heddle::collectives
