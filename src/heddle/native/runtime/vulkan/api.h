// As much of Vulkan 1.3 as the device uses, declared from the specification, for 64-bit hosts. Names are the
// specification's, less their prefixes. A test compares every size, offset and number with Khronos's header.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace heddle::vk {

using Bool32 = uint32_t;
using Instance = struct OpaqueInstance*;
using PhysicalDevice = struct OpaquePhysicalDevice*;
using Device = struct OpaqueDevice*;
using Queue = struct OpaqueQueue*;
using Buffer = struct OpaqueBuffer*;
using DeviceMemory = struct OpaqueDeviceMemory*;
using ShaderModule = struct OpaqueShaderModule*;
using Pipeline = struct OpaquePipeline*;
using PipelineCache = struct OpaquePipelineCache*;
using PipelineLayout = struct OpaquePipelineLayout*;
using CommandPool = struct OpaqueCommandPool*;
using CommandBuffer = struct OpaqueCommandBuffer*;
using QueryPool = struct OpaqueQueryPool*;
using Fence = struct OpaqueFence*;

enum Result : int32_t {
  SUCCESS = 0,
  TIMEOUT = 2,
  ERROR_OUT_OF_HOST_MEMORY = -1,
  ERROR_OUT_OF_DEVICE_MEMORY = -2,
  ERROR_INITIALIZATION_FAILED = -3,
  ERROR_DEVICE_LOST = -4,
  ERROR_LAYER_NOT_PRESENT = -6,
  ERROR_INCOMPATIBLE_DRIVER = -9,
};

enum : uint32_t {
  API_VERSION_1_3 = 4206592,
  PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU = 1,
  PHYSICAL_DEVICE_TYPE_DISCRETE_GPU = 2,
  PHYSICAL_DEVICE_TYPE_CPU = 4,
  DRIVER_ID_NVIDIA_PROPRIETARY = 4,
  DRIVER_ID_MESA_LLVMPIPE = 13,
  SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE = 2,
  SHADER_STAGE_COMPUTE_BIT = 0x20,
  SUBGROUP_FEATURE_BASIC_BIT = 0x1,
  SUBGROUP_FEATURE_VOTE_BIT = 0x2,
  SUBGROUP_FEATURE_BALLOT_BIT = 0x8,
  SUBGROUP_FEATURE_SHUFFLE_BIT = 0x10,
  COMPONENT_TYPE_FLOAT16_KHR = 0,
  COMPONENT_TYPE_FLOAT32_KHR = 1,
  SCOPE_SUBGROUP_KHR = 3,
  QUEUE_GRAPHICS_BIT = 0x1,
  QUEUE_COMPUTE_BIT = 0x2,
  MEMORY_PROPERTY_DEVICE_LOCAL_BIT = 0x1,
  MEMORY_PROPERTY_HOST_VISIBLE_BIT = 0x2,
  MEMORY_PROPERTY_HOST_COHERENT_BIT = 0x4,
  MEMORY_PROPERTY_HOST_CACHED_BIT = 0x8,
  MEMORY_HEAP_DEVICE_LOCAL_BIT = 0x1,
  MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT = 0x2,
  EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT = 0x80,
  BUFFER_USAGE_TRANSFER_SRC_BIT = 0x1,
  BUFFER_USAGE_TRANSFER_DST_BIT = 0x2,
  BUFFER_USAGE_STORAGE_BUFFER_BIT = 0x20,
  BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT = 0x20000,
  PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT = 0x2,
  PIPELINE_BIND_POINT_COMPUTE = 1,
  PIPELINE_STAGE_COMPUTE_SHADER_BIT = 0x800,
  PIPELINE_STAGE_TRANSFER_BIT = 0x1000,
  PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT = 0x2000,
  PIPELINE_STAGE_HOST_BIT = 0x4000,
  ACCESS_SHADER_READ_BIT = 0x20,
  ACCESS_SHADER_WRITE_BIT = 0x40,
  ACCESS_TRANSFER_READ_BIT = 0x800,
  ACCESS_TRANSFER_WRITE_BIT = 0x1000,
  ACCESS_HOST_READ_BIT = 0x2000,
  ACCESS_HOST_WRITE_BIT = 0x4000,
  COMMAND_POOL_CREATE_TRANSIENT_BIT = 0x1,
  COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT = 0x1,
  QUERY_TYPE_TIMESTAMP = 2,
  QUERY_RESULT_64_BIT = 0x1,
  QUERY_RESULT_WAIT_BIT = 0x2,
};

