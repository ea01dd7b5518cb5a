// An NVIDIA card, through its driver.
#include <stdio.h>
#include <string.h>

#include "cuda/batch.h"
#include "cuda/copies.h"
#include "cuda/primary_context.h"
#include "cuda/textures.h"
#include "device.h"
#include "virtual_memory.h"

namespace heddle::cuda {
namespace {

template <class Function>
Function since_hopper(Function function) {
  if (!function) fail(cudaErrorNotSupported, "clusters and tensor maps need the driver of CUDA 12 or later");
  return function;
}

class Configuration : public LaunchConfiguration {
 public:
  explicit Configuration(const LaunchShape& shape, StreamHandle on = nullptr)
      : LaunchConfiguration{shape.grid, shape.block, unsigned(shape.shared_bytes), on, list_, 0} {
    if (shape.cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
    if (shape.cluster.x)
      add(cudaLaunchAttributeClusterDimension).clusterDim = {shape.cluster.x, shape.cluster.y,
                                                             shape.cluster.z};
    if (shape.may_start_early)
      add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
  }
  Configuration(const Configuration&) = delete;

 private:
  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    list_[attribute_count].id = id;
    return list_[attribute_count++].val;
  }

  cudaLaunchAttribute list_[3] = {};
};

// Code for sm_90a and the like runs on that architecture alone.
bool is_specific(const PtxImage& image) {
  const char* target = strstr(image.text, "\n.target sm_");
  char suffix;
  return target && sscanf(target, "\n.target sm_%*u%c", &suffix) == 1 && suffix == 'a';
}

class CudaKernel final : public Kernel {
 public:
  CudaKernel(PrimaryContext& context, FunctionHandle handle) : handle(handle), context_(context) {}

  cudaFuncAttributes attributes() const override {
    auto read = [&](FunctionAttribute attribute) {
      int value;
      check(context_->cuFuncGetAttribute(&value, attribute, handle));
      return value;
    };
    cudaFuncAttributes result = {};
    result.sharedSizeBytes = read(function_shared_bytes);
    result.constSizeBytes = read(function_constant_bytes);
    result.localSizeBytes = read(function_local_bytes);
    result.maxThreadsPerBlock = read(function_max_threads);
    result.numRegs = read(function_registers);
    result.ptxVersion = read(function_ptx_version);
    result.binaryVersion = read(function_binary_version);
    result.cacheModeCA = read(function_cache_mode_ca);
    result.maxDynamicSharedSizeBytes = read(function_max_dynamic_shared_bytes);
    result.preferredShmemCarveout = read(function_shared_carveout);
    if (result.binaryVersion < 90) return result;
    result.clusterDimMustBeSet = read(function_must_set_cluster);
    result.requiredClusterWidth = read(function_cluster_width);
    result.requiredClusterHeight = read(function_cluster_height);
    result.requiredClusterDepth = read(function_cluster_depth);
    result.nonPortableClusterSizeAllowed = read(function_large_clusters);
    return result;
  }

  void set_attribute(cudaFuncAttribute attribute, int value) override {
    check(context_->cuFuncSetAttribute(handle, FunctionAttribute(attribute), value));
  }
  void prefer_cache(cudaFuncCache preference) override {
    check(context_->cuFuncSetCacheConfig(handle, preference));
  }

  int resident_blocks(int threads, size_t shared_bytes) const override {
    int blocks;
    check(context_->cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, handle, threads, shared_bytes));
    return blocks;
  }

  int resident_clusters(const LaunchShape& shape) const override {
    return ask(context_->cuOccupancyMaxActiveClusters, shape);
  }
  int largest_cluster(const LaunchShape& shape) const override {
    return ask(context_->cuOccupancyMaxPotentialClusterSize, shape);
  }

  const FunctionHandle handle;

 private:
  int ask(decltype(Driver::cuOccupancyMaxActiveClusters) question, const LaunchShape& shape) const {
    const Configuration configuration(shape);
    int answer;
    check(since_hopper(question)(&answer, handle, &configuration));
    return answer;
  }

