// Vulkan as the driver of a device: the choice of a GPU, its buffers and its pipelines.
#include <stdio.h>

#include "vulkan/commands.h"

namespace heddle::vulkan {
namespace {

constexpr uint32_t host_allocation = vk::EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
constexpr uint32_t on_device = vk::MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr uint32_t coherent = vk::MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk::MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr uint32_t cached = coherent | vk::MEMORY_PROPERTY_HOST_CACHED_BIT;

class VulkanDriver final : public shader::Driver {
 public:
  explicit VulkanDriver(Adapter adapter) : adapter_(std::move(adapter)) { properties = adapter_.properties; }

  void open() override {
    if (const vk::Result result = adapter_.create_device(&device_, properties.features)) {
      fail(cudaErrorDevicesUnavailable, "Vulkan cannot open %s (%s); see what vulkaninfo says",
           properties.name, vk::describe(result));
    }
    vk::load_functions(device_);
    queue_ = std::make_unique<Queue>(*this, adapter_, device_);
  }

  void close() override {
    queue_.reset();
    vk::DestroyDevice(device_, nullptr);
  }

  std::unique_ptr<shader::Buffer> allocate(uint64_t bytes, shader::Placement placement) override {
    auto buffer = std::make_unique<Buffer>(device_);
    const vk::MemoryRequirements needs = create(*buffer, bytes, nullptr);
    auto bind_as = [&](uint32_t flags) {
      return bind(*buffer, needs.size, needs.memoryTypeBits, flags, nullptr);
    };
    if (placement == shader::Placement::device) return bind_as(on_device) ? std::move(buffer) : nullptr;
    void* mapped;
    if (!bind_as(cached) && !bind_as(coherent)) return nullptr;
    if (vk::MapMemory(device_, buffer->memory, 0, bytes, 0, &mapped)) return nullptr;
    buffer->host = static_cast<char*>(mapped);
    return buffer;
  }

  std::unique_ptr<shader::Buffer> import(char* host, uint64_t bytes) override {
    vk::MemoryHostPointerPropertiesEXT pointer = {};
    if (vk::GetMemoryHostPointerPropertiesEXT(device_, host_allocation, host, &pointer)) return nullptr;
    vk::ExternalMemoryBufferCreateInfo external = {};
    external.handleTypes = host_allocation;
    auto buffer = std::make_unique<Buffer>(device_);
    const vk::MemoryRequirements needs = create(*buffer, bytes, &external);
    vk::ImportMemoryHostPointerInfoEXT pages = {};
    pages.handleType = host_allocation;
    pages.pHostPointer = buffer->host = host;
    const uint32_t types = needs.memoryTypeBits & pointer.memoryTypeBits;
    auto bind_as = [&](uint32_t flags) { return bind(*buffer, bytes, types, flags, &pages); };
    return needs.size <= bytes && (bind_as(cached) || bind_as(coherent)) ? std::move(buffer) : nullptr;
  }

  // Each pipeline has a cache of its own, so that nothing is left to write when the process ends.
  std::unique_ptr<shader::Pipeline> compile(const shader::PipelineSource& source) override {
    const uint64_t key = cache_key(source);
    const std::vector<unsigned char> stored = shader::read_cached(properties.target, key);
    vk::PipelineCacheCreateInfo info = {};
    info.initialDataSize = stored.size();
    info.pInitialData = stored.data();
    Owned<vk::PipelineCache, vk::DestroyPipelineCache> cache(device_);
    check(cache.make(vk::CreatePipelineCache, &info), "make a pipeline cache");

    auto pipeline = std::make_unique<Pipeline>(device_);
    if (const vk::Result result = build(*pipeline, source, cache)) {
      fail(cudaErrorInvalidKernelImage,
           "the driver of %s cannot compile kernel %s (%s); update it, or try HEDDLE_SHADER_WITHOUT",
           properties.name, Demangled(source.kernel).c_str(), vk::describe(result));
    }
    if (stored.empty()) store(cache, key);
    return pipeline;
  }

  std::unique_ptr<shader::Commands> begin() override { return queue_->begin(); }

 private:
  // After a failure, no type of memory is allowed.
  vk::MemoryRequirements create(Buffer& buffer, uint64_t bytes, void* extension) {
    vk::BufferCreateInfo info = {};
    info.pNext = extension;
    info.size = bytes;
    info.usage = vk::BUFFER_USAGE_TRANSFER_SRC_BIT | vk::BUFFER_USAGE_TRANSFER_DST_BIT |
                 vk::BUFFER_USAGE_STORAGE_BUFFER_BIT | vk::BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    vk::MemoryRequirements needs = {};
    if (buffer.handle.make(vk::CreateBuffer, &info) == vk::SUCCESS)
      vk::GetBufferMemoryRequirements(device_, buffer.handle, &needs);
    return needs;
  }