// The head of a structure that can be chained. Members named `unused` stand for runs that are left as zero.
#define HEDDLE_CHAINED(type) \
  uint32_t sType = type;     \
  void* pNext = nullptr

// What a device has

struct PhysicalDeviceLimits {
  uint32_t unused0[54];
  uint32_t maxComputeSharedMemorySize, maxComputeWorkGroupCount[3];
  uint32_t maxComputeWorkGroupInvocations, maxComputeWorkGroupSize[3];
  uint64_t unused1[22];
  float timestampPeriod;
  uint32_t unused2[19];
};

struct PhysicalDeviceProperties {
  uint32_t apiVersion, driverVersion, vendorID, deviceID, deviceType;
  char deviceName[256];
  uint8_t pipelineCacheUUID[16];
  PhysicalDeviceLimits limits;
  Bool32 unused[5];
};

struct PhysicalDeviceProperties2 {
  HEDDLE_CHAINED(1000059001);
  PhysicalDeviceProperties properties;
};

struct PhysicalDeviceVulkan11Properties {
  HEDDLE_CHAINED(50);
  uint8_t deviceUUID[16], unused0[32];
  uint32_t subgroupSize, subgroupSupportedStages, subgroupSupportedOperations, unused1[6];
  uint64_t maxMemoryAllocationSize;
};

struct PhysicalDeviceDriverProperties {
  HEDDLE_CHAINED(1000196000);
  uint32_t driverID;
  char driverName[256], driverInfo[256], unused[4];
};

struct PhysicalDeviceFloatControlsProperties {
  HEDDLE_CHAINED(1000197000);
  uint32_t denormBehaviorIndependence, unused0[2];
  Bool32 shaderSignedZeroInfNanPreserveFloat32, shaderSignedZeroInfNanPreserveFloat64, unused1;
  Bool32 shaderDenormPreserveFloat32, unused2[10];
};

struct PhysicalDeviceSubgroupSizeControlProperties {
  HEDDLE_CHAINED(1000225000);
  uint32_t minSubgroupSize, maxSubgroupSize, maxComputeWorkgroupSubgroups, requiredSubgroupSizeStages;
};

struct PhysicalDeviceMaintenance4Properties {
  HEDDLE_CHAINED(1000413001);
  uint64_t maxBufferSize;
};

struct PhysicalDeviceExternalMemoryHostPropertiesEXT {
  HEDDLE_CHAINED(1000178002);
  uint64_t minImportedHostPointerAlignment;
};

struct PhysicalDeviceShaderSMBuiltinsPropertiesNV {
  HEDDLE_CHAINED(1000154001);
  uint32_t shaderSMCount, unused;
};

struct PhysicalDeviceShaderCorePropertiesAMD {
  HEDDLE_CHAINED(1000185000);
  uint32_t shaderEngineCount, shaderArraysPerEngineCount, computeUnitsPerShaderArray, unused[11];
};

struct PhysicalDeviceFeatures {
  Bool32 unused0[39], shaderFloat64, shaderInt64, shaderInt16, unused1[13];
};

struct PhysicalDeviceFeatures2 {
  HEDDLE_CHAINED(1000059000);
  PhysicalDeviceFeatures features;
};

struct PhysicalDeviceVulkan11Features {
  HEDDLE_CHAINED(49);
  Bool32 storageBuffer16BitAccess, unused[11];
};

struct PhysicalDeviceVulkan12Features {
  HEDDLE_CHAINED(51);
  Bool32 unused0[2], storageBuffer8BitAccess, unused1[2], shaderBufferInt64Atomics, shaderSharedInt64Atomics;
  Bool32 shaderFloat16, shaderInt8, unused3[25], shaderSubgroupExtendedTypes, unused4, hostQueryReset,
      unused5;
  Bool32 bufferDeviceAddress, unused6[2], vulkanMemoryModel, vulkanMemoryModelDeviceScope, unused7[4];
};

struct PhysicalDeviceVulkan13Features {
  HEDDLE_CHAINED(53);
  Bool32 unused0[7], subgroupSizeControl, computeFullSubgroups, unused1[5], maintenance4;
};

