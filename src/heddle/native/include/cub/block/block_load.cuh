#pragma once

#include "../detail/transfers.cuh"
#include "block_exchange.cuh"

namespace cub {

#define __HEDDLE_CUB_LOADS(name, places, ...)                                                 \
  template <__VA_ARGS__ class T, int Items, class Input>                                      \
  __HEDDLE_CUB_DEVICE void name(int thread, Input input, T(&items)[Items]) {                  \
    detail::load_items(places, input, items);                                                 \
  }                                                                                           \
  template <__VA_ARGS__ class T, int Items, class Input>                                      \
  __HEDDLE_CUB_DEVICE void name(int thread, Input input, T(&items)[Items], int valid_items) { \
    detail::load_items(places, input, items, detail::FirstItems{valid_items});                \
  }                                                                                           \
  template <__VA_ARGS__ class T, class Default, int Items, class Input>                       \
  __HEDDLE_CUB_DEVICE void name(int thread, Input input, T(&items)[Items], int valid_items,   \
                                Default outside) {                                            \
    detail::fill_items(items, outside);                                                       \
    detail::load_items(places, input, items, detail::FirstItems{valid_items});                \
  }
__HEDDLE_CUB_LOADS(LoadDirectBlocked, detail::blocked<Items>(thread), )
__HEDDLE_CUB_LOADS(LoadDirectStriped, detail::striped<Threads>(thread), int Threads, )
__HEDDLE_CUB_LOADS(LoadDirectWarpStriped, detail::warp_striped<Items>(thread), )
#undef __HEDDLE_CUB_LOADS

template <class T, int Items>
__HEDDLE_CUB_DEVICE void LoadDirectBlockedVectorized(int thread, const T* tile, T (&items)[Items]) {
  detail::load_vectorised(thread, tile, items);
}

enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};

template <class T, int X, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1,
          int /*architecture*/ = 0>
struct BlockLoad : detail::Transfers<T, Items, detail::transfer_of(Algorithm), detail::Block<X, Y, Z>> {
  __HEDDLE_CUB_DEVICE BlockLoad() {}
  __HEDDLE_CUB_DEVICE BlockLoad(typename BlockLoad::TempStorage& storage) : BlockLoad::Transfers(storage) {}
};

}  // namespace cub
