#pragma once

#include <map>
#include <mutex>

#include "util_debug.cuh"

namespace cub {

// The runtime's own pool does the caching, so the sizes of bins mean nothing here.
struct CachingDeviceAllocator {
  static constexpr unsigned INVALID_BIN = ~0u;
  static constexpr size_t INVALID_SIZE = ~size_t(0);
  static constexpr int INVALID_DEVICE_ORDINAL = -1;

  CachingDeviceAllocator(bool /*skip_cleanup*/ = false, bool /*debug*/ = false) {}
  CachingDeviceAllocator(unsigned /*growth*/, unsigned /*min_bin*/ = 1, unsigned /*max_bin*/ = INVALID_BIN,
                         size_t /*max_cached_bytes*/ = INVALID_SIZE, bool = false, bool = false) {}

  cudaError_t DeviceAllocate(void** pointer, size_t bytes, cudaStream_t stream = 0) {
    const cudaError_t error = cudaMallocAsync(pointer, bytes, stream);
    if (error || !*pointer) return error;
    std::lock_guard<std::mutex> lock(mutex_);
    streams_[*pointer] = stream;
    return cudaSuccess;
  }

  cudaError_t DeviceAllocate(int device, void** pointer, size_t bytes, cudaStream_t stream = 0) {
    return on(device, [&] { return DeviceAllocate(pointer, bytes, stream); });
  }

  cudaError_t DeviceFree(void* pointer) {
    std::lock_guard<std::mutex> lock(mutex_);
    const auto found = streams_.find(pointer);
    if (found == streams_.end()) return cudaFree(pointer);
    const cudaStream_t stream = found->second;
    streams_.erase(found);
    return cudaFreeAsync(pointer, stream);
  }

  cudaError_t DeviceFree(int device, void* pointer) {
    return on(device, [&] { return DeviceFree(pointer); });
  }

  cudaError_t SetMaxCachedBytes(size_t bytes) {
    unsigned long long threshold = bytes;
    return with_pool([&](cudaMemPool_t pool) {
      return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
    });
  }

  cudaError_t FreeAllCached() {
    return with_pool([](cudaMemPool_t pool) { return cudaMemPoolTrimTo(pool, 0); });
  }

 private:
  template <class Work>
  static cudaError_t on(int device, Work work) {
    if (device == INVALID_DEVICE_ORDINAL) return work();
    int before;
    cudaError_t error = cudaGetDevice(&before);
    if (error || (error = cudaSetDevice(device))) return error;
    error = work();
    cudaSetDevice(before);
    return error;
  }

  template <class Work>
  static cudaError_t with_pool(Work work) {
    int device;
    cudaMemPool_t pool;
    cudaError_t error = cudaGetDevice(&device);
    return error || (error = cudaDeviceGetMemPool(&pool, device)) ? error : work(pool);
  }

  std::mutex mutex_;
  std::map<void*, cudaStream_t> streams_;
};

}  // namespace cub
