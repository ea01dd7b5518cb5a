// Stands in for libvulkan.so.1. It hands every call to the real loader, but for the oddity in ODD_DRIVER.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

namespace {

bool is(const char* oddity) { return !strcmp(getenv("ODD_DRIVER"), oddity); }

template <class Structure>
Structure* find(void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(chain);
  while (link && link->sType != type) link = link->pNext;
  return reinterpret_cast<Structure*>(link);
}

#define ODD(Result, name, ...) \
  PFN_vk##name real_##name;    \
  Result name(__VA_ARGS__)

constexpr uint32_t most_groups = 3, timestamp_bits = 36;
constexpr uint64_t long_gap = 3ull << (timestamp_bits - 2);

bool has_odd_clock() { return is("slow_clock") || is("long_gaps"); }

ODD(void, GetPhysicalDeviceProperties2, VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
  real_GetPhysicalDeviceProperties2(device, all);
  VkPhysicalDeviceProperties& core = all->properties;
  strcpy(core.deviceName, "Odd");
  if (is("old")) core.apiVersion = VK_API_VERSION_1_2;
  if (is("slow_clock")) core.limits.timestampPeriod = 2.5;
  if (is("long_gaps")) core.limits.timestampPeriod = 1e6 / long_gap;
  for (uint32_t& count : core.limits.maxComputeWorkGroupCount)
    count = is("small_grids") ? most_groups : count;
  if (is("old_amd") || is("watchdog")) core.vendorID = 0x1002;
  if (!is("gpu") && !is("old_amd")) return;
  core.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (auto* driver =
          find<VkPhysicalDeviceDriverProperties>(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES))
    driver->driverID = VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  if (auto* subgroups = find<VkPhysicalDeviceSubgroupSizeControlProperties>(
          all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES))
    subgroups->minSubgroupSize = subgroups->maxSubgroupSize = 32;
}

ODD(void, GetPhysicalDeviceFeatures2, VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
  real_GetPhysicalDeviceFeatures2(device, all);
  // By its number, since older headers lack VkPhysicalDeviceCooperativeMatrixFeaturesKHR.
  if (auto* matrices = find<VkBaseOutStructure>(all, VkStructureType(1000506000)); matrices && is("old_amd"))
    *reinterpret_cast<VkBool32*>(matrices + 1) = false;
  if (!is("no_short_integers")) return;
  all->features.shaderInt16 = false;
  find<VkPhysicalDeviceVulkan12Features>(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
      ->shaderInt8 = false;
}

ODD(void, GetPhysicalDeviceQueueFamilyProperties, VkPhysicalDevice device, uint32_t* count,
    VkQueueFamilyProperties* families) {
  real_GetPhysicalDeviceQueueFamilyProperties(device, count, families);
  if (families && has_odd_clock()) families->timestampValidBits = timestamp_bits;
}

ODD(VkResult, CreateDevice, VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
    const VkAllocationCallbacks* allocator, VkDevice* device) {
  return is("busy") ? VK_ERROR_INITIALIZATION_FAILED : real_CreateDevice(physical, info, allocator, device);
}

ODD(VkResult, AllocateMemory, VkDevice device, const VkMemoryAllocateInfo* info,
    const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  if (is("little_memory") && info->allocationSize > 64 << 20) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return real_AllocateMemory(device, info, allocator, memory);
}

ODD(VkResult, GetMemoryHostPointerPropertiesEXT, VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
    const void* host, VkMemoryHostPointerPropertiesEXT* result) {
  if (is("no_imports")) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  return real_GetMemoryHostPointerPropertiesEXT(device, type, host, result);
}

ODD(VkResult, CreatePipelineCache, VkDevice device, const VkPipelineCacheCreateInfo* info,
    const VkAllocationCallbacks* allocator, VkPipelineCache* cache) {
  if (is("talkative")) puts(info->initialDataSize ? "warm" : "cold");
  return real_CreatePipelineCache(device, info, allocator, cache);
}

// A grid of 13 blocks loses the device, until it is destroyed. So does too much work for a watchdog.
bool is_lost = false;
uint64_t groups_in_buffer = 0;

ODD(VkResult, EndCommandBuffer, VkCommandBuffer commands) {
  is_lost |= is("watchdog") && groups_in_buffer > 2000;
  groups_in_buffer = 0;
  return real_EndCommandBuffer(commands);
}

ODD(void, CmdDispatch, VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  if (is("small_grids") && (x > most_groups || y > most_groups || z > most_groups)) abort();
  is_lost |= is("fragile") && x == 13;
  groups_in_buffer += x * y * z;
  real_CmdDispatch(commands, x, y, z);
}

ODD(VkResult, WaitForFences, VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
    uint64_t timeout) {
  const VkResult result = real_WaitForFences(device, count, fences, all, timeout);
  // The program's thread hears of it first, and resets the device while another is still in here.
  if (is_lost && timeout) usleep(gettid() == getpid() ? 50'000 : 300'000);
  return is_lost && result == VK_SUCCESS ? VK_ERROR_DEVICE_LOST : result;
}

ODD(void, DestroyDevice, VkDevice device, const VkAllocationCallbacks* allocator) {
  is_lost = false;
  real_DestroyDevice(device, allocator);
}

// Each timestamp is a millisecond after the last, and the counter soon wraps.
PFN_vkCmdUpdateBuffer update_buffer;

ODD(void, CmdCopyQueryPoolResults, VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count,
    VkBuffer to, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
  if (!has_odd_clock())
    return real_CmdCopyQueryPoolResults(commands, pool, first, count, to, offset, stride, flags);
  static uint64_t ticks = -1'000'000;
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t wrapped = (ticks += is("long_gaps") ? long_gap : 400'000) % (1ull << timestamp_bits);
    update_buffer(commands, to, offset + i * stride, sizeof wrapped, &wrapped);
  }
}

PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction real);

ODD(PFN_vkVoidFunction, GetDeviceProcAddr, VkDevice device, const char* name) {
  update_buffer = PFN_vkCmdUpdateBuffer(real_GetDeviceProcAddr(device, "vkCmdUpdateBuffer"));
  return intercept(name, real_GetDeviceProcAddr(device, name));
}

PFN_vkVoidFunction intercept(const char* name, PFN_vkVoidFunction real) {
#define INTERCEPT(function)          \
  if (!strcmp(name, "vk" #function)) \
  return real_##function = PFN_vk##function(real), PFN_vkVoidFunction(function)
  INTERCEPT(GetPhysicalDeviceProperties2);
  INTERCEPT(GetPhysicalDeviceFeatures2);
  INTERCEPT(GetPhysicalDeviceQueueFamilyProperties);
  INTERCEPT(CreateDevice);
  INTERCEPT(AllocateMemory);
  INTERCEPT(GetMemoryHostPointerPropertiesEXT);
  INTERCEPT(CreatePipelineCache);
  INTERCEPT(CmdDispatch);
  INTERCEPT(EndCommandBuffer);
  INTERCEPT(WaitForFences);
  INTERCEPT(DestroyDevice);
  INTERCEPT(CmdCopyQueryPoolResults);
  INTERCEPT(GetDeviceProcAddr);
  return real;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                                                   const char* name) {
  // By the name that programs are linked with, which leads to the real one.
  static const auto real =
      PFN_vkGetInstanceProcAddr(dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr"));
  return intercept(name, real(instance, name));
}
