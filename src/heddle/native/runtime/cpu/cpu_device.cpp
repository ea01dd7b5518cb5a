// The machine's own processor as a CUDA device.
#include <string.h>

#include "cpu/allocator.h"
#include "cpu/capability.h"
#include "cpu/kernels.h"
#include "cpu/loadable.h"
#include "cpu/machine.h"
#include "cpu/scheduler.h"
#include "cpu/services.h"
#include "cpu/tensor_map.h"
#include "cpu/transfers.h"
#include "cuda.h"
#include "textures/software.h"
#include "virtual_memory.h"

namespace heddle::cpu {
namespace {

constexpr size_t largest_inline_transfer = 512 * KiB;  // Any less is done before the pool could be woken.
constexpr size_t largest_snapshot = 16 * KiB;

// What the device's streams and events share.
struct Engine {
  explicit Engine(unsigned workers) : scheduler(workers, usable_cores(), services) {}

  // Kernels' output appears at every synchronisation, even one that fails.
  template <class Wait>
  void synchronize(Wait wait) {
    struct Flush {
      Services& services;
      ~Flush() { services.flush_output(); }
    } flush{services};
    wait();
  }
  void wait(const Mark& mark) {
    synchronize([&] { scheduler.wait(mark); });
  }

  Services services;
  Scheduler scheduler;
};

class CpuEvent final : public Event {
 public:
  explicit CpuEvent(Engine& engine) : engine_(engine) {}

  // Each recording has its own time, since an earlier one may still be in a queue.
  struct Recording {
    Mark mark;
    std::shared_ptr<uint64_t> time;
  };

  Recording latest() {
    Lock lock(mutex_);
    return latest_;
  }

  void record(Queue& queue) {
    const auto time = std::make_shared<uint64_t>();
    const Mark mark = engine_.scheduler.submit_timestamp(queue, time);
    Lock lock(mutex_);
    latest_ = {mark, time};
  }

  bool done() override { return engine_.scheduler.has_reached(latest().mark); }
  void synchronize() override { engine_.wait(latest().mark); }

  float milliseconds_since(Event& start) override {
    return int64_t(*latest().time - *static_cast<CpuEvent&>(start).latest().time) * 1e-6;
  }

 private:
  Engine& engine_;
  Mutex mutex_;
  Recording latest_;
};

class CpuStream final : public Stream {
 public:
  CpuStream(Engine& engine, StreamKind kind, int priority)
      : engine_(engine), scheduler_(engine.scheduler), queue_(scheduler_.create_queue(kind, priority)) {}

  void launch(const Launch& launch) override {
    scheduler_.submit(*queue_, make_kernel_task(launch, engine_.services.limits.stack_bytes));
  }
  void copy(const Copy& copy) override {
    transfer({copy.to, copy.from, copy.box, {}}, copy.from_pageable && !copy.reads_late);
  }
  void fill(const Region& region, const Box& box, Pattern pattern) override {
    transfer({region, {}, box, pattern}, false);
  }
  void call(HostCall call) override { scheduler_.submit(*queue_, call); }
  void record(Event& event) override { static_cast<CpuEvent&>(event).record(*queue_); }
  void wait(Event& event) override {
    scheduler_.submit(*queue_, static_cast<CpuEvent&>(event).latest().mark);
  }
  void wait_for_value(const StreamValue& value, ValueTest test) override {
    scheduler_.submit(*queue_, value, test);
  }
  bool done() override { return scheduler_.has_reached(scheduler_.end_of(*queue_)); }
  void synchronize() override { engine_.wait(scheduler_.end_of(*queue_)); }

 private:
  void transfer(const Transfer& transfer, bool from_pageable) {
    if (transfer.bytes() <= largest_inline_transfer && scheduler_.is_idle(*queue_))
      return transfer.run(0, transfer.bytes());
    const bool snapshot = from_pageable && transfer.bytes() <= largest_snapshot;
    scheduler_.submit(*queue_, make_transfer_task(transfer, snapshot));
    if (from_pageable && !snapshot) synchronize();
  }

