#include "metal/driver.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "metal/memory.h"
#include "metal/messages.h"
#include "metal/pipelines.h"
#include "metal/queue.h"
#include "metal/tile_trial.h"

namespace heddle::metal {
namespace {

int family_of(Id device) {
  int family = 7;
  while (MTLDevice::supportsFamily(device, MTLGPUFamilyApple7 + family - 6)) family++;
  return family;
}

// What holds for every GPU of family Apple7 (the M1) or later is not asked for.
shader::Properties properties_of(Id device) {
  shader::Properties properties = {};
  properties.target = "metal";
  snprintf(properties.name, sizeof properties.name, "%s", NSString::UTF8String(MTLDevice::name(device)));
  const bool has_metal_4 = MTLDevice::supportsFamily(device, MTLGPUFamilyMetal4);
  snprintf(properties.driver, sizeof properties.driver, "Metal %d, GPU family Apple%d", has_metal_4 ? 4 : 3,
           family_of(device));
  const uint64_t id = MTLDevice::registryID(device);
  memcpy(properties.uuid, &id, sizeof id);
  // Table 8.1 of the language's specification: without fast math, fma, / and sqrt are correctly rounded.
  properties.features = HEDDLE_WARPS | HEDDLE_FUSED_32 | HEDDLE_DIVISION_32 | HEDDLE_SIMD_MATRICES;
  if (has_metal_4) properties.features |= HEDDLE_MATRICES;
  properties.is_integrated = properties.has_watchdog = true;
  // Metal does not tell how many cores there are. These are typical of each size of chip.
  const auto is = [&](const char* size) { return strstr(properties.name, size) != nullptr; };
  properties.multiprocessors = is("Ultra") ? 64 : is("Max") ? 32 : is("Pro") ? 16 : 8;
  properties.group_threads = 1024;
  properties.group_bytes = MTLDevice::maxThreadgroupMemoryLength(device);
  // A thread's position in the grid has 32 bits.
  properties.groups[0] = UINT32_MAX / properties.group_threads;
  properties.groups[1] = properties.groups[2] = UINT16_MAX;
  properties.memory_bytes = MTLDevice::recommendedMaxWorkingSetSize(device);
  properties.largest_buffer = MTLDevice::maxBufferLength(device);
  properties.import_alignment = getpagesize();
  return properties;
}

class Driver final : public shader::Driver {
 public:
  explicit Driver(Owned device) : device_(std::move(device)) { properties = properties_of(device_); }

  void open() override {
    const Pool pool;
    session_ = std::make_unique<Session>(device_);
  }
  void close() override { session_.reset(); }

  std::unique_ptr<shader::Buffer> allocate(uint64_t bytes, shader::Placement) override {
    return session_->memory.allocate(bytes);
  }
  std::unique_ptr<shader::Buffer> import(char* host, uint64_t bytes) override {
    return session_->memory.import(host, bytes);
  }
  std::unique_ptr<shader::Pipeline> compile(const shader::PipelineSource& source) override {
    return session_->compiler.compile(source);
  }
  std::unique_ptr<shader::Commands> begin() override { return session_->queue.begin(); }

  bool trusts_matrices() override {
    const Lock lock(trial_mutex_);
    if (trial_ == Trial::pending)
      trial_ = tiles_work(device_, session_->memory) ? Trial::passed : Trial::failed;
    return trial_ == Trial::passed;
  }

 private:
  enum class Trial { pending, passed, failed };

  struct Session {
    explicit Session(Id device) : memory(device), queue(device, memory), compiler(device) {}

    Memory memory;
    Queue queue;
    Compiler compiler;
  };

  const Owned device_;
  std::unique_ptr<Session> session_;
  Mutex trial_mutex_;
  Trial trial_ = Trial::pending;
};

const char* why_unusable(Id device) {
  if (!device) return "Metal finds no GPU";
  if (!MTLDevice::supportsFamily(device, MTLGPUFamilyApple7)) return "Heddle needs an Apple GPU, M1 or later";
  // It came with the other things that are needed: safe math, and fences between threadgroups.
  if (!objc.objc_getClass("MTLResidencySetDescriptor")) return "Heddle needs macOS 15 or later for Metal";
  return nullptr;
}

}  // namespace

shader::Driver* find_driver(const char*& why_none) {
  if (!objc.open()) {
    why_none = "this system has no Metal, which is part of macOS";
    return nullptr;
  }
  const Pool pool;
  Owned device(objc.MTLCreateSystemDefaultDevice());
  why_none = why_unusable(device);
  return why_none ? nullptr : new Driver(std::move(device));
}

}  // namespace heddle::metal
