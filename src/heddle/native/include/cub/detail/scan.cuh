// The scan under every scan, selection and reduction by key. A job has a `Value`, an associative `op`,
// `load(i)`, and `store(i, before, after)`, whose `before` means nothing for the first item.
#pragma once

#include "../block/block_scan.cuh"
#include "../warp/warp_reduce.cuh"
#include "dispatch.cuh"

namespace cub {
namespace detail {

// Items are loaded and stored in stripes, and summed in blocks. An odd count needs no padding for that.
template <class Job>
struct ScanTile {
  using Value = typename Job::Value;
  static constexpr int threads = sizeof(Value) > 128 ? 32 : tile_threads;  // so that shared memory suffices
  using Scan = BlockScan<Value, threads, BLOCK_SCAN_WARP_SCANS>;
  static constexpr int items = (items_in(96, sizeof(Value)) - 1) | 1, size = items * threads;

  // Leaves each item's inclusive sum within its thread, and returns the tile's. A short tile is filled with
  // copies of its last item, so that the operator sees only real values; nothing follows that tile.
  __HEDDLE_CUB_DEVICE Value summarise(Job& job, Count start, Count end, Value& before_thread) {
    const Places stripes = striped<threads>(threadIdx.x), own = blocked<items>(threadIdx.x);
    if (end - start >= size) {
      Uninitialized<Value> loaded[items];
#pragma unroll
      for (int i = 0; i < items; i++) loaded[i].Alias() = job.load(start + stripes[i]);
#pragma unroll
      for (int i = 0; i < items; i++) slots[stripes[i]] = loaded[i].Alias();
    } else {
      const int count = int(end - start);
      for (int place = threadIdx.x; place < count; place += threads) slots[place] = job.load(start + place);
      __syncthreads();
      for (int place = count + threadIdx.x; place < size; place += threads) slots[place] = slots[count - 1];
    }
    __syncthreads();
    Value total = slots[own[0]];
#pragma unroll
    for (int i = 1; i < items; i++) total = job.op(total, slots[own[i]]);
    Value of_tile = total;
    Scan(scan).ExclusiveScan(total, before_thread, job.op, of_tile);
    return of_tile;
  }

  // `before_tile` means nothing for the first tile.
  __HEDDLE_CUB_DEVICE void finish(Job& job, Count start, Count end, Value before_tile, Value before_thread) {
    const Places stripes = striped<threads>(threadIdx.x), own = blocked<items>(threadIdx.x);
    Value sum = !threadIdx.x ? before_tile
                : start      ? Value(job.op(before_tile, before_thread))
                             : before_thread;
#pragma unroll
    for (int i = 0; i < items; i++) {
      slots[own[i]] = sum = i || start || threadIdx.x ? Value(job.op(sum, slots[own[i]])) : slots[own[i]];
    }
    __syncthreads();
    const auto store = [&](int place) {
      job.store(start + place, place ? slots[place - 1] : before_tile, slots[place]);
    };
    if (end - start >= size) {
#pragma unroll
      for (int i = 0; i < items; i++) store(stripes[i]);
    } else {
      for (int place = threadIdx.x; place < int(end - start); place += threads) store(place);
    }
  }

  SharedTile<Value, threads, items> slots;
  typename Scan::TempStorage scan;
  Uninitialized<Value> shared_prefix;
};

// What a tile has told those after it. Each 32 bits of the value travel with the status, so no fence is
// needed.
template <class Value>
struct TileRecord {
  enum Status : unsigned { nothing, own_sum, whole_prefix };
  static constexpr int count = (sizeof(Value) + 3) / 4;

  __HEDDLE_CUB_DEVICE void publish(Status status, Value value) {
    unsigned parts[count] = {};
    __builtin_memcpy(parts, static_cast<void*>(&value), sizeof value);
#pragma unroll
    for (int i = 0; i < count; i++) words[i] = static_cast<unsigned long long>(status) << 32 | parts[i];
  }

  __HEDDLE_CUB_DEVICE Status read(Value& value) const {
    unsigned parts[count], common = ~0u;
#pragma unroll
    for (int i = 0; i < count; i++) {
      const unsigned long long word = words[i];
      parts[i] = unsigned(word), common &= word >> 32;
    }
    __builtin_memcpy(static_cast<void*>(&value), parts, sizeof value);
    return Status(common);
  }

