// Tiles whose size is known at compile time: part of a warp, or several warps.
#pragma once

#include "thread_group.h"

namespace cooperative_groups {
namespace __detail {

template <unsigned Size>
class NarrowTile : public thread_group {
 public:
  static __HEDDLE_DEVICE void sync() { __syncwarp(lanes()); }
  static __HEDDLE_DEVICE unsigned thread_rank() { return lane() % Size; }

#define __HEDDLE_TILE_SHUFFLE(name)                            \
  template <class Value>                                       \
  __HEDDLE_DEVICE Value name(Value value, unsigned by) const { \
    return __detail::name(lanes(), value, by, Size);           \
  }
  __HEDDLE_TILE_SHUFFLE(shfl)
  __HEDDLE_TILE_SHUFFLE(shfl_up)
  __HEDDLE_TILE_SHUFFLE(shfl_down)
  __HEDDLE_TILE_SHUFFLE(shfl_xor)
#undef __HEDDLE_TILE_SHUFFLE

  __HEDDLE_DEVICE int any(int predicate) const { return __any_sync(lanes(), predicate); }
  __HEDDLE_DEVICE int all(int predicate) const { return __all_sync(lanes(), predicate); }
  __HEDDLE_DEVICE unsigned ballot(int predicate) const { return to_ranks(__ballot_sync(lanes(), predicate)); }

  template <class Value>
  __HEDDLE_DEVICE unsigned match_any(Value value) const {
    return to_ranks(lanes_alike(lanes(), value));
  }
  template <class Value>
  __HEDDLE_DEVICE unsigned match_all(Value value, int& predicate) const {
    predicate = lanes_alike(lanes(), value) == lanes();
    return predicate ? first_lanes(Size) : 0;
  }

 protected:
  friend Access;
  template <class Parent>
  __HEDDLE_DEVICE NarrowTile(const Parent&, Place place) : thread_group(Level::lanes, lanes(), place) {}

  static __HEDDLE_DEVICE unsigned lanes() { return tile_lanes(Size); }

 private:
  static __HEDDLE_DEVICE unsigned to_ranks(unsigned mask) {
    return (mask & lanes()) >> (lane() & (32 - Size));
  }
};

// Where each warp of the block leaves a value for the rest of its tile.
template <class Value>
__HEDDLE_DEVICE Words<Value>* warp_slots() {
  __shared__ Words<Value> slots[max_warps];
  return slots;
}

template <unsigned Size>
class WideTile : public thread_group {
 public:
  static __HEDDLE_DEVICE void sync() { sync_warps(Size); }
  static __HEDDLE_DEVICE unsigned thread_rank() { return rank_in_block() % Size; }

  // Every thread must name the same source.
  template <class Value>
  __HEDDLE_DEVICE Value shfl(Value value, unsigned source_rank) const {
    return __from_warp(value, source_rank % 32, source_rank / 32);
  }
  __HEDDLE_DEVICE int any(int predicate) const {
    return __any_sync(whole_warp, __from_warp(__any_sync(whole_warp, predicate), 0, lane()));
  }
  __HEDDLE_DEVICE int all(int predicate) const { return !any(!predicate); }

  // Each warp offers the value of one lane, and the caller takes that of one warp, counted round the tile.
  template <class Value>
  static __HEDDLE_DEVICE Value __from_warp(Value value, unsigned offering_lane, unsigned warp) {
    Words<Value>* const slots = warp_slots<Value>() + rank_in_block() / Size * (Size / 32);
    if (lane() == offering_lane) slots[thread_rank() / 32] = Words<Value>::of(value);
    sync();
    const Words<Value> taken = slots[warp % (Size / 32)];
    sync();
    return taken.into(value);
  }

 protected:
  template <class Parent>
  __HEDDLE_DEVICE WideTile(const Parent& parent, Place place) : thread_group(Level::warps, Size, place) {
    parent.sync();  // An earlier tile of this size may still be using the counter.
    if (thread_rank() == 0) *tile_arrivals(Size) = 0;
    parent.sync();
  }
};

template <unsigned Size, bool Wide = (Size > 32)>
struct TileBase {
  using Type = NarrowTile<Size>;
};
template <unsigned Size>
struct TileBase<Size, true> {
  using Type = WideTile<Size>;
};

}  // namespace __detail

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public __detail::TileBase<Size>::Type {
  static_assert(Size && Size <= 1024 && !(Size & (Size - 1)),
                "a tile's size must be a power of two up to 1024");

 public:
  static constexpr __HEDDLE_DEVICE unsigned num_threads() { return Size; }
  static constexpr __HEDDLE_DEVICE unsigned size() { return Size; }
  __HEDDLE_DEVICE unsigned meta_group_rank() const { return this->place_.rank; }
  __HEDDLE_DEVICE unsigned meta_group_size() const { return this->place_.count; }

 protected:
  template <class Parent>
  __HEDDLE_DEVICE thread_block_tile(const Parent& parent, unsigned parent_rank, unsigned parent_size)
      : __detail::TileBase<Size>::Type(parent, {parent_rank / Size, (parent_size + Size - 1) / Size}) {}
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
  friend __detail::Access;
  __HEDDLE_DEVICE explicit thread_block_tile(const Parent& parent)
      : thread_block_tile<Size, void>(parent, parent.thread_rank(), parent.num_threads()) {}
};

}  // namespace cooperative_groups
