// A physical device: what it has, what it lacks, and what to enable on it.
#pragma once

#include "shader/driver.h"
#include "vulkan/api.h"

namespace heddle::vulkan {

// Every feature that may be used. The driver fills in one of these, and is given another.
struct Features {
  // Chains them to `head`, but for extensions that are absent, or serve no HeddleShaderFeature in `wanted`.
  // Returns the names of the rest.
  std::vector<const char*> link(const class Adapter&, uint32_t wanted);

  vk::PhysicalDeviceFeatures2 head = {};
  vk::PhysicalDeviceVulkan11Features v11 = {};
  vk::PhysicalDeviceVulkan12Features v12 = {};
  vk::PhysicalDeviceVulkan13Features v13 = {};
  vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR layout = {};
  vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics = {};
  vk::PhysicalDeviceShaderClockFeaturesKHR clock = {};
  vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence = {};
  vk::PhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {};
};

class Adapter {
 public:
  explicit Adapter(vk::PhysicalDevice);

  bool has(const char* extension) const;
  int preference() const;  // the higher the better; 0 for a CPU
  vk::Result create_device(vk::Device*, uint32_t features) const;

  const vk::PhysicalDevice handle;
  char lacks[512] = "";  // a list, for a message. If there is one, nothing below it can be trusted.
  shader::Properties properties = {};
  vk::PhysicalDeviceProperties core = {};
  vk::PhysicalDeviceMemoryProperties memory = {};
  uint32_t queue_family = 0, timestamp_bits = 0;

 private:
  struct Limits;

  void need(bool is_there, const char* name);
  void choose_queue_family();
  void choose_features(const Limits&);
  bool multiplies_halves(uint32_t size) const;
  void describe(const Limits&);

  std::vector<vk::ExtensionProperties> extensions_;
  Features enabled_;
};

}  // namespace heddle::vulkan
