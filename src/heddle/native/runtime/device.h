// The interface between the API, which is written once, and each kind of device.
//
// The API has checked arguments, handles and ranges before it calls any of this. Every method may be called
// from any thread, and reports an error by throwing a Failure.
#pragma once

#include <memory>

#include "abi.h"
#include "driver_types.h"
#include "fat_binary.h"
#include "support/failure.h"
#include "textures/shape.h"

namespace heddle {

enum class MemoryKind { device, managed, pinned, registered };

struct Allocation {
  char* begin;
  size_t bytes;
  MemoryKind kind;
  unsigned flags = 0;  // as given to cudaHostAlloc or cudaHostRegister
  bool read_only = false;
};

// The size of a copy or fill, with the width in bytes. A linear one has one row and one slice.
struct Box {
  size_t width;
  size_t height = 1;
  size_t depth = 1;
};

// Where a Box lies, in memory or in an array.
struct Region {
  char* begin;
  size_t row_pitch;
  size_t slice_pitch;
  // From Array::region: the device's own name for the array, and the place in it, with x in bytes.
  void* array = nullptr;
  cudaPos at = {};
};

struct Copy {
  Region to;
  Region from;
  Box box;
  bool from_pageable;       // if so, the caller may change the source as soon as Stream::copy returns
  bool reads_late = false;  // unless this is set: then earlier work in the stream may still write the source
};

// What a fill repeats: the low 1, 2 or 4 bytes of `value`. Rows begin and end at multiples of that size.
struct Pattern {
  unsigned value = 0;
  unsigned bytes = 1;
};

// Texels, laid out as the device likes.
class Array {
 public:
  explicit Array(const ArrayShape& shape) : shape(shape) {}
  virtual ~Array() = default;
  virtual Region region(unsigned level, const cudaPos& at) = 0;  // for Stream::copy

  const ArrayShape shape;
};

// What a texture reads: one level of an array, all of its levels, or else memory.
struct Texels {
  cudaChannelFormatDesc format;
  Array* array;
  unsigned level;
  bool all_levels = false;
  char* memory = nullptr;
  size_t width = 0;
  size_t height = 0;  // 0 for linear memory, which is only fetched by index
  size_t pitch = 0;
};

// A texture or a surface, which kernels know by its handle.
class Accessor {
 public:
  virtual ~Accessor() = default;
  uint64_t handle = 0;
};

// The arguments of cuTensorMapEncodeTiled, which each device checks for itself.
struct TensorTiling {
  unsigned type, rank;
  void* address;
  const uint64_t *sizes, *strides;
  const uint32_t *box, *steps;
  unsigned interleave, swizzle, promotion, fill;
};

constexpr dim3 no_cluster = {0, 0, 0};

struct LaunchShape {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  bool cooperative = false;
  dim3 cluster = no_cluster;
  bool may_start_early = false;  // the kernel waits for the one before it, by `griddepcontrol.wait`
};

class VirtualMemory;

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual cudaFuncAttributes attributes() const = 0;
  virtual void set_attribute(cudaFuncAttribute, int value) = 0;
  virtual void prefer_cache(cudaFuncCache) {}
  virtual int resident_blocks(int threads, size_t dynamic_shared_bytes) const = 0;  // on one multiprocessor
  virtual int resident_clusters(const LaunchShape&) const = 0;                      // on the whole device
  virtual int largest_cluster(const LaunchShape&) const = 0;
  // What to put in Launch::cluster. A device that leaves the checks to its driver takes what was asked.
  virtual dim3 checked_cluster(const LaunchShape& shape) const { return shape.cluster; }
};

struct Launch {
  Kernel& kernel;
  const KernelInfo& info;
  dim3 grid;
  dim3 block;
  size_t dynamic_shared_bytes;
  void** arguments;
  bool cooperative = false;      // all blocks are resident at once, and may synchronise
  const void* handle = nullptr;  // what the program calls the kernel
  dim3 cluster = no_cluster;
  bool may_start_early = false;
};