struct PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR {
  HEDDLE_CHAINED(1000336000);
  Bool32 workgroupMemoryExplicitLayout, unused;
  Bool32 workgroupMemoryExplicitLayout8BitAccess, workgroupMemoryExplicitLayout16BitAccess;
};

struct PhysicalDeviceShaderAtomicFloatFeaturesEXT {
  HEDDLE_CHAINED(1000260000);
  Bool32 shaderBufferFloat32Atomics, shaderBufferFloat32AtomicAdd, unused0[2];
  Bool32 shaderSharedFloat32Atomics, shaderSharedFloat32AtomicAdd, unused1[6];
};

struct PhysicalDeviceShaderClockFeaturesKHR {
  HEDDLE_CHAINED(1000181000);
  Bool32 shaderSubgroupClock, unused;
};

struct PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR {
  HEDDLE_CHAINED(1000434000);
  Bool32 shaderMaximalReconvergence;
};

struct PhysicalDeviceCooperativeMatrixFeaturesKHR {
  HEDDLE_CHAINED(1000506000);
  Bool32 cooperativeMatrix, unused;
};

struct CooperativeMatrixPropertiesKHR {
  HEDDLE_CHAINED(1000506001);
  uint32_t MSize, NSize, KSize, AType, BType, CType, ResultType, saturatingAccumulation, scope;
};

struct ExtensionProperties {
  char extensionName[256];
  uint32_t specVersion;
};

struct QueueFamilyProperties {
  uint32_t queueFlags, queueCount, timestampValidBits, unused[3];
};

struct MemoryType {
  uint32_t propertyFlags, heapIndex;
};

struct MemoryHeap {
  uint64_t size;
  uint32_t flags;
};

struct PhysicalDeviceMemoryProperties {
  uint32_t memoryTypeCount;
  MemoryType memoryTypes[32];
  uint32_t memoryHeapCount;
  MemoryHeap memoryHeaps[16];
};

// Instances and devices

struct ApplicationInfo {
  HEDDLE_CHAINED(0);
  const char* pApplicationName;
  uint32_t applicationVersion;
  const char* pEngineName;
  uint32_t engineVersion, apiVersion;
};

struct InstanceCreateInfo {
  HEDDLE_CHAINED(1);
  uint32_t flags;
  const ApplicationInfo* pApplicationInfo;
  uint64_t unused[4];
};

struct DeviceQueueCreateInfo {
  HEDDLE_CHAINED(2);
  uint32_t flags, queueFamilyIndex, queueCount;
  const float* pQueuePriorities;
};

struct DeviceCreateInfo {
  HEDDLE_CHAINED(3);
  uint32_t flags, queueCreateInfoCount;
  const DeviceQueueCreateInfo* pQueueCreateInfos;
  uint64_t unused[2];
  uint32_t enabledExtensionCount;
  const char* const* ppEnabledExtensionNames;
  const PhysicalDeviceFeatures* pEnabledFeatures;
};

// Memory

struct BufferCreateInfo {
  HEDDLE_CHAINED(12);
  uint32_t flags;
  uint64_t size;
  uint32_t usage, unused[5];
};

struct ExternalMemoryBufferCreateInfo {
  HEDDLE_CHAINED(1000072000);
  uint32_t handleTypes;
};

struct MemoryRequirements {
  uint64_t size, alignment;
  uint32_t memoryTypeBits;
};

struct MemoryAllocateInfo {
  HEDDLE_CHAINED(5);
  uint64_t allocationSize;
  uint32_t memoryTypeIndex;
};

struct MemoryAllocateFlagsInfo {
  HEDDLE_CHAINED(1000060000);
  uint32_t flags, deviceMask;
};

struct ImportMemoryHostPointerInfoEXT {
  HEDDLE_CHAINED(1000178000);
  uint32_t handleType;
  void* pHostPointer;
};

struct MemoryHostPointerPropertiesEXT {
  HEDDLE_CHAINED(1000178001);
  uint32_t memoryTypeBits;
};

struct BufferDeviceAddressInfo {
  HEDDLE_CHAINED(1000244001);
  Buffer buffer;
};

// Pipelines

struct ShaderModuleCreateInfo {
  HEDDLE_CHAINED(16);
  uint32_t flags;
  size_t codeSize;
  const uint32_t* pCode;
};

struct PipelineCacheCreateInfo {
  HEDDLE_CHAINED(17);
  uint32_t flags;
  size_t initialDataSize;
  const void* pInitialData;
};

