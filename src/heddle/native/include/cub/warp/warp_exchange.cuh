#pragma once

#include "../detail/exchanges.cuh"

namespace cub {

enum WarpExchangeAlgorithm { WARP_EXCHANGE_SMEM, WARP_EXCHANGE_SHUFFLE };

template <class T, int Items, int Threads = 32, int /*architecture*/ = 0,
          WarpExchangeAlgorithm = WARP_EXCHANGE_SMEM>
struct WarpExchange : detail::Exchanges<T, Items, detail::Warp<Threads>> {
  __HEDDLE_CUB_DEVICE explicit WarpExchange(typename WarpExchange::TempStorage& storage)
      : WarpExchange::Exchanges(storage) {}
};

}  // namespace cub
