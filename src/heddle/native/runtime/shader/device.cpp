// A Vulkan or Metal driver as a CUDA device.
#include <stdio.h>
#include <string.h>

#include "attributes.h"
#include "cuda.h"
#include "shader/features.h"
#include "shader/kernels.h"
#include "shader/streams.h"
#include "textures/software.h"

namespace heddle::shader {
namespace {

class DeviceTexels final : public TextureMemory {
 public:
  explicit DeviceTexels(Memory& memory) : memory_(memory) {}
  char* allocate(size_t bytes) override { return memory_.allocate(bytes, Placement::device); }
  void release(char* address, size_t bytes) override { memory_.release(address, bytes); }
  void write(char* to, const void* data, size_t bytes) override { memory_.write(to, data, bytes); }

 private:
  Memory& memory_;
};

// Kernels have no stack and no heap here, and the cache is the driver's affair. Programs set these all the
// same.
struct IdleLimits {
  size_t stack_bytes = KiB, heap_bytes = 8 * MiB, persisting_bytes = 0, fetch_bytes = 64;
};

class ShaderDevice final : public Device {
 public:
  explicit ShaderDevice(Driver& driver) : properties_(driver.properties), engine_(driver) {
    engine_.features = driver.properties.features = usable_features(properties_);
  }

  int attribute(cudaDeviceAttr attribute) override {
    using namespace capability;
    const int threads = engine_.most_threads(), maps_host = properties_.import_alignment != 0;
    const std::initializer_list<AttributeRow> own = {
        {cudaDevAttrComputeCapabilityMajor, major_version},
        {cudaDevAttrComputeCapabilityMinor, minor_version},
        {cudaDevAttrMultiProcessorCount, int(properties_.multiprocessors)},
        {cudaDevAttrMaxThreadsPerBlock, threads},
        {cudaDevAttrMaxBlockDimX, threads},
        {cudaDevAttrMaxBlockDimY, threads},
        {cudaDevAttrMaxThreadsPerMultiProcessor, threads_per_multiprocessor},
        {cudaDevAttrMaxBlocksPerMultiprocessor, blocks_per_multiprocessor},
        {cudaDevAttrMaxRegistersPerBlock, registers},
        {cudaDevAttrMaxRegistersPerMultiprocessor, registers},
        {cudaDevAttrMaxSharedMemoryPerBlock, shared_bytes_per_block},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, shared_bytes_per_multiprocessor - reserved_shared_bytes},
        {cudaDevAttrMaxSharedMemoryPerMultiprocessor, shared_bytes_per_multiprocessor},
        {cudaDevAttrReservedSharedMemoryPerBlock, reserved_shared_bytes},
        {cudaDevAttrL2CacheSize, 4 * MiB},
        {cudaDevAttrSingleToDoublePrecisionPerfRatio, 32},
        // What it can do.
        {cudaDevAttrKernelExecTimeout, properties_.has_watchdog},
        {cudaDevAttrIntegrated, properties_.is_integrated},
        {cudaDevAttrCanMapHostMemory, maps_host},
        {cudaDevAttrManagedMemory, maps_host},
        {cudaDevAttrConcurrentManagedAccess, maps_host},
        {cudaDevAttrDirectManagedMemAccessFromHost, maps_host},
    };
    return presented_attribute(attribute, own);
  }

  void identify(cudaDeviceProp& result) override {
    snprintf(result.name, sizeof result.name, "%s", properties_.name);
    memcpy(result.uuid.bytes, properties_.uuid, sizeof properties_.uuid);
    result.totalGlobalMem = properties_.memory_bytes;
  }

  void activate() override {
    if (!is_open_) open();
    engine_.scheduler.throw_sticky_error();
  }

  void synchronize() override { engine_.wait(engine_.scheduler.end_of_all()); }

  void reset() override {
    Lock lock(mutex_);
    limits_ = {};
    open_error_ = cudaSuccess;
    if (!is_open_) return;
    engine_.parameters.forget();
    engine_.scratch.forget();
    engine_.memory.trim();
    engine_.scheduler.wait(engine_.scheduler.end_of_all());
    engine_.reports.clear();
    if (engine_.scheduler.is_lost()) close();
    engine_.scheduler.clear_errors();
  }

