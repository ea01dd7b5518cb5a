#pragma once

#include "../detail/transfers.cuh"
#include "block_exchange.cuh"

namespace cub {

#define __HEDDLE_CUB_STORES(name, places, ...)                                                  \
  template <__VA_ARGS__ class T, int Items, class Output>                                       \
  __HEDDLE_CUB_DEVICE void name(int thread, Output output, T(&items)[Items]) {                  \
    detail::store_items(places, output, items);                                                 \
  }                                                                                             \
  template <__VA_ARGS__ class T, int Items, class Output>                                       \
  __HEDDLE_CUB_DEVICE void name(int thread, Output output, T(&items)[Items], int valid_items) { \
    detail::store_items(places, output, items, detail::FirstItems{valid_items});                \
  }
__HEDDLE_CUB_STORES(StoreDirectBlocked, detail::blocked<Items>(thread), )
__HEDDLE_CUB_STORES(StoreDirectStriped, detail::striped<Threads>(thread), int Threads, )
__HEDDLE_CUB_STORES(StoreDirectWarpStriped, detail::warp_striped<Items>(thread), )
#undef __HEDDLE_CUB_STORES

template <class T, int Items>
__HEDDLE_CUB_DEVICE void StoreDirectBlockedVectorized(int thread, T* tile, T (&items)[Items]) {
  detail::store_vectorised(thread, tile, items);
}

enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

template <class T, int X, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1,
          int /*architecture*/ = 0>
struct BlockStore : detail::Transfers<T, Items, detail::transfer_of(Algorithm), detail::Block<X, Y, Z>> {
  __HEDDLE_CUB_DEVICE BlockStore() {}
  __HEDDLE_CUB_DEVICE BlockStore(typename BlockStore::TempStorage& storage)
      : BlockStore::Transfers(storage) {}
};

}  // namespace cub