  Engine& engine_;
  Scheduler& scheduler_;
  const std::shared_ptr<Queue> queue_;
};

class HostTexels final : public TextureMemory {
 public:
  explicit HostTexels(Allocator& allocator) : allocator_(allocator) {}
  char* allocate(size_t bytes) override { return allocator_.allocate(bytes); }
  void release(char* address, size_t bytes) override { allocator_.release(address, bytes); }
  void write(char* to, const void* data, size_t bytes) override { memcpy(to, data, bytes); }

 private:
  Allocator& allocator_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(unsigned workers) : workers_(workers), engine_(workers) {}

  int attribute(cudaDeviceAttr attribute) override {
    using namespace capability;
    const struct {
      int attribute;
      int value;
    } values[] = {
        {cudaDevAttrComputeCapabilityMajor, major_version},
        {cudaDevAttrComputeCapabilityMinor, minor_version},
        {cudaDevAttrMultiProcessorCount, int(workers_)},
        {cudaDevAttrWarpSize, 32},
        {cudaDevAttrMaxThreadsPerBlock, threads_per_block},
        {cudaDevAttrMaxBlockDimX, threads_per_block},
        {cudaDevAttrMaxBlockDimY, threads_per_block},
        {cudaDevAttrMaxBlockDimZ, 64},
        {cudaDevAttrMaxGridDimX, INT_MAX},
        {cudaDevAttrMaxGridDimY, 65535},
        {cudaDevAttrMaxGridDimZ, 65535},
        {cudaDevAttrMaxThreadsPerMultiProcessor, threads_per_multiprocessor},
        {cudaDevAttrMaxBlocksPerMultiprocessor, blocks_per_multiprocessor},
        {cudaDevAttrMaxRegistersPerBlock, registers},
        {cudaDevAttrMaxRegistersPerMultiprocessor, registers},
        {cudaDevAttrMaxSharedMemoryPerBlock, shared_bytes_per_block},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_bytes_per_multiprocessor - reserved_shared_bytes},
        {cudaDevAttrMaxSharedMemoryPerMultiprocessor, shared_bytes_per_multiprocessor},
        {cudaDevAttrReservedSharedMemoryPerBlock, reserved_shared_bytes},
        {cudaDevAttrTotalConstantMemory, 64 * KiB},
        {cudaDevAttrMaxPitch, INT_MAX},
        {cudaDevAttrTextureAlignment, 256},
        {cudaDevAttrTexturePitchAlignment, 32},
        {cudaDevAttrSurfaceAlignment, 256},
        {cudaDevAttrClockRate, 1'000'000},  // in kHz: clock64() counts nanoseconds
        // Nominal. Programs divide by these.
        {cudaDevAttrMemoryClockRate, 1'600'000},
        {cudaDevAttrGlobalMemoryBusWidth, 128},
        {cudaDevAttrL2CacheSize, 32 * MiB},
        {cudaDevAttrMaxAccessPolicyWindowSize, 128 * MiB},
        {cudaDevAttrSingleToDoublePrecisionPerfRatio, 2},
        // What it can do. All else reads as 0.
        {cudaDevAttrAsyncEngineCount, 2},
        {cudaDevAttrGpuOverlap, 1},
        {cudaDevAttrConcurrentKernels, 1},
        {cudaDevAttrCooperativeLaunch, 1},
        {cudaDevAttrClusterLaunch, 1},
        {CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 1},
        {cudaDevAttrMemoryPoolsSupported, 1},
        {cudaDevAttrStreamPrioritiesSupported, 1},
        {cudaDevAttrComputePreemptionSupported, 1},
        {cudaDevAttrGlobalL1CacheSupported, 1},
        {cudaDevAttrLocalL1CacheSupported, 1},
        {cudaDevAttrIntegrated, 1},
        {cudaDevAttrUnifiedAddressing, 1},
        {cudaDevAttrCanMapHostMemory, 1},
        {cudaDevAttrHostRegisterSupported, 1},
        {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
        {cudaDevAttrHostNativeAtomicSupported, 1},
        {cudaDevAttrManagedMemory, 1},
        {cudaDevAttrConcurrentManagedAccess, 1},
        {cudaDevAttrDirectManagedMemAccessFromHost, 1},
        {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
        {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 1},
    };
    for (const auto& row : values) {
      if (row.attribute == attribute) return row.value;
    }
    return software::texture_limit(attribute);
  }

  void identify(cudaDeviceProp& properties) override {
    processor_name(properties.name, sizeof properties.name);
    memcpy(properties.uuid.bytes, "Heddle CPU", 10);
    properties.totalGlobalMem = allocator_.total_bytes();
  }

  void activate() override { engine_.scheduler.throw_sticky_error(); }

  void synchronize() override {
    engine_.synchronize([&] { engine_.scheduler.wait_for_all(); });
  }

  void reset() override {
    engine_.scheduler.clear_errors();
    engine_.services.reset();
    allocator_.trim();
  }

  bool is_cpu() override { return true; }
  void recover() override { engine_.scheduler.recover(); }
  void before_fork() override {
    engine_.scheduler.before_fork();
    engine_.services.flush_output();
  }
  void after_fork(bool in_child) override { engine_.scheduler.after_fork(in_child); }

  size_t limit(cudaLimit which) override { return stored_limit(which); }

  void set_limit(cudaLimit which, size_t value) override {
    require(which != cudaLimitStackSize || value <= capability::stack_bytes_per_thread);
    require(which != cudaLimitMallocHeapSize || value <= allocator_.total_bytes(), cudaErrorMemoryAllocation);
    stored_limit(which) = value;
  }

  MemoryUse memory_use() override { return {allocator_.free_bytes(), allocator_.total_bytes()}; }

  void allocate(Allocation& memory) override {
    if (memory.kind != MemoryKind::registered) memory.begin = allocator_.allocate(memory.bytes);
  }

  void release(const Allocation& memory) override {
    if (memory.kind != MemoryKind::registered) allocator_.release(memory.begin, memory.bytes);
  }

  std::unique_ptr<Array> create_array(const ArrayShape& shape) override {
    return software::create_array(texels_, shape);
  }
  std::unique_ptr<Accessor> create_texture(const Texels& texels, const cudaTextureDesc& sampling,
                                           const cudaResourceViewDesc* view) override {
    return software::create_texture(texels_, texels, sampling, view);
  }
  std::unique_ptr<Accessor> create_surface(Array& array, unsigned level) override {
    return software::create_surface(texels_, array, level);
  }

  void encode_tensor_map(void* map, const TensorTiling& tiling) override {
    cpu::encode_tensor_map(map, tiling);
  }
  void replace_tensor_address(void* map, void* address) override {
    cpu::replace_tensor_address(map, address);
  }

  Allocation find_foreign(const void* address) override { return variables_.find(address); }
  Priorities stream_priorities() override { return {0, -5}; }

  std::unique_ptr<Stream> create_stream(StreamKind kind, int priority) override {
    return std::make_unique<CpuStream>(engine_, kind, priority);
  }
  std::unique_ptr<Event> create_event(unsigned) override { return std::make_unique<CpuEvent>(engine_); }
  std::unique_ptr<Program> load(const HeddleModule& module, const FatBinary&) override {
    return load_program(module, variables_);
  }
  std::unique_ptr<Program> load_image(const FatBinary& binary) override {
    return load_shared_program(binary, variables_);
  }
  std::unique_ptr<Program> load_foreign(const void*, const char* what) override {
    fail(cudaErrorNoKernelImageForDevice,
         "the CPU cannot run %s; build the module from its CUDA source with heddle cc -ptx or -fatbin", what);
  }
  VirtualMemory& virtual_memory() override { return cpu::virtual_memory(); }

 private:
  std::atomic<size_t>& stored_limit(cudaLimit which) {
    Limits& limits = engine_.services.limits;
    if (which == cudaLimitStackSize) return limits.stack_bytes;
    if (which == cudaLimitPrintfFifoSize) return limits.output_bytes;
    if (which == cudaLimitMallocHeapSize) return limits.heap_bytes;
    if (which == cudaLimitPersistingL2CacheSize) return limits.persisting_bytes;
    require(which == cudaLimitMaxL2FetchGranularity, cudaErrorUnsupportedLimit);
    return limits.fetch_bytes;
  }

  const unsigned workers_;
  Engine engine_;
  Allocator allocator_;
  HostTexels texels_{allocator_};
  Variables variables_;
};

}  // namespace
}  // namespace heddle::cpu

heddle::Discovery heddle::discover_cpu() { return {{new cpu::CpuDevice(cpu::worker_count())}}; }
