// The loads and stores of a tile by a warp or a block.
#pragma once

#include "arrangements.cuh"

namespace cub {
namespace detail {

// In the order of the first members of the public enumerations.
enum class Transfer { direct, striped, vectorised, transposed };

// A thread's items in the widest aligned pieces that they make.
template <class T, int Items>
struct alignas(sizeof(T) * Items % 16 ? sizeof(T) * Items & -(sizeof(T) * Items) : 16) ItemBytes {
  static __HEDDLE_CUB_DEVICE bool fits(const T* tile) { return uintptr_t(tile) % alignof(ItemBytes) == 0; }
};

template <class Iterator, class T, int Items>
__HEDDLE_CUB_DEVICE void load_vectorised(int thread, Iterator input, T (&items)[Items]) {
  load_items(blocked<Items>(thread), input, items);
}

template <class Stored, class T, int Items,
          class = typename std::enable_if<std::is_same<const Stored, const T>::value>::type>
__HEDDLE_CUB_DEVICE void load_vectorised(int thread, Stored* input, T (&items)[Items]) {
  using Bytes = ItemBytes<T, Items>;
  if (!Bytes::fits(input)) return load_items(blocked<Items>(thread), input, items);
  __builtin_memcpy(static_cast<void*>(items),
                   __builtin_assume_aligned(input + thread * Items, alignof(Bytes)), sizeof items);
}

template <class Iterator, class T, int Items>
__HEDDLE_CUB_DEVICE void store_vectorised(int thread, Iterator output, T (&items)[Items]) {
  store_items(blocked<Items>(thread), output, items);
}

template <class T, int Items>
__HEDDLE_CUB_DEVICE void store_vectorised(int thread, T* output, T (&items)[Items]) {
  using Bytes = ItemBytes<T, Items>;
  if (!Bytes::fits(output)) return store_items(blocked<Items>(thread), output, items);
  __builtin_memcpy(__builtin_assume_aligned(output + thread * Items, alignof(Bytes)),
                   static_cast<void*>(items), sizeof items);
}

template <class T, int Items, Transfer How, class Group>
class Transfers {
  static constexpr bool is_transposed = How == Transfer::transposed && Items > 1;
  using Tile = Either<is_transposed, SharedTile<T, Group::threads, Items>, NullType>;

 public:
  struct TempStorage {
    Tile tile;
  };

  __HEDDLE_CUB_DEVICE Transfers() : Transfers(own_storage<TempStorage>()) {}
  __HEDDLE_CUB_DEVICE Transfers(TempStorage& storage) : tile_(storage.tile) {}

  template <class Input>
  __HEDDLE_CUB_DEVICE void Load(Input input, T (&items)[Items]) {
    How == Transfer::vectorised ? load_vectorised(Group().rank(), input, items)
                                : load(input, items, WholeTile());
  }
  template <class Input>
  __HEDDLE_CUB_DEVICE void Load(Input input, T (&items)[Items], int valid_items) {
    load(input, items, FirstItems{valid_items});
  }
  template <class Input, class Default>
  __HEDDLE_CUB_DEVICE void Load(Input input, T (&items)[Items], int valid_items, Default outside) {
    fill_items(items, outside);
    Load(input, items, valid_items);
  }

  template <class Output>
  __HEDDLE_CUB_DEVICE void Store(Output output, T (&items)[Items]) {
    How == Transfer::vectorised ? store_vectorised(Group().rank(), output, items)
                                : store(output, items, WholeTile());
  }
  template <class Output>
  __HEDDLE_CUB_DEVICE void Store(Output output, T (&items)[Items], int valid_items) {
    store(output, items, FirstItems{valid_items});
  }

 private:
  static __HEDDLE_CUB_DEVICE Places in_threads() { return blocked<Items>(Group().rank()); }
  static __HEDDLE_CUB_DEVICE Places in_memory() {
    return is_transposed || How == Transfer::striped ? striped<Group::threads>(Group().rank()) : in_threads();
  }

  template <class Input, class Part>
  __HEDDLE_CUB_DEVICE void load(Input input, T (&items)[Items], Part part) {
    load_items(in_memory(), input, items, part);
    exchange(tile_, items, in_memory(), in_threads());
  }
  template <class Output, class Part>
  __HEDDLE_CUB_DEVICE void store(Output output, T (&items)[Items], Part part) {
    exchange(tile_, items, in_threads(), in_memory());
    store_items(in_memory(), output, items, part);
  }

  static __HEDDLE_CUB_DEVICE void exchange(NullType&, T*, Places, Places) {}
  static __HEDDLE_CUB_DEVICE void exchange(SharedTile<T, Group::threads, Items>& tile, T* items, Places from,
                                           Places to) {
    tile.exchange(items, from, items, to, Group());
    Group().sync();  // Programs reuse the storage at once where CUB's own layout happens to let them.
  }

  Tile& tile_;
};

// A program asks for time slices when it has no room for a whole tile, so those go directly.
constexpr Transfer transfer_of(int algorithm) {
  return algorithm == 5 ? Transfer::direct : algorithm == 4 ? Transfer::transposed : Transfer(algorithm);
}

}  // namespace detail
}  // namespace cub