// One translation unit's device code, loaded on one device.
class Program {
 public:
  virtual ~Program() = default;
  // Both give null for a name that the code does not have.
  virtual std::unique_ptr<Kernel> kernel(const KernelInfo&) = 0;
  virtual Allocation variable(const char* name) = 0;
  // For foreign code, which has no table of kernels. The result has no name.
  virtual KernelInfo describe(const char* /*kernel*/) { fail(cudaErrorSymbolNotFound); }
};

class Event {
 public:
  virtual ~Event() = default;
  virtual bool done() = 0;
  virtual void synchronize() = 0;
  virtual float milliseconds_since(Event& start) = 0;  // both are done
};

// Runs exactly once, with the device's sticky error if it has one by then.
struct HostCall {
  void (*function)(void* data, cudaError_t status);
  void* data;
};

class Stream;

// Work that is kept, and given to streams again and again.
class Command {
 public:
  virtual ~Command() = default;
  virtual void submit(Stream&) const = 0;
};

// Launches, copies and fills that a device starts with a single call, and may overlap.
class Batch {
 public:
  struct Item {
    const Command* command;     // one launch, copy or fill, or nothing; may be null
    std::vector<size_t> after;  // earlier items
  };
  virtual ~Batch() = default;
  // Replaces what it holds. Runs that have been submitted are not affected.
  virtual void define(const std::vector<Item>&) = 0;
};

// Numbered as CUstreamWaitValue_flags. `at_least` is cyclic: the difference is not negative.
enum class ValueTest { at_least, equal, shares_a_bit, both_lack_a_bit };

// An integer of 4 or 8 bytes that a stream writes or waits for.
struct StreamValue {
  char* address;
  unsigned bytes;
  uint64_t value;

  uint64_t load(const char* from) const {
    return bytes == 8 ? __atomic_load_n(reinterpret_cast<const uint64_t*>(from), __ATOMIC_ACQUIRE)
                      : __atomic_load_n(reinterpret_cast<const uint32_t*>(from), __ATOMIC_ACQUIRE);
  }
  bool passes(ValueTest test, uint64_t found) const {
    const int shift =
        64 - 8 * bytes;  // With a short value in the upper half, one comparison serves both sizes.
    if (test == ValueTest::at_least) return int64_t((found - value) << shift) >= 0;
    if (test == ValueTest::equal) return found == value;
    return (test == ValueTest::shares_a_bit ? found & value : ~(found | value)) << shift;
  }
};

// Work runs in order, and still finishes if the stream is destroyed first.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual void launch(const Launch&) = 0;
  virtual void copy(const Copy&) = 0;
  virtual void fill(const Region&, const Box&, Pattern) = 0;
  virtual void run(Batch&) { fail(cudaErrorNotSupported); }
  virtual void call(HostCall) = 0;
  virtual void record(Event&) = 0;
  virtual void wait(Event&) = 0;
  virtual void write_value(const StreamValue& given) {
    StreamValue value = given;
    const size_t bytes = value.bytes;
    copy({{value.address, bytes, bytes},
          {reinterpret_cast<char*>(&value.value), bytes, bytes},
          {bytes},
          true});
  }
  virtual void wait_for_value(const StreamValue&, ValueTest) = 0;
  virtual void end_use(const Allocation&) {}  // it is about to be freed, in this stream's order
  virtual void prefetch(const void* /*managed*/, size_t /*bytes*/, int /*device*/) {}
  virtual bool done() = 0;
  virtual void synchronize() = 0;
  virtual void* native() { fail(cudaErrorNotSupported); }  // the name that the device's own driver gives it
};

// The legacy stream waits for the earlier work of every blocking stream, and they for its.
enum class StreamKind { legacy, blocking, non_blocking };

struct MemoryUse {
  size_t free;
  size_t total;
};

class Device {
 public:
  virtual ~Device() = default;

  // These two work on a device that is not active.
  virtual int attribute(cudaDeviceAttr) = 0;
  virtual void identify(cudaDeviceProp&) = 0;  // what no attribute gives: name, uuid and totalGlobalMem