  // Takes the first type of memory that has the flags and the room. Types are listed best first.
  bool bind(Buffer& buffer, uint64_t bytes, uint32_t types, uint32_t flags, void* extension) {
    vk::MemoryAllocateFlagsInfo addressed = {};
    addressed.pNext = extension;
    addressed.flags = vk::MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
    vk::MemoryAllocateInfo info = {};
    info.pNext = &addressed;
    info.allocationSize = bytes;
    for (uint32_t& i = info.memoryTypeIndex; i < adapter_.memory.memoryTypeCount && !buffer.memory; i++) {
      const auto [has, heap] = adapter_.memory.memoryTypes[i];
      const bool is_ordinary = !(has & ~(on_device | cached));
      if ((types >> i & 1) && is_ordinary && (has & flags) == flags &&
          bytes <= adapter_.memory.memoryHeaps[heap].size)
        buffer.memory.make(vk::AllocateMemory, &info);
    }
    if (!buffer.memory || vk::BindBufferMemory(device_, buffer.handle, buffer.memory, 0)) return false;
    vk::BufferDeviceAddressInfo query = {};
    query.buffer = buffer.handle;
    buffer.address = vk::GetBufferDeviceAddress(device_, &query);
    return true;
  }

  vk::Result build(Pipeline& pipeline, const shader::PipelineSource& source, vk::PipelineCache cache) {
    vk::ShaderModuleCreateInfo code = {};
    code.codeSize = source.bytes;
    code.pCode = reinterpret_cast<const uint32_t*>(source.code);
    Owned<vk::ShaderModule, vk::DestroyShaderModule> module(device_);
    if (const vk::Result result = module.make(vk::CreateShaderModule, &code)) return result;

    vk::SpecializationMapEntry entries[HEDDLE_CONSTANT_COUNT];
    for (uint32_t i = 0; i < HEDDLE_CONSTANT_COUNT; i++) entries[i] = {i, i * 4, 4};
    const vk::SpecializationInfo constants = {HEDDLE_CONSTANT_COUNT, entries, sizeof source.constants,
                                              source.constants};
    vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo warps = {};
    warps.requiredSubgroupSize = 32;

    vk::ComputePipelineCreateInfo info = {};
    info.layout = queue_->layout;
    info.stage.stage = vk::SHADER_STAGE_COMPUTE_BIT;
    info.stage.module = module;
    info.stage.pName = "main";
    info.stage.pSpecializationInfo = &constants;
    if (source.features & HEDDLE_WARPS) {
      info.stage.pNext = &warps;
      if (source.constants[HEDDLE_GROUP_THREADS] % 32 == 0)
        info.stage.flags = vk::PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    return pipeline.handle.make(vk::CreateComputePipelines, cache, 1u, &info);
  }

  uint64_t cache_key(const shader::PipelineSource& source) const {
    const vk::PhysicalDeviceProperties& device = adapter_.core;
    const uint32_t numbers[] = {device.vendorID, device.deviceID, device.driverVersion, source.features};
    uint64_t key = shader::hash(source.code, source.bytes);
    key = shader::hash(source.constants, sizeof source.constants, key);
    key = shader::hash(numbers, sizeof numbers, key);
    return shader::hash(device.pipelineCacheUUID, sizeof device.pipelineCacheUUID, key);
  }

  void store(vk::PipelineCache cache, uint64_t key) const {
    size_t bytes = 0;
    if (vk::GetPipelineCacheData(device_, cache, &bytes, nullptr)) return;
    std::vector<unsigned char> data(bytes);
    if (vk::GetPipelineCacheData(device_, cache, &bytes, data.data())) return;
    shader::write_cached(properties.target, key, data.data(), bytes);
  }

  const Adapter adapter_;
  vk::Device device_ = nullptr;
  std::unique_ptr<Queue> queue_;
};

// A CPU is taken only where there is no GPU, so that a GPU that lacks something is reported, not passed over.
int rank(const Adapter& adapter) {
  return (adapter.preference() > 0) * 100 + !*adapter.lacks * 10 + adapter.preference();
}

}  // namespace
}  // namespace heddle::vulkan

heddle::Discovery heddle::discover_vulkan() {
  using namespace vulkan;
  vk::Instance instance;
  if (const char* reason = vk::create_instance(&instance)) return {{}, reason};
  uint32_t count = 0;
  vk::EnumeratePhysicalDevices(instance, &count, nullptr);
  std::vector<vk::PhysicalDevice> handles(count);
  if (!count || vk::EnumeratePhysicalDevices(instance, &count, handles.data()) < 0 || !count)
    return {{}, "Vulkan's drivers found no device; install your GPU's driver"};

  std::unique_ptr<Adapter> best;
  for (uint32_t i = 0; i < count; i++) {
    auto adapter = std::make_unique<Adapter>(handles[i]);
    if (!best || rank(*adapter) > rank(*best)) best = std::move(adapter);
  }
  if (!*best->lacks) return {{shader::make_device(*new VulkanDriver(std::move(*best)))}};
  static char reason[1024];
  snprintf(reason, sizeof reason, "%s lacks %s; update its driver", best->core.deviceName, best->lacks);
  return {{}, reason};
}
