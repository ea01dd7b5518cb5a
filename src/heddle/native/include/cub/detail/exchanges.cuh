// What the exchanges of a warp and of a block have in common.
#pragma once

#include "arrangements.cuh"

namespace cub {
namespace detail {

template <class T, int Items, class Group>
class Exchanges {
 public:
  struct TempStorage : SharedTile<T, Group::threads, Items> {};

  __HEDDLE_CUB_DEVICE Exchanges(TempStorage& storage) : tile_(storage) {}

#define __HEDDLE_CUB_EXCHANGE(name, from, to)                                  \
  template <class Out>                                                         \
  __HEDDLE_CUB_DEVICE void name(const T(&input)[Items], Out(&output)[Items]) { \
    tile_.exchange(input, from(), output, to(), Group());                      \
  }                                                                            \
  __HEDDLE_CUB_DEVICE void name(T(&items)[Items]) { name(items, items); }
  __HEDDLE_CUB_EXCHANGE(BlockedToStriped, in_blocks, in_stripes)
  __HEDDLE_CUB_EXCHANGE(StripedToBlocked, in_stripes, in_blocks)
  __HEDDLE_CUB_EXCHANGE(BlockedToWarpStriped, in_blocks, in_warps)
  __HEDDLE_CUB_EXCHANGE(WarpStripedToBlocked, in_warps, in_blocks)
#undef __HEDDLE_CUB_EXCHANGE

#define __HEDDLE_CUB_SCATTER(name, to)                                                              \
  template <class Out, class Rank>                                                                  \
  __HEDDLE_CUB_DEVICE void name(const T(&input)[Items], Out(&output)[Items], Rank(&ranks)[Items]) { \
    tile_.exchange(input, ranks, output, to(), Group());                                            \
  }                                                                                                 \
  template <class Rank>                                                                             \
  __HEDDLE_CUB_DEVICE void name(T(&items)[Items], Rank(&ranks)[Items]) {                            \
    name(items, items, ranks);                                                                      \
  }
  __HEDDLE_CUB_SCATTER(ScatterToBlocked, in_blocks)
  __HEDDLE_CUB_SCATTER(ScatterToStriped, in_stripes)
#undef __HEDDLE_CUB_SCATTER

 private:
  static __HEDDLE_CUB_DEVICE Places in_blocks() { return blocked<Items>(Group().rank()); }
  static __HEDDLE_CUB_DEVICE Places in_stripes() { return striped<Group::threads>(Group().rank()); }
  static __HEDDLE_CUB_DEVICE Places in_warps() {
    return warp_striped<Items>(Group().rank(), Group().warp().count);
  }

  TempStorage& tile_;
};

}  // namespace detail
}  // namespace cub