  PrimaryContext& context_;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(PrimaryContext& context, const void* image, const char* what) : context_(context) {
    char log[8192] = "";
    const JitOption options[] = {jit_error_log, jit_error_log_bytes};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
    if (const Result result = context_->cuModuleLoadDataEx(&handle_, image, 2, options, values)) {
      if (!*log) fail(result);
      fail(result, "NVIDIA's driver could not compile %s:\n%s", what, log);
    }
  }
  ~CudaProgram() override { context_.quietly().cuModuleUnload(handle_); }

  std::unique_ptr<Kernel> kernel(const KernelInfo& info) override {
    FunctionHandle function;
    if (!found(context_->cuModuleGetFunction(&function, handle_, info.name))) return nullptr;
    return std::make_unique<CudaKernel>(context_, function);
  }

  Allocation variable(const char* name) override {
    Allocation variable = {nullptr, 0, MemoryKind::device};
    return found(context_->cuModuleGetGlobal(&variable.begin, &variable.bytes, handle_, name)) ? variable
                                                                                               : Allocation{};
  }

  KernelInfo describe(const char* name) override {
    FunctionHandle function;
    check(context_->cuModuleGetFunction(&function, handle_, name));
    if (!driver.cuFuncGetParamInfo)
      fail(cudaErrorNotSupported,
           "a module that Heddle did not write needs the driver of CUDA 12.4 or later");
    KernelInfo info = {};
    for (size_t offset, bytes;;) {
      const Result result = driver.cuFuncGetParamInfo(function, info.parameters.size(), &offset, &bytes);
      if (result == cudaErrorInvalidValue) return info;  // There are no more.
      check(result);
      info.parameters.push_back({uint32_t(offset), uint32_t(bytes)});
      info.parameter_bytes = offset + bytes;
    }
  }

 private:
  static bool found(Result result) {
    if (result != cudaErrorSymbolNotFound) check(result);
    return result == cudaSuccess;
  }

  PrimaryContext& context_;
  ModuleHandle handle_;
};

class CudaEvent final : public Event {
 public:
  CudaEvent(PrimaryContext& context, unsigned flags) : context_(context) {
    check(context_->cuEventCreate(&handle, flags));
  }
  ~CudaEvent() override { context_.quietly().cuEventDestroy(handle); }

  bool done() override { return is_ready(context_->cuEventQuery(handle)); }
  void synchronize() override { check(context_->cuEventSynchronize(handle)); }

  float milliseconds_since(Event& start) override {
    float elapsed;
    check(context_->cuEventElapsedTime(&elapsed, static_cast<CudaEvent&>(start).handle, handle));
    return elapsed;
  }

  EventHandle handle;

 private:
  PrimaryContext& context_;
};

class CudaStream final : public Stream {
 public:
  CudaStream(PrimaryContext& context, StreamKind kind, int priority) : context_(context) {
    if (kind != StreamKind::legacy)
      check(context_->cuStreamCreateWithPriority(&handle_, kind == StreamKind::non_blocking, priority));
  }
  CudaStream(PrimaryContext& context, StreamHandle borrowed)
      : context_(context), handle_(borrowed), is_borrowed_(true) {}
  ~CudaStream() override {
    if (handle_ && !is_borrowed_) context_.quietly().cuStreamDestroy(handle_);
  }

