// The machine's own processor as a CUDA device.
#pragma once

#include <string.h>

#include "cpu/allocator.h"
#include "cpu/capability.h"
#include "cpu/loadable.h"
#include "cpu/streams.h"
#include "cpu/tensor_map.h"
#include "textures/software.h"
#include "virtual_memory.h"

namespace heddle::cpu {

class HostTexels final : public TextureMemory {
 public:
  explicit HostTexels(Allocator& allocator) : allocator_(allocator) {}
  char* allocate(size_t bytes) override { return allocator_.allocate(bytes); }
  void release(char* address, size_t bytes) override { allocator_.release(address, bytes); }
  void write(char* to, const void* data, size_t bytes) override { memcpy(to, data, bytes); }

 private:
  Allocator& allocator_;
};

class CpuDevice : public Device {
 public:
  explicit CpuDevice(unsigned workers) : workers_(workers), engine_(workers) {}

  int attribute(cudaDeviceAttr) override;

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
    return software::create_array(texture_memory(), shape);
  }
  std::unique_ptr<Accessor> create_texture(const Texels& texels, const cudaTextureDesc& sampling,
                                           const cudaResourceViewDesc* view) override {
    return software::create_texture(texture_memory(), texels, sampling, view);
  }
  std::unique_ptr<Accessor> create_surface(Array& array, unsigned level) override {
    return software::create_surface(texture_memory(), array, level);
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

 protected:
  virtual TextureMemory& texture_memory() { return texels_; }

  const unsigned workers_;
  Engine engine_;
  Allocator allocator_;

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

  HostTexels texels_{allocator_};
  Variables variables_;
};

}  // namespace heddle::cpu
