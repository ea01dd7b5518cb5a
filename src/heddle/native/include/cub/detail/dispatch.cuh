// What the device-wide algorithms share on the host: temporary storage, and the division of work.
#pragma once

#include "../util_debug.cuh"
#include "../util_type.cuh"

#define __HEDDLE_CUB_TRY(call) \
  if (const cudaError_t __error = (call)) return __error

// The parameters with which every device-wide call starts, and ends.
#define __HEDDLE_CUB_STORAGE void *storage, size_t &storage_bytes
#define __HEDDLE_CUB_STREAM cudaStream_t stream = 0, bool /*debug_synchronous*/ = false

namespace cub {
namespace detail {

using Count = long long;

constexpr int tile_threads = 256, most_ranges = 1024;

// As many items a thread as take about `bytes`.
constexpr int items_in(int bytes, size_t size) {
  return size >= size_t(bytes) ? 1 : bytes / int(size < 4 ? 4 : size);
}

// Carves the caller's storage. With none, it only adds up what would be needed.
class Scratch {
 public:
  Scratch(void* storage, size_t& bytes) : storage_(uintptr_t(storage)), bytes_(bytes) {}

  template <class T>
  T* take(size_t count) {
    const uintptr_t start = CUB_ROUND_UP_NEAREST(storage_, alignment) + taken_;
    taken_ += CUB_ROUND_UP_NEAREST(count * sizeof(T), alignment);
    return reinterpret_cast<T*>(start);
  }

  // Whether the call must now return `status`, having done nothing else.
  bool stops(Count items) {
    const size_t needed = taken_ + alignment;
    if (!storage_) bytes_ = needed;
    status = items < 0 || bytes_ < needed ? cudaErrorInvalidValue : cudaSuccess;
    return status || !storage_;
  }

  cudaError_t status = cudaSuccess;

 private:
  static constexpr size_t alignment = 256;
  uintptr_t storage_;
  size_t &bytes_, taken_ = 0;
};

inline cudaError_t attribute(cudaDeviceAttr which, int& value) {
  int device;
  __HEDDLE_CUB_TRY(cudaGetDevice(&device));
  return cudaDeviceGetAttribute(&value, which, device);
}

// Gives each block a run of whole tiles.
struct Ranges {
  Count items, items_a_block;
  int blocks;

  // Never smaller for more items, so that storage for one count serves any smaller one.
  static int most(Count items, int tile) { return int(CUB_MAX(CUB_MIN(items / tile + 1, most_ranges), 1)); }

  cudaError_t divide(Count count, int tile, int blocks_a_multiprocessor) {
    int multiprocessors;
    __HEDDLE_CUB_TRY(attribute(cudaDevAttrMultiProcessorCount, multiprocessors));
    const Count tiles = CUB_MAX(DivideAndRoundUp(count, tile), 1);
    const Count each =
        DivideAndRoundUp(tiles, CUB_MIN(multiprocessors * blocks_a_multiprocessor, +most_ranges));
    *this = {count, each * tile, int(DivideAndRoundUp(tiles, each))};
    return cudaSuccess;
  }

  __HEDDLE_CUB_DEVICE Count begin() const { return blockIdx.x * items_a_block; }
  __HEDDLE_CUB_DEVICE Count end() const { return CUB_MIN(begin() + items_a_block, items); }
};

// Calls `work` with an input that the output will not overwrite: a copy, if they are one array.
template <class Input, class Output, class Work>
cudaError_t apart_from(Output, Input input, Count, cudaStream_t, Work work) {
  return work(input);
}

template <class In, class Out, class Work>
cudaError_t apart_from(Out* output, In* input, Count items, cudaStream_t stream, Work work) {
  if (static_cast<const void*>(input) != output || items <= 0) return work(input);
  void* copy;
  __HEDDLE_CUB_TRY(cudaMallocAsync(&copy, items * sizeof(In), stream));
  cudaError_t error = cudaMemcpyAsync(copy, input, items * sizeof(In), cudaMemcpyDeviceToDevice, stream);
  if (!error) error = work(static_cast<In*>(copy));
  const cudaError_t freed = cudaFreeAsync(copy, stream);
  return error ? error : freed;
}

template <class Output, class T>
__global__ void store_one(Output output, T value) {
  *output = value;
}

// Tells an overload with an output from the one in place, whose stream may be a literal 0.
template <class Output>
using IfIterator = typename std::enable_if<!std::is_arithmetic<Output>::value, cudaError_t>::type;

}  // namespace detail
}  // namespace cub
