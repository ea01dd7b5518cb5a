// Inside a library, a failure is thrown: as the runtime's error, or as the library's own status.
#pragma once

#include <stdint.h>

#include <new>

#include "cuda_runtime_api.h"
#include "support/threads.h"

namespace heddle::libraries {

inline void check(cudaError_t error) {
  if (error) throw error;
}

template <class Status>
void require(bool holds, Status otherwise) {
  if (!holds) throw otherwise;
}

// For freeing what a reset of the device may have freed already, which must not become the program's last
// error.
inline void forgive(cudaError_t error) {
  if (error) cudaGetLastError();
}

// Runs the body of a C function. In every library, success is 0.
template <class Status, class Body>
Status guarded(Status out_of_memory, Status device_failed, Body body) {
  try {
    body();
    return Status(0);
  } catch (Status status) {
    return status;
  } catch (cudaError_t error) {
    return error == cudaErrorMemoryAllocation ? out_of_memory : device_failed;
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  }
}

constexpr int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }

class OnDevice {
 public:
  explicit OnDevice(int device) { check(cudaGetDevice(&outer_)), check(cudaSetDevice(device)); }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { cudaSetDevice(outer_); }

 private:
  int outer_;
};

// The base of what a handle points to. Its memory outlives it, so that a stale handle is told from a live
// one, even by another copy of the library in the process.
template <uint64_t alive>
class Handled {
 public:
  template <class Object, class Status>
  static Object& checked(Object* handle, Status otherwise) {
    require(handle && handle->mark_ == alive, otherwise);
    return *handle;
  }

  Handled() = default;
  Handled(const Handled&) = delete;
  ~Handled() { mark_ = 0; }

  // Memory is used again only after many more objects have gone.
  static void* operator new(size_t bytes) { return ::operator new(bytes); }
  static void operator delete(void* memory) {
    Graveyard& graves = immortal<Graveyard>();
    Lock lock(graves.mutex);
    void*& oldest = graves.places[graves.next++ % Graveyard::size];
    ::operator delete(oldest);
    oldest = memory;
  }

 private:
  struct Graveyard {
    static constexpr size_t size = 1024;
    Mutex mutex;
    void* places[size] = {};
    size_t next = 0;
  };

  volatile uint64_t mark_ = alive;
};

// Memory for one call, in stream order. It is a pool of its own, so that the program's pools do not notice.
class ScratchPool {
 public:
  class Loan {
   public:
    Loan(cudaMemPool_t pool, size_t bytes, cudaStream_t stream) : stream_(stream) {
      check(cudaMallocFromPoolAsync(&memory_, bytes, pool, stream));
    }
    Loan(const Loan&) = delete;
    ~Loan() { cudaFreeAsync(memory_, stream_); }

    template <class T = void>
    T* get() const {
      return static_cast<T*>(memory_);
    }

   private:
    void* memory_;
    const cudaStream_t stream_;
  };

  ScratchPool() {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    check(cudaGetDevice(&properties.location.id));
    check(cudaMemPoolCreate(&pool_, &properties));
    uint64_t kept = 256 << 20;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept));
  }
  ScratchPool(const ScratchPool&) = delete;
  ~ScratchPool() { forgive(cudaMemPoolDestroy(pool_)); }

  Loan borrow(size_t bytes, cudaStream_t stream) const { return Loan(pool_, bytes, stream); }

 private:
  cudaMemPool_t pool_;
};

}  // namespace heddle::libraries