struct PushConstantRange {
  uint32_t stageFlags, offset, size;
};

struct PipelineLayoutCreateInfo {
  HEDDLE_CHAINED(30);
  uint64_t unused[2];
  uint32_t pushConstantRangeCount;
  const PushConstantRange* pPushConstantRanges;
};

struct SpecializationMapEntry {
  uint32_t constantID, offset;
  size_t size;
};

struct SpecializationInfo {
  uint32_t mapEntryCount;
  const SpecializationMapEntry* pMapEntries;
  size_t dataSize;
  const void* pData;
};

struct PipelineShaderStageRequiredSubgroupSizeCreateInfo {
  HEDDLE_CHAINED(1000225001);
  uint32_t requiredSubgroupSize;
};

struct PipelineShaderStageCreateInfo {
  HEDDLE_CHAINED(18);
  uint32_t flags, stage;
  ShaderModule module;
  const char* pName;
  const SpecializationInfo* pSpecializationInfo;
};

struct ComputePipelineCreateInfo {
  HEDDLE_CHAINED(29);
  uint32_t flags;
  PipelineShaderStageCreateInfo stage;
  PipelineLayout layout;
  uint64_t unused[2];
};

// Commands

struct CommandPoolCreateInfo {
  HEDDLE_CHAINED(39);
  uint32_t flags, queueFamilyIndex;
};

struct CommandBufferAllocateInfo {
  HEDDLE_CHAINED(40);
  CommandPool commandPool;
  uint32_t level, commandBufferCount;
};

struct CommandBufferBeginInfo {
  HEDDLE_CHAINED(42);
  uint32_t flags;
  uint64_t unused;
};

struct MemoryBarrier {
  HEDDLE_CHAINED(46);
  uint32_t srcAccessMask, dstAccessMask;
};

struct BufferCopy {
  uint64_t srcOffset, dstOffset, size;
};

struct QueryPoolCreateInfo {
  HEDDLE_CHAINED(11);
  uint32_t flags, queryType, queryCount, unused;
};

struct FenceCreateInfo {
  HEDDLE_CHAINED(8);
  uint32_t flags;
};

struct SubmitInfo {
  HEDDLE_CHAINED(4);
  uint64_t unused0[3];
  uint32_t commandBufferCount;
  const CommandBuffer* pCommandBuffers;
  uint64_t unused1[2];
};

#undef HEDDLE_CHAINED

// clang-format off
#define HEDDLE_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(Result, EnumeratePhysicalDevices, Instance, uint32_t*, PhysicalDevice*) \
  X(Result, EnumerateDeviceExtensionProperties, PhysicalDevice, const char*, uint32_t*, ExtensionProperties*) \
  X(void, GetPhysicalDeviceProperties2, PhysicalDevice, PhysicalDeviceProperties2*) \
  X(void, GetPhysicalDeviceFeatures2, PhysicalDevice, PhysicalDeviceFeatures2*) \
  X(void, GetPhysicalDeviceMemoryProperties, PhysicalDevice, PhysicalDeviceMemoryProperties*) \
  X(void, GetPhysicalDeviceQueueFamilyProperties, PhysicalDevice, uint32_t*, QueueFamilyProperties*) \
  X(Result, CreateDevice, PhysicalDevice, const DeviceCreateInfo*, const void*, Device*) \
  X(void*, GetDeviceProcAddr, Device, const char*)

#define HEDDLE_VULKAN_OPTIONAL_INSTANCE_FUNCTIONS(X) \
  X(Result, GetPhysicalDeviceCooperativeMatrixPropertiesKHR, PhysicalDevice, uint32_t*, CooperativeMatrixPropertiesKHR*)

