// A stable sort, eight bits a pass. Each block counts the digits in its range, a scan turns the counts into
// places, and each block then sorts its tiles in shared memory, so that it writes runs and not single keys.
#pragma once

#include "../device/device_scan.cuh"
#include "radix_rank.cuh"

namespace cub {
namespace detail {

constexpr int sort_bits = 8;
static_assert(1 << sort_bits == tile_threads, "a thread keeps the books of one digit");

template <class Key>
__global__ void __launch_bounds__(tile_threads)
    count_digits(const Key* keys, Ranges ranges, Digit digit, Count* counts) {
  __shared__ unsigned own[tile_threads];
  own[threadIdx.x] = 0;
  __syncthreads();
  const Key* const range = keys + ranges.begin();
  const unsigned length = unsigned(ranges.end() - ranges.begin());
#pragma unroll 4
  for (size_t i = threadIdx.x; i < length; i += tile_threads) atomicAdd(&own[digit(range[i])], 1);
  __syncthreads();
  counts[threadIdx.x * gridDim.x + blockIdx.x] = own[threadIdx.x];
}

template <class Key, class Value>
struct SortTile {
  static constexpr bool has_values = !std::is_same<Value, NullType>::value;
  static constexpr int items = (items_in(has_values ? 48 : 64, CUB_MAX(sizeof(Key), sizeof(Value))) - 1) | 1;
  static constexpr int size = items * tile_threads;

  // `next` is where the next key with the thread's digit goes. Keys past `count` rank last.
  __HEDDLE_CUB_DEVICE void move(const Key* keys_in, Key* keys_out, const Value* values_in, Value* values_out,
                                int count, Digit digit, Count& next) {
    const Places given = warp_striped<items>(threadIdx.x), stripes = striped<tile_threads>(threadIdx.x);
    Key own[items];
    int ranks[items];
#pragma unroll
    for (int i = 0; i < items; i++) {
      own[i] = given[i] < count ? keys_in[given[i]] : Key();
      ranks[i] = given[i] < count ? digit(own[i]) : tile_threads - 1;
    }
    ranking.rank(ranks);
    const int first = ranking.keys_before(threadIdx.x);
    shifts[threadIdx.x] = next - first;
    next += (threadIdx.x + 1 < tile_threads ? ranking.keys_before(threadIdx.x + 1) : size) - first;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; i++) {
      sorted.keys[ranks[i]] = own[i];
      if (has_values && given[i] < count) sorted.values[ranks[i]] = values_in[given[i]];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; i++) {
      if (stripes[i] >= count) continue;
      const Key key = sorted.keys[stripes[i]];
      const Count place = shifts[digit(key)] + stripes[i];
      keys_out[place] = key;
      if (has_values) values_out[place] = sorted.values[stripes[i]];
    }
    __syncthreads();
  }

  struct Sorted {
    SharedTile<Key, tile_threads, items> keys;
    SharedTile<Value, has_values ? tile_threads : 1, items> values;
  };
  union {
    RadixRank<sort_bits, tile_threads> ranking;
    Sorted sorted;
  };
  Count shifts[tile_threads];  // from a key's place in the sorted tile to its place in the output
};

template <class Key, class Value>
__global__ void __launch_bounds__(tile_threads)
    move_by_digit(const Key* keys_in, Key* keys_out, const Value* values_in, Value* values_out, Ranges ranges,
                  Digit digit, const Count* places) {
  __shared__ SortTile<Key, Value> tile;
  Count next = places[threadIdx.x * gridDim.x + blockIdx.x];
  for (Count start = ranges.begin(); start < ranges.end(); start += tile.size) {
    const int count = int(CUB_MIN(ranges.end() - start, Count(tile.size)));
    tile.move(keys_in + start, keys_out, tile.has_values ? values_in + start : nullptr, values_out, count,
              digit, next);
  }
}

// The arrays that keys or values pass through.
template <class T>
struct Route {
  const T* input;
  T *output, *spare;

