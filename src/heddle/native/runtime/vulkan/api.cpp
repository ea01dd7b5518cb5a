#include "vulkan/api.h"

#include <dlfcn.h>
#include <stdio.h>

namespace heddle::vk {

const char* create_instance(Instance* instance) {
  void* library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto find = reinterpret_cast<void* (*)(Instance, const char*)>(
      library ? dlsym(library, "vkGetInstanceProcAddr") : nullptr);
  if (!find) {
    dlerror();
    return "Vulkan's loader (libvulkan.so.1) is not installed; install it and your GPU's Vulkan driver";
  }
  ApplicationInfo application = {};
  application.pEngineName = "Heddle";
  application.apiVersion = API_VERSION_1_3;
  InstanceCreateInfo info = {};
  info.pApplicationInfo = &application;
  const auto create = reinterpret_cast<Result (*)(const InstanceCreateInfo*, const void*, Instance*)>(
      find(nullptr, "vkCreateInstance"));
  const Result result = create ? create(&info, nullptr, instance) : ERROR_INITIALIZATION_FAILED;
  if (result == ERROR_INCOMPATIBLE_DRIVER) return "Vulkan's loader found no driver; install your GPU's";
  if (result != SUCCESS) {
    static char reason[256];
    snprintf(reason, sizeof reason, "Vulkan did not start (%s); see what vulkaninfo says", describe(result));
    return reason;
  }
#define X(Returned, name, ...)                                          \
  name = reinterpret_cast<decltype(name)>(find(*instance, "vk" #name)); \
  if (!name) return "Vulkan's loader is too old (it has no vk" #name "); update it";
  HEDDLE_VULKAN_INSTANCE_FUNCTIONS(X)
#undef X
#define X(Returned, name, ...) name = reinterpret_cast<decltype(name)>(find(*instance, "vk" #name));
  HEDDLE_VULKAN_OPTIONAL_INSTANCE_FUNCTIONS(X)
#undef X
  return nullptr;
}

// Version 1.3 has them all, but for the one of an extension.
void load_functions(Device device) {
#define X(Returned, name, ...) name = reinterpret_cast<decltype(name)>(GetDeviceProcAddr(device, "vk" #name));
  HEDDLE_VULKAN_DEVICE_FUNCTIONS(X)
#undef X
}

const char* describe(Result result) {
  switch (result) {
    case ERROR_OUT_OF_HOST_MEMORY:
      return "the host is out of memory";
    case ERROR_OUT_OF_DEVICE_MEMORY:
      return "the device is out of memory";
    case ERROR_INITIALIZATION_FAILED:
      return "initialisation failed";
    case ERROR_DEVICE_LOST:
      return "the device was lost";
    case ERROR_LAYER_NOT_PRESENT:
      return "a layer is not installed";
    default:
      static thread_local char text[32];
      snprintf(text, sizeof text, "VkResult %d", result);
      return text;
  }
}

}  // namespace heddle::vk