#define HEDDLE_VULKAN_DEVICE_FUNCTIONS(X) \
  X(void, DestroyDevice, Device, const void*) \
  X(void, GetDeviceQueue, Device, uint32_t, uint32_t, Queue*) \
  X(Result, CreateBuffer, Device, const BufferCreateInfo*, const void*, Buffer*) \
  X(void, DestroyBuffer, Device, Buffer, const void*) \
  X(void, GetBufferMemoryRequirements, Device, Buffer, MemoryRequirements*) \
  X(Result, GetMemoryHostPointerPropertiesEXT, Device, uint32_t, const void*, MemoryHostPointerPropertiesEXT*) \
  X(Result, AllocateMemory, Device, const MemoryAllocateInfo*, const void*, DeviceMemory*) \
  X(void, FreeMemory, Device, DeviceMemory, const void*) \
  X(Result, BindBufferMemory, Device, Buffer, DeviceMemory, uint64_t) \
  X(Result, MapMemory, Device, DeviceMemory, uint64_t, uint64_t, uint32_t, void**) \
  X(uint64_t, GetBufferDeviceAddress, Device, const BufferDeviceAddressInfo*) \
  X(Result, CreateShaderModule, Device, const ShaderModuleCreateInfo*, const void*, ShaderModule*) \
  X(void, DestroyShaderModule, Device, ShaderModule, const void*) \
  X(Result, CreatePipelineCache, Device, const PipelineCacheCreateInfo*, const void*, PipelineCache*) \
  X(Result, GetPipelineCacheData, Device, PipelineCache, size_t*, void*) \
  X(void, DestroyPipelineCache, Device, PipelineCache, const void*) \
  X(Result, CreatePipelineLayout, Device, const PipelineLayoutCreateInfo*, const void*, PipelineLayout*) \
  X(void, DestroyPipelineLayout, Device, PipelineLayout, const void*) \
  X(Result, CreateComputePipelines, Device, PipelineCache, uint32_t, const ComputePipelineCreateInfo*, const void*, Pipeline*) \
  X(void, DestroyPipeline, Device, Pipeline, const void*) \
  X(Result, CreateCommandPool, Device, const CommandPoolCreateInfo*, const void*, CommandPool*) \
  X(Result, ResetCommandPool, Device, CommandPool, uint32_t) \
  X(void, DestroyCommandPool, Device, CommandPool, const void*) \
  X(Result, AllocateCommandBuffers, Device, const CommandBufferAllocateInfo*, CommandBuffer*) \
  X(Result, BeginCommandBuffer, CommandBuffer, const CommandBufferBeginInfo*) \
  X(Result, EndCommandBuffer, CommandBuffer) \
  X(void, CmdBindPipeline, CommandBuffer, uint32_t, Pipeline) \
  X(void, CmdPushConstants, CommandBuffer, PipelineLayout, uint32_t, uint32_t, uint32_t, const void*) \
  X(void, CmdDispatch, CommandBuffer, uint32_t, uint32_t, uint32_t) \
  X(void, CmdCopyBuffer, CommandBuffer, Buffer, Buffer, uint32_t, const BufferCopy*) \
  X(void, CmdFillBuffer, CommandBuffer, Buffer, uint64_t, uint64_t, uint32_t) \
  X(void, CmdPipelineBarrier, CommandBuffer, uint32_t, uint32_t, uint32_t, uint32_t, const MemoryBarrier*, uint32_t, const void*, uint32_t, const void*) \
  X(void, CmdWriteTimestamp, CommandBuffer, uint32_t, QueryPool, uint32_t) \
  X(Result, CreateQueryPool, Device, const QueryPoolCreateInfo*, const void*, QueryPool*) \
  X(void, ResetQueryPool, Device, QueryPool, uint32_t, uint32_t) \
  X(void, CmdCopyQueryPoolResults, CommandBuffer, QueryPool, uint32_t, uint32_t, Buffer, uint64_t, uint64_t, uint32_t) \
  X(void, DestroyQueryPool, Device, QueryPool, const void*) \
  X(Result, CreateFence, Device, const FenceCreateInfo*, const void*, Fence*) \
  X(Result, ResetFences, Device, uint32_t, const Fence*) \
  X(Result, WaitForFences, Device, uint32_t, const Fence*, Bool32, uint64_t) \
  X(void, DestroyFence, Device, Fence, const void*) \
  X(Result, QueueSubmit, Queue, uint32_t, const SubmitInfo*, Fence)
// clang-format on

// A process has one instance and at most one device.
#define X(Returned, name, ...) inline Returned (*name)(__VA_ARGS__);
HEDDLE_VULKAN_INSTANCE_FUNCTIONS(X)
HEDDLE_VULKAN_OPTIONAL_INSTANCE_FUNCTIONS(X)
HEDDLE_VULKAN_DEVICE_FUNCTIONS(X)
#undef X

// Opens the loader. Returns null, or else why there is no instance.
const char* create_instance(Instance*);
void load_functions(Device);
const char* describe(Result);

}  // namespace heddle::vk