  // With a DoubleBuffer the input is the spare, and the first pass must leave it.
  T* after(int pass, int passes) const {
    return (input == spare ? pass : passes - 1 - pass) % 2 ? spare : output;
  }
  const T* before(int pass, int passes) const { return pass ? after(pass - 1, passes) : input; }
};

// Even with no bits, one pass copies the input.
inline int sort_passes(int begin_bit, int end_bit) {
  return CUB_MAX(DivideAndRoundUp(end_bit - begin_bit, +sort_bits), 1);
}

template <class Key, class Value>
cudaError_t radix_sort(Scratch& scratch, Route<Key> keys, Route<Value> values, Count items, int begin_bit,
                       int end_bit, bool is_descending, cudaStream_t stream) {
  using Places = PlainScan<false, Count*, Count*, Sum, Count>;
  constexpr int tile = SortTile<Key, Value>::size;
  const Count most_counts = Ranges::most(items, tile) * tile_threads;
  Count* const counts = scratch.take<Count>(most_counts);
  const DeviceWideScan<Places> scan(scratch, most_counts);
  if (scratch.stops(items) || !items) return scratch.status;
  if (begin_bit < 0 || end_bit < begin_bit || end_bit > int(8 * sizeof(Key))) return cudaErrorInvalidValue;

  Ranges ranges;
  __HEDDLE_CUB_TRY(ranges.divide(items, tile, 4));
  const int passes = sort_passes(begin_bit, end_bit);
  for (int pass = 0, bit = begin_bit; pass < passes; pass++, bit += sort_bits) {
    const Digit digit = {bit < end_bit ? bit : 0, CUB_MIN(end_bit - bit, +sort_bits), is_descending};
    count_digits<<<ranges.blocks, tile_threads, 0, stream>>>(keys.before(pass, passes), ranges, digit,
                                                             counts);
    __HEDDLE_CUB_TRY(scan.run(Places{counts, counts, {}, 0}, ranges.blocks * tile_threads, stream));
    move_by_digit<<<ranges.blocks, tile_threads, 0, stream>>>(
        keys.before(pass, passes), keys.after(pass, passes), values.before(pass, passes),
        values.after(pass, passes), ranges, digit, counts);
  }
  return cudaPeekAtLastError();
}

template <class Key, class Value>
cudaError_t sort_apart(__HEDDLE_CUB_STORAGE, const Key* keys_in, Key* keys_out, const Value* values_in,
                       Value* values_out, Count items, int begin_bit, int end_bit, bool is_descending,
                       cudaStream_t stream) {
  Scratch scratch(storage, storage_bytes);
  const Count count = CUB_MAX(items, 0), copied = storage ? items : 0;
  Key* const spare_keys = scratch.take<Key>(count);
  Value* const spare_values = scratch.take<Value>(SortTile<Key, Value>::has_values ? count : 0);
  // An array may be sorted onto itself. With an odd number of passes, the first would write what it reads.
  const bool is_odd = sort_passes(begin_bit, end_bit) % 2;
  return apart_from(keys_out, keys_in, is_odd ? copied : 0, stream, [&](const Key* keys) {
    return apart_from(values_out, values_in, is_odd && values_in ? copied : 0, stream,
                      [&](const Value* values) {
                        return radix_sort<Key, Value>(scratch, {keys, keys_out, spare_keys},
                                                      {values, values_out, spare_values}, items, begin_bit,
                                                      end_bit, is_descending, stream);
                      });
  });
}

template <class Key, class Value>
cudaError_t sort_buffers(__HEDDLE_CUB_STORAGE, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,
                         Count items, int begin_bit, int end_bit, bool is_descending, cudaStream_t stream) {
  Scratch scratch(storage, storage_bytes);
  const cudaError_t error =
      radix_sort<Key, Value>(scratch, {keys.Current(), keys.Alternate(), keys.Current()},
                             {values.Current(), values.Alternate(), values.Current()}, items, begin_bit,
                             end_bit, is_descending, stream);
  if (storage && items && !error && sort_passes(begin_bit, end_bit) % 2)
    keys.selector ^= 1, values.selector ^= 1;
  return error;
}

}  // namespace detail
}  // namespace cub