  // Readies the device for work, or throws its sticky error.
  virtual void activate() = 0;
  virtual void synchronize() = 0;
  // Forgets limits and errors. Its streams, events, programs and allocations are gone already.
  virtual void reset() = 0;
  virtual size_t limit(cudaLimit) = 0;
  virtual void set_limit(cudaLimit, size_t) = 0;
  virtual void set_flags(unsigned) {}
  virtual void prefer_cache(cudaFuncCache) {}
  virtual void set_profiling(bool) {}

  virtual bool runs_shaders() { return false; }
  // What a launch plan chooses kernels by; see fatbin/plans.py.
  virtual int architecture() {
    return 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
  }

  // For embedding.h.
  virtual bool is_cpu() { return false; }
  virtual void recover() { synchronize(); }  // forgets a fault, or throws it again
  virtual void before_fork() {}
  virtual void after_fork(bool /*in_child*/) {}
  // The calling thread's current context in the device's own driver, which any call here may change.
  virtual void* native_context() { return nullptr; }
  virtual void restore_native_context(void*) {}

  virtual MemoryUse memory_use() = 0;
  // Fills in `begin`, unless the kind is `registered`.
  virtual void allocate(Allocation&) = 0;
  virtual void release(const Allocation&) = 0;
  // If so, a pool lends each block once, at the size asked for, and retires it when it comes back.
  virtual bool tracks_allocations() { return false; }
  virtual void retire(char* /*begin*/) {}
  // Device memory that allocate() did not make, such as a variable or another library's buffer; else null.
  virtual Allocation find_foreign(const void* address) = 0;
  virtual void* device_address(void* pinned) { return pinned; }
  virtual void advise(const void* /*managed*/, size_t /*bytes*/, cudaMemoryAdvise, int /*device*/) {}

  virtual std::unique_ptr<Array> create_array(const ArrayShape&) = 0;
  virtual std::unique_ptr<Accessor> create_texture(const Texels&, const cudaTextureDesc&,
                                                   const cudaResourceViewDesc* or_null) = 0;
  virtual std::unique_ptr<Accessor> create_surface(Array&, unsigned level) = 0;

  virtual void encode_tensor_map(void* map, const TensorTiling&) = 0;
  virtual void replace_tensor_address(void* map, void* address) = 0;

  virtual bool can_access(Device& /*peer*/) { return false; }
  virtual int peer_attribute(cudaDeviceP2PAttr, Device& /*peer*/) { return 0; }
  virtual void set_access(Device& /*peer*/, bool /*enabled*/) { fail(cudaErrorPeerAccessUnsupported); }

  struct Priorities {
    int least;
    int greatest;  // the lower number
  };
  virtual Priorities stream_priorities() = 0;
  virtual std::unique_ptr<Stream> create_stream(StreamKind, int priority) = 0;
  virtual std::unique_ptr<Stream> borrow_stream(void* /*native*/) { fail(cudaErrorNotSupported); }
  virtual std::unique_ptr<Event> create_event(unsigned flags) = 0;
  // Null if a batch would be no faster than its commands.
  virtual std::unique_ptr<Batch> create_batch() { return nullptr; }
  virtual std::unique_ptr<Program> load(const HeddleModule&, const FatBinary&) = 0;
  // Code that was not linked into the program. `what` describes an image that Heddle did not write.
  virtual std::unique_ptr<Program> load_image(const FatBinary&) = 0;
  virtual std::unique_ptr<Program> load_foreign(const void* image, const char* what) = 0;
  virtual VirtualMemory& virtual_memory() = 0;
};

// One for each folder. If it finds no device, `why_none` says why, and after a semicolon what to do.
// Devices are never destroyed.
struct Discovery {
  std::vector<Device*> devices;
  const char* why_none = nullptr;
  bool is_filtered = false;  // CUDA_VISIBLE_DEVICES has been applied
};
Discovery discover_cpu();
Discovery discover_checked_cpu();
Discovery discover_cuda();
Discovery discover_vulkan();
Discovery discover_metal();

// Whether the CPU device is the checker's. The first call settles it.
bool is_checking();

}  // namespace heddle