  bool runs_shaders() override { return true; }
  int architecture() override {
    activate();
    return (engine_.features & HEDDLE_MATRICES) && engine_.driver.trusts_matrices() ? 2 : 1;
  }

  void recover() override {
    if (engine_.scheduler.is_lost()) return synchronize();
    engine_.scheduler.wait(engine_.scheduler.end_of_all());
    engine_.scheduler.clear_errors();
  }

  size_t limit(cudaLimit which) override {
    Lock lock(mutex_);
    return which == cudaLimitPrintfFifoSize ? +engine_.reports.capacity : idle_limit(which);
  }

  void set_limit(cudaLimit which, size_t value) override {
    Lock lock(mutex_);
    if (which == cudaLimitPrintfFifoSize) {
      engine_.reports.capacity = lesser(value, 1024 * MiB);
    } else {
      idle_limit(which) = value;
    }
  }

  MemoryUse memory_use() override { return engine_.memory.use(); }

  void allocate(Allocation& memory) override {
    if (memory.kind == MemoryKind::registered) return engine_.memory.register_host(memory);
    memory.begin = engine_.memory.allocate(
        memory.bytes, memory.kind == MemoryKind::device ? Placement::device : Placement::host);
  }

  void release(const Allocation& memory) override {
    if (memory.kind == MemoryKind::registered) return engine_.memory.unregister_host(memory);
    engine_.memory.release(memory.begin, memory.bytes);
  }

  Allocation find_foreign(const void* address) override { return engine_.memory.find_foreign(address); }
  void* device_address(void* pinned) override { return engine_.memory.device_address(pinned); }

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

  void encode_tensor_map(void*, const TensorTiling&) override { refuse(engine_, "tensor maps"); }
  void replace_tensor_address(void*, void*) override { refuse(engine_, "tensor maps"); }
  VirtualMemory& virtual_memory() override { refuse(engine_, "virtual memory management"); }

  Priorities stream_priorities() override { return {0, 0}; }
  std::unique_ptr<Stream> create_stream(StreamKind kind, int) override {
    return shader::create_stream(engine_, kind);
  }
  std::unique_ptr<Event> create_event(unsigned flags) override {
    return shader::create_event(engine_, flags);
  }

  std::unique_ptr<Program> load(const HeddleModule&, const FatBinary& binary) override {
    return load_program(engine_, binary);
  }
  std::unique_ptr<Program> load_image(const FatBinary& binary) override {
    return load_program(engine_, binary);
  }
  std::unique_ptr<Program> load_foreign(const void*, const char* what) override {
    fail(cudaErrorNoKernelImageForDevice,
         "%s cannot run %s; build the module from its CUDA source with heddle cc -ptx or -fatbin",
         properties_.target, what);
  }

 private:
  // A failure is kept, so that its message is printed once.
  void open() {
    Lock lock(mutex_);
    if (is_open_) return;
    require(open_error_ == cudaSuccess, open_error_);
    try {
      engine_.driver.open();
      engine_.scheduler.start();
      engine_.memory.open();
    } catch (const Failure& failure) {
      fail(open_error_ = failure.code);
    }
    is_open_ = true;
  }

  void close() {
    engine_.scheduler.let_go_of_driver();
    engine_.memory.close();
    engine_.staging.clear();
    engine_.driver.close();
    is_open_ = false;
  }

  size_t& idle_limit(cudaLimit which) {
    if (which == cudaLimitStackSize) return limits_.stack_bytes;
    if (which == cudaLimitMallocHeapSize) return limits_.heap_bytes;
    if (which == cudaLimitPersistingL2CacheSize) return limits_.persisting_bytes;
    require(which == cudaLimitMaxL2FetchGranularity, cudaErrorUnsupportedLimit);
    return limits_.fetch_bytes;
  }

  const Properties& properties_;
  Engine engine_;
  DeviceTexels texels_{engine_.memory};

  Mutex mutex_;
  std::atomic<bool> is_open_{false};
  cudaError_t open_error_ = cudaSuccess;
  IdleLimits limits_;
};

}  // namespace

Device* make_device(Driver& driver) { return new ShaderDevice(driver); }

}  // namespace heddle::shader
