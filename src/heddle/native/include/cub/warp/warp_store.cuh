#pragma once

#include "../detail/transfers.cuh"

namespace cub {

enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };

template <class T, int Items, WarpStoreAlgorithm Algorithm = WARP_STORE_DIRECT, int Threads = 32,
          int /*architecture*/ = 0>
struct WarpStore : detail::Transfers<T, Items, detail::transfer_of(Algorithm), detail::Warp<Threads>> {
  __HEDDLE_CUB_DEVICE WarpStore() {}
  __HEDDLE_CUB_DEVICE WarpStore(typename WarpStore::TempStorage& storage) : WarpStore::Transfers(storage) {}
};

}  // namespace cub
