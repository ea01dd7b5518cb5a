// Which items of a tile each thread holds, and moves between such arrangements, memory and one another.
#pragma once

#include "../util_ptx.cuh"

namespace cub {
namespace detail {

// A thread's item `i` is at `first + i * step`.
struct Places {
  int first, step;
  __HEDDLE_CUB_DEVICE int operator[](int i) const { return first + i * step; }
};

template <int Items>
__HEDDLE_CUB_DEVICE Places blocked(int thread) {
  return {thread * Items, 1};
}

template <int Threads>
__HEDDLE_CUB_DEVICE Places striped(int thread) {
  return {thread, Threads};
}

template <int Items>
__HEDDLE_CUB_DEVICE Places warp_striped(int thread, int lanes = 32) {
  return {(thread & ~31) * Items + (thread & 31), lanes};
}

struct WholeTile {
  __HEDDLE_CUB_DEVICE bool has(int) const { return true; }
};

struct FirstItems {
  int count;
  __HEDDLE_CUB_DEVICE bool has(int place) const { return place < count; }
};

template <class Input, class T, int Items, class Part = WholeTile>
__HEDDLE_CUB_DEVICE void load_items(Places places, Input input, T (&items)[Items], Part part = {}) {
#pragma unroll
  for (int i = 0; i < Items; i++) {
    if (part.has(places[i])) items[i] = input[places[i]];
  }
}

template <class Output, class T, int Items, class Part = WholeTile>
__HEDDLE_CUB_DEVICE void store_items(Places places, Output output, T (&items)[Items], Part part = {}) {
#pragma unroll
  for (int i = 0; i < Items; i++) {
    if (part.has(places[i])) output[places[i]] = items[i];
  }
}

template <class T, int Items, class Value>
__HEDDLE_CUB_DEVICE void fill_items(T (&items)[Items], Value value) {
#pragma unroll
  for (T& item : items) item = value;
}

// A tile in shared memory. With an even number of items a thread, it is padded so that blocked access has no
// conflicts.
template <class T, int Threads, int Items>
struct SharedTile {
  static constexpr int size = Threads * Items, padding = Items % 2 == 0;

  __HEDDLE_CUB_DEVICE T& operator[](int place) { return slots[place + padding * (place >> 5)].Alias(); }

  // `from` and `to` give the place of each of the thread's items, before and after.
  template <class In, class From, class Out, class To, class Sync>
  __HEDDLE_CUB_DEVICE void exchange(const In* input, const From& from, Out* output, const To& to,
                                    Sync group) {
#pragma unroll
    for (int i = 0; i < Items; i++) (*this)[from[i]] = input[i];
    group.sync();
#pragma unroll
    for (int i = 0; i < Items; i++) output[i] = (*this)[to[i]];
  }

  Uninitialized<T> slots[size + padding * size / 32];
};

template <int X, int Y, int Z>
struct Block {
  static constexpr int threads = X * Y * Z, warps = (threads + 31) / 32;

  __HEDDLE_CUB_DEVICE int rank() const { return RowMajorTid(X, Y, Z); }
  __HEDDLE_CUB_DEVICE Lanes warp() const { return Lanes::in_block<threads>(rank()); }
  __HEDDLE_CUB_DEVICE void sync() const { __syncthreads(); }
};

template <int Threads>
struct Warp {
  static constexpr int threads = Threads;

  __HEDDLE_CUB_DEVICE int rank() const { return Lanes::logical<Threads>().rank; }
  __HEDDLE_CUB_DEVICE void sync() const { Lanes::logical<Threads>().sync(); }
};

// For a collective that is given no storage.
template <class Storage>
__HEDDLE_CUB_DEVICE Storage& own_storage() {
  __shared__ Storage storage;
  return storage;
}

}  // namespace detail
}  // namespace cub