  volatile unsigned long long words[count];
};

// Polling slows the loads that it waits for. On a busy H200, these nanoseconds make a scan a tenth faster.
constexpr unsigned first_pause = 3000, later_pause = 500, tiles_that_fill_a_card = 1024;

// By the first warp, whose first lane gets the sum of all earlier tiles.
template <class Value, class Op>
__HEDDLE_CUB_DEVICE Value look_back(const TileRecord<Value>* records, int tile, Value prefix, Op op) {
  using Record = TileRecord<Value>;
  const Lanes lanes = Lanes::logical<32>();
  SwapScanOp<Op> backwards(op);
  if (gridDim.x > tiles_that_fill_a_card) __nanosleep(first_pause);
  for (int nearest = tile - 1;; nearest -= 32) {
    Value value = prefix;
    typename Record::Status status;
    const Record& record = records[CUB_MAX(nearest - lanes.rank, 0)];
    while (lanes.ballot((status = record.read(value)) == Record::nothing)) __nanosleep(later_pause);
    const unsigned whole = lanes.ballot(status == Record::whole_prefix);
    value = reduce_lanes(lanes, value, backwards, whole ? __ffs(whole) : 32);
    prefix = nearest == tile - 1 ? value : backwards(prefix, value);
    if (whole) return prefix;
  }
}

// One pass, a block a tile: Merrill and Garland, "Single-pass parallel prefix scan with decoupled look-back",
// 2016.
template <class Job>
__global__ void __launch_bounds__(ScanTile<Job>::threads)
    scan_chained(Job job, Count items, TileRecord<typename Job::Value>* records) {
  using Value = typename Job::Value;
  using Record = TileRecord<Value>;
  __shared__ ScanTile<Job> tile;
  const Count start = Count(blockIdx.x) * tile.size;
  Uninitialized<Value> before_thread;
  Value total = tile.summarise(job, start, items, before_thread.Alias());
  if (threadIdx.x < 32) {
    Record& own = records[blockIdx.x];
    if (threadIdx.x == 0) own.publish(start ? Record::own_sum : Record::whole_prefix, total);
    Value prefix = start ? look_back(records, blockIdx.x, total, job.op) : total;
    if (threadIdx.x == 0) {
      if (start) own.publish(Record::whole_prefix, job.op(prefix, total));
      tile.shared_prefix.Alias() = prefix;
    }
  }
  __syncthreads();
  tile.finish(job, start, items, tile.shared_prefix.Alias(), before_thread.Alias());
}

// Two passes, in which no block waits for another. The first only sums each range.
template <class Job>
__global__ void __launch_bounds__(ScanTile<Job>::threads)
    scan_ranges(Job job, Ranges ranges, typename Job::Value* totals, bool is_last_pass) {
  using Value = typename Job::Value;
  __shared__ ScanTile<Job> tile;
  Uninitialized<Value> running = {}, before_thread;
  Value& prefix = running.Alias();
  const int earlier = is_last_pass ? blockIdx.x : 0;
  for (int range = 0; range < earlier; range++)
    prefix = range ? Value(job.op(prefix, totals[range])) : totals[0];
  for (Count start = ranges.begin(); start < ranges.end(); start += tile.size) {
    Value total = tile.summarise(job, start, ranges.items, before_thread.Alias());
    if (is_last_pass) tile.finish(job, start, ranges.items, prefix, before_thread.Alias());
    prefix = earlier || start > ranges.begin() ? Value(job.op(prefix, total)) : total;
    __syncthreads();
  }
  if (!is_last_pass && threadIdx.x == 0) totals[blockIdx.x] = prefix;
}

template <class Job>
class DeviceWideScan {
  using Value = typename Job::Value;
  using Record = TileRecord<Value>;
  static constexpr int tile = ScanTile<Job>::size, threads = ScanTile<Job>::threads;

 public:
  // The totals of ranges are fewer and smaller than the records, and take their place.
  DeviceWideScan(Scratch& scratch, Count most_items)
      : records_(scratch.take<Record>(CUB_MAX(most_items, 0) / tile + 1)) {}

  cudaError_t run(Job job, Count items, cudaStream_t stream) const {
    // Only a card of NVIDIA's promises that earlier blocks run while later ones wait, and gains by it.
    int is_integrated, is_cooperative;
    __HEDDLE_CUB_TRY(attribute(cudaDevAttrIntegrated, is_integrated));
    __HEDDLE_CUB_TRY(attribute(cudaDevAttrCooperativeLaunch, is_cooperative));
    return is_cooperative && !is_integrated ? chained(job, items, stream) : in_ranges(job, items, stream);
  }

  cudaError_t chained(Job job, Count items, cudaStream_t stream) const {
    if (!items) return cudaSuccess;
    const unsigned tiles = unsigned(DivideAndRoundUp(items, +tile));
    if (tiles > 1) __HEDDLE_CUB_TRY(cudaMemsetAsync(records_, 0, tiles * sizeof(Record), stream));
    scan_chained<<<tiles, threads, 0, stream>>>(job, items, records_);
    return cudaPeekAtLastError();
  }

  cudaError_t in_ranges(Job job, Count items, cudaStream_t stream) const {
    if (!items) return cudaSuccess;
    Ranges ranges;
    __HEDDLE_CUB_TRY(ranges.divide(items, tile, 4));
    Value* const totals = reinterpret_cast<Value*>(records_);
    if (ranges.blocks > 1) scan_ranges<<<ranges.blocks - 1, threads, 0, stream>>>(job, ranges, totals, false);
    scan_ranges<<<ranges.blocks, threads, 0, stream>>>(job, ranges, totals, true);
    return cudaPeekAtLastError();
  }

 private:
  Record* records_;
};

template <class Job>
cudaError_t scan(Scratch scratch, Job job, Count items, cudaStream_t stream) {
  const DeviceWideScan<Job> whole(scratch, items);
  return scratch.stops(items) ? scratch.status : whole.run(job, items, stream);
}

// For a job that stores a count with its last item.
template <class Job, class CountOutput>
cudaError_t scan_and_count(Scratch scratch, Job job, Count items, CountOutput count, cudaStream_t stream) {
  const DeviceWideScan<Job> whole(scratch, items);
  if (scratch.stops(items)) return scratch.status;
  if (items) return whole.run(job, items, stream);
  store_one<<<1, 1, 0, stream>>>(count, 0);
  return cudaPeekAtLastError();
}

// Whether an item starts a run of equal keys.
template <class Keys, class Equal>
struct Heads {
  Keys keys;
  Equal equal;
  __HEDDLE_CUB_DEVICE bool operator()(Count i) { return i == 0 || !equal(keys[i - 1], keys[i]); }
};

}  // namespace detail
}  // namespace cub
