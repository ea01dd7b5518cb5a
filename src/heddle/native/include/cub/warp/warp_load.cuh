#pragma once

#include "../detail/transfers.cuh"

namespace cub {

enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };

template <class T, int Items, WarpLoadAlgorithm Algorithm = WARP_LOAD_DIRECT, int Threads = 32,
          int /*architecture*/ = 0>
struct WarpLoad : detail::Transfers<T, Items, detail::transfer_of(Algorithm), detail::Warp<Threads>> {
  __HEDDLE_CUB_DEVICE WarpLoad() {}
  __HEDDLE_CUB_DEVICE WarpLoad(typename WarpLoad::TempStorage& storage) : WarpLoad::Transfers(storage) {}
};

}  // namespace cub
