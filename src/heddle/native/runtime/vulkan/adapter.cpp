#include "vulkan/adapter.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/arithmetic.h"

namespace heddle::vulkan {

constexpr uint32_t amd_vendor = 0x1002, intel_vendor = 0x8086;
namespace {

constexpr char host_memory_extension[] = "VK_EXT_external_memory_host";

template <class Head, class... Links>
void chain(Head& head, Links&... links) {
  ((links.pNext = head.pNext, head.pNext = &links), ...);
}

}  // namespace

std::vector<const char*> Features::link(const Adapter& adapter, uint32_t wanted) {
  std::vector<const char*> extensions;
  auto extend = [&](bool is_wanted, const char* extension, auto&... link) {
    if (!is_wanted || !adapter.has(extension)) return;
    extensions.push_back(extension);
    chain(head, link...);
  };
  chain(head, v11, v12, v13);
  extend(true, host_memory_extension);
  extend(true, "VK_KHR_workgroup_memory_explicit_layout", layout);
  extend(wanted & HEDDLE_FLOAT_ATOMICS, "VK_EXT_shader_atomic_float", float_atomics);
  extend(wanted & HEDDLE_CLOCK, "VK_KHR_shader_clock", clock);
  extend(wanted & HEDDLE_MAXIMAL_RECONVERGENCE, "VK_KHR_shader_maximal_reconvergence", reconvergence);
  extend(wanted & HEDDLE_MATRICES, "VK_KHR_cooperative_matrix", matrices);
  return extensions;
}

struct Adapter::Limits {
  explicit Limits(const Adapter& adapter) {
    vk::PhysicalDeviceProperties2 head = {};
    chain(head, v11, driver, floats, subgroups, buffers);
    if (adapter.has(host_memory_extension)) chain(head, imports);
    if (adapter.has("VK_NV_shader_sm_builtins")) chain(head, nvidia);
    if (adapter.has("VK_AMD_shader_core_properties")) chain(head, amd);
    vk::GetPhysicalDeviceProperties2(adapter.handle, &head);
  }