  void launch(const Launch& launch) override {
    const dim3 grid = launch.grid, block = launch.block;
    const FunctionHandle function = static_cast<CudaKernel&>(launch.kernel).handle;
    const unsigned shared = launch.dynamic_shared_bytes;
    if (launch.cluster.x || launch.may_start_early) {
      const Configuration configuration(
          {grid, block, shared, launch.cooperative, launch.cluster, launch.may_start_early}, handle_);
      return check(
          since_hopper(context_->cuLaunchKernelEx)(&configuration, function, launch.arguments, nullptr));
    }
    check(launch.cooperative
              ? context_->cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y,
                                                    block.z, shared, handle_, launch.arguments)
              : context_->cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,
                                         handle_, launch.arguments, nullptr));
  }

  void copy(const Copy& copy) override {
    if (copy.from_pageable && copy.reads_late) synchronize();  // The driver may read pageable memory at once.
    const Box& box = copy.box;
    if (box.height == 1 && box.depth == 1 && !copy.to.array && !copy.from.array)
      return check(context_->cuMemcpyAsync(copy.to.begin, copy.from.begin, box.width, handle_));
    const Copy3D description = describe(copy);
    check(context_->cuMemcpy3DAsync(&description, handle_));
  }

  void fill(const Region& region, const Box& box, Pattern pattern) override {
    const size_t count = box.width / pattern.bytes;
    auto fill_slices = [&](auto linear, auto pitched) {
      for (size_t z = 0; z < box.depth; z++) {
        const char* slice = region.begin + z * region.slice_pitch;
        check(box.height == 1 ? linear(slice, pattern.value, count, handle_)
                              : pitched(slice, region.row_pitch, pattern.value, count, box.height, handle_));
      }
    };
    if (pattern.bytes == 1) return fill_slices(context_->cuMemsetD8Async, driver.cuMemsetD2D8Async);
    if (pattern.bytes == 2) return fill_slices(context_->cuMemsetD16Async, driver.cuMemsetD2D16Async);
    fill_slices(context_->cuMemsetD32Async, driver.cuMemsetD2D32Async);
  }

  void run(Batch& batch) override { static_cast<CudaBatch&>(batch).launch(handle_); }

  void call(HostCall call) override {
    auto owned = std::make_unique<HostCall>(call);
    auto run = [](StreamHandle, Result status, void* data) {
      const std::unique_ptr<HostCall> call(static_cast<HostCall*>(data));
      call->function(call->data, status);
    };
    check(context_->cuStreamAddCallback(handle_, run, owned.get(), 0));
    owned.release();
  }

  void record(Event& event) override {
    check(context_->cuEventRecord(static_cast<CudaEvent&>(event).handle, handle_));
  }
  void wait(Event& event) override {
    check(context_->cuStreamWaitEvent(handle_, static_cast<CudaEvent&>(event).handle, 0));
  }
  void write_value(const StreamValue& given) override {
    const auto& [address, bytes, value] = given;
    check(bytes == 8 ? context_->cuStreamWriteValue64(handle_, address, value, 0)
                     : context_->cuStreamWriteValue32(handle_, address, value, 0));
  }
  void wait_for_value(const StreamValue& given, ValueTest test) override {
    const auto& [address, bytes, value] = given;
    check(bytes == 8 ? context_->cuStreamWaitValue64(handle_, address, value, unsigned(test))
                     : context_->cuStreamWaitValue32(handle_, address, value, unsigned(test)));
  }
  void prefetch(const void* managed, size_t bytes, int device) override {
    check(context_->cuMemPrefetchAsync(managed, bytes, device, handle_));
  }
  bool done() override { return is_ready(context_->cuStreamQuery(handle_)); }
  void synchronize() override { check(context_->cuStreamSynchronize(handle_)); }
  void* native() override { return handle_; }

 private:
  PrimaryContext& context_;
  StreamHandle handle_ = nullptr;  // the driver's own legacy stream
  const bool is_borrowed_ = false;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int card) : card_(card), context_(card) {}

  int attribute(cudaDeviceAttr attribute) override {
    int value;
    const Result result = driver.cuDeviceGetAttribute(&value, attribute, card_);
    if (result == cudaErrorInvalidValue) return 0;  // A feature that is newer than the driver is absent.
    check(result);
    return value;
  }

  void identify(cudaDeviceProp& properties) override {
    check(driver.cuDeviceGetName(properties.name, sizeof properties.name, card_));
    check(driver.cuDeviceGetUuid(&properties.uuid, card_));
    check(driver.cuDeviceTotalMem(&properties.totalGlobalMem, card_));
  }

  void activate() override { check(driver.cuCtxSetCurrent(context_.handle())); }
  void synchronize() override { check(context_->cuCtxSynchronize()); }
  void reset() override { context_.reset(); }

  void* native_context() override {
    ContextHandle current = nullptr;
    driver.cuCtxGetCurrent(&current);
    return current;
  }
  void restore_native_context(void* outer) override {
    // To other libraries no context means the first card's, so that one can stay, and spare each launch a
    // switch.
    if (outer ? outer != native_context() : card_ != 0) driver.cuCtxSetCurrent(ContextHandle(outer));
  }

  size_t limit(cudaLimit limit) override {
    size_t value;
    check(context_->cuCtxGetLimit(&value, limit));
    return value;
  }

  void set_limit(cudaLimit limit, size_t value) override { check(context_->cuCtxSetLimit(limit, value)); }
  void set_flags(unsigned flags) override {
    check(driver.cuDevicePrimaryCtxSetFlags(card_, flags & ~cudaDeviceMapHost));
  }
  void prefer_cache(cudaFuncCache preference) override { check(context_->cuCtxSetCacheConfig(preference)); }
  void set_profiling(bool on) override {
    check(on ? context_->cuProfilerStart() : context_->cuProfilerStop());
  }

  MemoryUse memory_use() override {
    MemoryUse use;
    check(context_->cuMemGetInfo(&use.free, &use.total));
    return use;
  }

  void allocate(Allocation& memory) override {
    switch (memory.kind) {
      case MemoryKind::device:
        return check(context_->cuMemAlloc(&memory.begin, memory.bytes));
      case MemoryKind::managed:
        return check(context_->cuMemAllocManaged(&memory.begin, memory.bytes, memory.flags));
      case MemoryKind::pinned:
        return check(context_->cuMemHostAlloc(&memory.begin, memory.bytes, memory.flags));
      case MemoryKind::registered:
        return check(context_->cuMemHostRegister(memory.begin, memory.bytes, memory.flags));
    }
  }

  void release(const Allocation& memory) override {
    const Driver& bound = context_.quietly();
    if (memory.kind == MemoryKind::pinned) {
      bound.cuMemFreeHost(memory.begin);
    } else if (memory.kind == MemoryKind::registered) {
      bound.cuMemHostUnregister(memory.begin);
    } else {
      bound.cuMemFree(memory.begin);
    }
  }

  Allocation find_foreign(const void* address) override {
    Allocation found = {};
    unsigned type = 0, managed = 0;
    const PointerAttribute attributes[] = {pointer_memory_type, pointer_is_managed, pointer_range_start,
                                           pointer_range_size};
    void* results[] = {&type, &managed, &found.begin, &found.bytes};
    check(context_->cuPointerGetAttributes(4, attributes, results, address));
    found.kind = managed               ? MemoryKind::managed
                 : type == memory_host ? MemoryKind::pinned
                                       : MemoryKind::device;
    return type ? found : Allocation{};
  }

  void* device_address(void* pinned) override {
    void* address;
    check(context_->cuMemHostGetDevicePointer(&address, pinned, 0));
    return address;
  }

  void advise(const void* managed, size_t bytes, cudaMemoryAdvise advice, int device) override {
    check(context_->cuMemAdvise(managed, bytes, advice, device));
  }

  std::unique_ptr<Array> create_array(const ArrayShape& shape) override {
    return cuda::create_array(context_, shape);
  }
  std::unique_ptr<Accessor> create_texture(const Texels& texels, const cudaTextureDesc& sampling,
                                           const cudaResourceViewDesc* view) override {
    return cuda::create_texture(context_, texels, sampling, view);
  }
  std::unique_ptr<Accessor> create_surface(Array& array, unsigned level) override {
    return cuda::create_surface(context_, array, level);
  }

  void encode_tensor_map(void* map, const TensorTiling& t) override {
    check(since_hopper(context_->cuTensorMapEncodeTiled)(map, t.type, t.rank, t.address, t.sizes, t.strides,
                                                         t.box, t.steps, t.interleave, t.swizzle, t.promotion,
                                                         t.fill));
  }
  void replace_tensor_address(void* map, void* address) override {
    check(since_hopper(context_->cuTensorMapReplaceAddress)(map, address));
  }

  bool can_access(Device& peer) override {
    int can;
    check(driver.cuDeviceCanAccessPeer(&can, card_, static_cast<CudaDevice&>(peer).card_));
    return can;
  }

  int peer_attribute(cudaDeviceP2PAttr attribute, Device& peer) override {
    int value;
    check(driver.cuDeviceGetP2PAttribute(&value, attribute, card_, static_cast<CudaDevice&>(peer).card_));
    return value;
  }

  void set_access(Device& peer, bool enabled) override {
    const ContextHandle other = static_cast<CudaDevice&>(peer).context_.handle();
    check(enabled ? context_->cuCtxEnablePeerAccess(other, 0) : context_->cuCtxDisablePeerAccess(other));
  }

  Priorities stream_priorities() override {
    Priorities range;
    check(context_->cuCtxGetStreamPriorityRange(&range.least, &range.greatest));
    return range;
  }

  std::unique_ptr<Stream> create_stream(StreamKind kind, int priority) override {
    return std::make_unique<CudaStream>(context_, kind, priority);
  }
  std::unique_ptr<Stream> borrow_stream(void* native) override {
    return std::make_unique<CudaStream>(context_, StreamHandle(native));
  }
  std::unique_ptr<Event> create_event(unsigned flags) override {
    return std::make_unique<CudaEvent>(context_, flags);
  }
  std::unique_ptr<Batch> create_batch() override { return std::make_unique<CudaBatch>(context_); }

  VirtualMemory& virtual_memory() override { return virtual_memory_; }

  std::unique_ptr<Program> load(const HeddleModule&, const FatBinary& binary) override {
    return load_image(binary);
  }
  std::unique_ptr<Program> load_foreign(const void* image, const char* what) override {
    return std::make_unique<CudaProgram>(context_, image, what);
  }

  // Takes the newest PTX that the card can run.
  std::unique_ptr<Program> load_image(const FatBinary& binary) override {
    const unsigned architecture =
        attribute(cudaDevAttrComputeCapabilityMajor) * 10 + attribute(cudaDevAttrComputeCapabilityMinor);
    if (!binary.has_ptx()) {
      fail(cudaErrorNoKernelImageForDevice,
           "this program has no code for NVIDIA cards; rebuild it with cuda in HEDDLE_TARGETS");
    }
    PtxImage best = {0, nullptr};
    for (const PtxImage& image : binary.ptx()) {
      if (image.architecture != architecture && is_specific(image)) continue;
      if (image.architecture <= architecture && image.architecture >= best.architecture) best = image;
    }
    if (!best.text) {
      fail(cudaErrorNoKernelImageForDevice,
           "this program was built for other cards than this one; rebuild it with -arch=sm_%u", architecture);
    }
    char what[32];
    snprintf(what, sizeof what, "the PTX for sm_%u", best.architecture);
    return load_foreign(best.text, what);
  }

 private:
  const int card_;
  PrimaryContext context_;
  VirtualMemory& virtual_memory_ = *new_virtual_memory(card_);
};

}  // namespace

FunctionHandle function_of(Kernel& kernel) { return static_cast<CudaKernel&>(kernel).handle; }

}  // namespace heddle::cuda

heddle::Discovery heddle::discover_cuda() {
  if (const char* problem = cuda::driver.open()) return {{}, problem};
  Discovery found = {{}, "NVIDIA's driver lists no card", true};
  int count = 0;
  cuda::check(cuda::driver.cuDeviceGetCount(&count));
  for (int ordinal = 0; ordinal < count; ordinal++) {
    int card;
    cuda::check(cuda::driver.cuDeviceGet(&card, ordinal));
    found.devices.push_back(new cuda::CudaDevice(card));
  }
  return found;
}
