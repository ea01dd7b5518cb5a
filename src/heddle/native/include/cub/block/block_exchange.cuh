#pragma once

#include "../detail/exchanges.cuh"

namespace cub {

template <class T, int X, int Items, bool /*time slicing*/ = false, int Y = 1, int Z = 1,
          int /*architecture*/ = 0>
struct BlockExchange : detail::Exchanges<T, Items, detail::Block<X, Y, Z>> {
  using TempStorage = typename BlockExchange::Exchanges::TempStorage;

  __HEDDLE_CUB_DEVICE BlockExchange() : BlockExchange(detail::own_storage<TempStorage>()) {}
  __HEDDLE_CUB_DEVICE BlockExchange(TempStorage& storage) : BlockExchange::Exchanges(storage) {}
};

}  // namespace cub