  vk::PhysicalDeviceVulkan11Properties v11 = {};
  vk::PhysicalDeviceDriverProperties driver = {};
  vk::PhysicalDeviceFloatControlsProperties floats = {};
  vk::PhysicalDeviceSubgroupSizeControlProperties subgroups = {};
  vk::PhysicalDeviceMaintenance4Properties buffers = {};
  vk::PhysicalDeviceExternalMemoryHostPropertiesEXT imports = {};
  vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {};
  vk::PhysicalDeviceShaderCorePropertiesAMD amd = {};
};

Adapter::Adapter(vk::PhysicalDevice handle) : handle(handle) {
  vk::PhysicalDeviceProperties2 head = {};
  vk::GetPhysicalDeviceProperties2(handle, &head);
  core = head.properties;
  need(core.apiVersion >= vk::API_VERSION_1_3, "Vulkan 1.3");
  if (*lacks) return;

  uint32_t count = 0;
  vk::EnumerateDeviceExtensionProperties(handle, nullptr, &count, nullptr);
  extensions_.resize(count);
  vk::EnumerateDeviceExtensionProperties(handle, nullptr, &count, extensions_.data());
  vk::GetPhysicalDeviceMemoryProperties(handle, &memory);

  const Limits limits(*this);
  choose_queue_family();
  choose_features(limits);
  describe(limits);
}

bool Adapter::has(const char* extension) const {
  for (const vk::ExtensionProperties& known : extensions_) {
    if (!strcmp(known.extensionName, extension)) return true;
  }
  return false;
}

int Adapter::preference() const {
  if (core.deviceType == vk::PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 3;
  if (core.deviceType == vk::PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return 2;
  return core.deviceType != vk::PHYSICAL_DEVICE_TYPE_CPU;
}

void Adapter::need(bool is_there, const char* name) {
  const size_t length = strlen(lacks);
  if (!is_there) snprintf(lacks + length, sizeof lacks - length, "%s%s", length ? ", " : "", name);
}

// One without graphics is best: a long kernel there does not hold up the desktop.
void Adapter::choose_queue_family() {
  uint32_t count = 0;
  vk::GetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
  std::vector<vk::QueueFamilyProperties> families(count);
  vk::GetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
  for (uint32_t i = 0; i < count; i++) {
    const vk::QueueFamilyProperties& family = families[i];
    if (!(family.queueFlags & vk::QUEUE_COMPUTE_BIT) || !family.timestampValidBits) continue;
    const bool draws = family.queueFlags & vk::QUEUE_GRAPHICS_BIT;
    if (!timestamp_bits || !draws) queue_family = i, timestamp_bits = family.timestampValidBits;
    if (!draws) break;
  }
  need(timestamp_bits, "a compute queue with timestamps");
}

void Adapter::choose_features(const Limits& limits) {
  Features offered;
  offered.link(*this, ~0u);
  vk::GetPhysicalDeviceFeatures2(handle, &offered.head);
#define ENABLE(group, name) (enabled_.group.name = offered.group.name)
#define NEED(group, name) need(ENABLE(group, name), #name)
  NEED(head.features, shaderInt64);
  NEED(head.features, shaderInt16);
  NEED(v11, storageBuffer16BitAccess);
  NEED(v12, shaderInt8);
  NEED(v12, storageBuffer8BitAccess);
  NEED(v12, bufferDeviceAddress);
  NEED(v12, vulkanMemoryModel);
  NEED(v12, vulkanMemoryModelDeviceScope);
  NEED(v12, shaderSubgroupExtendedTypes);
  NEED(v12, hostQueryReset);
  NEED(v13, maintenance4);
  NEED(layout, workgroupMemoryExplicitLayout);
  NEED(layout, workgroupMemoryExplicitLayout8BitAccess);
  NEED(layout, workgroupMemoryExplicitLayout16BitAccess);
  const auto& floats = limits.floats;
  need(floats.shaderSignedZeroInfNanPreserveFloat32, "shaderSignedZeroInfNanPreserveFloat32");

  // A CPU is never trusted with warps: lavapipe can report subgroups of 32 and compute with 16.
  const bool is_gpu = core.deviceType != vk::PHYSICAL_DEVICE_TYPE_CPU;
  constexpr uint32_t operations = vk::SUBGROUP_FEATURE_BASIC_BIT | vk::SUBGROUP_FEATURE_VOTE_BIT |
                                  vk::SUBGROUP_FEATURE_BALLOT_BIT | vk::SUBGROUP_FEATURE_SHUFFLE_BIT;
  const auto& subgroups = limits.subgroups;
  const bool has_warps = is_gpu && ENABLE(v13, subgroupSizeControl) && ENABLE(v13, computeFullSubgroups) &&
                         subgroups.minSubgroupSize <= 32 && 32 <= subgroups.maxSubgroupSize &&
                         (subgroups.requiredSubgroupSizeStages & vk::SHADER_STAGE_COMPUTE_BIT) &&
                         (limits.v11.subgroupSupportedOperations & operations) == operations;
  const bool has_matrices = ENABLE(matrices, cooperativeMatrix) && ENABLE(v12, shaderFloat16);
  const bool is_narrow = subgroups.minSubgroupSize == 8 && subgroups.maxSubgroupSize == 8;
  // Mesa splits them on AMD's older GPUs. Those with a matrix unit are known to be newer.
  const bool may_split_fma = core.vendorID == amd_vendor && !has_matrices;
  const bool is_llvmpipe = limits.driver.driverID == vk::DRIVER_ID_MESA_LLVMPIPE;
  const struct {
    uint32_t bits;
    bool is_there;
  } options[] = {
      {HEDDLE_WARPS, has_warps},
      {HEDDLE_FLOAT64, ENABLE(head.features, shaderFloat64) && floats.shaderSignedZeroInfNanPreserveFloat64},
      // Vulkan promises neither a fused multiply-add nor exact division, so these go by what drivers do.
      {HEDDLE_FUSED_32, is_gpu && !may_split_fma},
      {HEDDLE_FUSED_64, is_gpu},
      {HEDDLE_DIVISION_32 | HEDDLE_SHORT_CUTS, is_llvmpipe},
      {HEDDLE_DIVISION_64, is_llvmpipe || limits.driver.driverID == vk::DRIVER_ID_NVIDIA_PROPRIETARY},
      {HEDDLE_ATOMIC_64, ENABLE(v12, shaderBufferInt64Atomics) && ENABLE(v12, shaderSharedInt64Atomics)},
      {HEDDLE_FLOAT_ATOMICS, ENABLE(float_atomics, shaderBufferFloat32Atomics) &&
                                 ENABLE(float_atomics, shaderBufferFloat32AtomicAdd) &&
                                 ENABLE(float_atomics, shaderSharedFloat32Atomics) &&
                                 ENABLE(float_atomics, shaderSharedFloat32AtomicAdd)},
      {HEDDLE_CLOCK, bool(ENABLE(clock, shaderSubgroupClock))},
      {HEDDLE_DENORMAL_CONTROL,
       floats.shaderDenormPreserveFloat32 &&
           floats.denormBehaviorIndependence != vk::SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE},
      {HEDDLE_MAXIMAL_RECONVERGENCE, bool(ENABLE(reconvergence, shaderMaximalReconvergence))},
      {HEDDLE_MATRICES, has_matrices && has_warps && multiplies_halves(16)},
      {HEDDLE_MATRICES | HEDDLE_NARROW_MATRICES, has_matrices && is_narrow && multiplies_halves(8)},
  };
#undef NEED
#undef ENABLE
  for (const auto& [bits, is_there] : options) properties.features |= is_there ? bits : 0;
}

// Whether a subgroup can add the product of two square matrices of halves to one of floats.
bool Adapter::multiplies_halves(uint32_t size) const {
  const auto list = vk::GetPhysicalDeviceCooperativeMatrixPropertiesKHR;
  uint32_t count = 0;
  if (!list || list(handle, &count, nullptr) < 0) return false;
  std::vector<vk::CooperativeMatrixPropertiesKHR> forms(count);
  if (list(handle, &count, forms.data()) < 0) return false;
  constexpr uint32_t half = vk::COMPONENT_TYPE_FLOAT16_KHR, single = vk::COMPONENT_TYPE_FLOAT32_KHR;
  for (const auto& form : forms) {
    const bool has_shape = form.MSize == size && form.NSize == size && form.KSize == size;
    const bool has_types =
        form.AType == half && form.BType == half && form.CType == single && form.ResultType == single;
    if (has_shape && has_types && !form.saturatingAccumulation && form.scope == vk::SCOPE_SUBGROUP_KHR)
      return true;
  }
  return false;
}

void Adapter::describe(const Limits& limits) {
  properties.target = "vulkan";
  snprintf(properties.name, sizeof properties.name, "%s", core.deviceName);
  snprintf(properties.driver, sizeof properties.driver, "%.64s, %.160s, Vulkan %u.%u.%u",
           limits.driver.driverName, limits.driver.driverInfo, core.apiVersion >> 22,
           core.apiVersion >> 12 & 0x3ff, core.apiVersion & 0xfff);
  memcpy(properties.uuid, limits.v11.deviceUUID, sizeof properties.uuid);
  properties.has_watchdog = core.vendorID == amd_vendor || core.vendorID == intel_vendor;
  properties.is_integrated = core.deviceType != vk::PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;

  const auto& amd = limits.amd;
  const uint32_t reported = limits.nvidia.shaderSMCount + amd.shaderEngineCount *
                                                              amd.shaderArraysPerEngineCount *
                                                              amd.computeUnitsPerShaderArray;
  properties.multiprocessors = reported ? reported : preference() ? 16 : sysconf(_SC_NPROCESSORS_ONLN);

  properties.group_threads =
      lesser(core.limits.maxComputeWorkGroupInvocations, core.limits.maxComputeWorkGroupSize[0]);
  if (properties.features & HEDDLE_WARPS) {
    properties.group_threads =
        lesser(properties.group_threads, uint64_t(limits.subgroups.maxComputeWorkgroupSubgroups) * 32);
  }
  properties.group_bytes = core.limits.maxComputeSharedMemorySize;
  memcpy(properties.groups, core.limits.maxComputeWorkGroupCount, sizeof properties.groups);

  for (uint32_t i = 0; i < memory.memoryHeapCount; i++) {
    if (memory.memoryHeaps[i].flags & vk::MEMORY_HEAP_DEVICE_LOCAL_BIT)
      properties.memory_bytes = greater(properties.memory_bytes, memory.memoryHeaps[i].size);
  }
  properties.largest_buffer = lesser(limits.v11.maxMemoryAllocationSize, limits.buffers.maxBufferSize);
  properties.import_alignment = limits.imports.minImportedHostPointerAlignment;
}

vk::Result Adapter::create_device(vk::Device* device, uint32_t features) const {
  Features enabled = enabled_;
  const std::vector<const char*> extensions = enabled.link(*this, features);
  const float priority = 1;
  vk::DeviceQueueCreateInfo queue = {};
  queue.queueFamilyIndex = queue_family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  vk::DeviceCreateInfo info = {};
  info.pNext = &enabled.head;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  return vk::CreateDevice(handle, &info, nullptr, device);
}

}  // namespace heddle::vulkan
