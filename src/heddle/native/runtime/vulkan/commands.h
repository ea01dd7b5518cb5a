// Command buffers for the device's one queue, each with a fence and timestamps, and used again.
#pragma once

#include "support/threads.h"
#include "vulkan/adapter.h"

namespace heddle::vulkan {

// An object that is destroyed with its owner.
template <class Handle, void (*&destroy)(vk::Device, Handle, const void*)>
class Owned {
 public:
  explicit Owned(vk::Device device) : device_(device) {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (handle_) destroy(device_, handle_, nullptr);
  }

  // Calls create(device, arguments..., allocator, result). After a failure the result means nothing.
  template <class Create, class... Arguments>
  vk::Result make(Create create, Arguments... arguments) {
    Handle made = nullptr;
    const vk::Result result = create(device_, arguments..., nullptr, &made);
    if (result == vk::SUCCESS) handle_ = made;
    return result;
  }

  operator Handle() const { return handle_; }

 private:
  const vk::Device device_;
  Handle handle_ = nullptr;
};

// Fails with a line that has the step in it: "cannot ...".
void check(vk::Result, const char* step);

struct Buffer final : shader::Buffer {
  explicit Buffer(vk::Device device) : memory(device), handle(device) {}
  Owned<vk::DeviceMemory, vk::FreeMemory> memory;
  Owned<vk::Buffer, vk::DestroyBuffer> handle;
};

struct Pipeline final : shader::Pipeline {
  explicit Pipeline(vk::Device device) : handle(device) {}
  Owned<vk::Pipeline, vk::DestroyPipeline> handle;
};

class Queue {
 public:
  Queue(shader::Driver&, const Adapter&, vk::Device);
  ~Queue();

  std::unique_ptr<shader::Commands> begin();

  Owned<vk::PipelineLayout, vk::DestroyPipelineLayout> layout;  // of every pipeline

 private:
  struct Kit;
  class Commands;

  std::unique_ptr<Kit> take_kit();
  uint64_t nanoseconds_at(uint64_t ticks);

  shader::Driver& driver_;
  const Adapter& adapter_;
  const vk::Device device_;
  vk::Queue queue_;

  Mutex mutex_;
  std::vector<std::unique_ptr<Kit>> spare_kits_;
  bool has_ticked_ = false;
  uint64_t last_ticks_ = 0;
  int64_t elapsed_ticks_ = 0;
};

}  // namespace heddle::vulkan
