#include "vulkan/commands.h"

namespace heddle::vulkan {
namespace {

bool is_out_of_memory(vk::Result result) {
  return result == vk::ERROR_OUT_OF_HOST_MEMORY || result == vk::ERROR_OUT_OF_DEVICE_MEMORY;
}

// Vulkan does not say why a device was lost.
void check_alive(vk::Result result) {
  if (result != vk::SUCCESS)
    fail(is_out_of_memory(result) ? cudaErrorMemoryAllocation : cudaErrorLaunchFailure);
}

// A stage of the pipeline, and how commands use memory there.
struct Use {
  uint32_t stage, reads, writes;

  constexpr Use operator|(Use other) const {
    return {stage | other.stage, reads | other.reads, writes | other.writes};
  }
};
constexpr Use by_kernel = {vk::PIPELINE_STAGE_COMPUTE_SHADER_BIT, vk::ACCESS_SHADER_READ_BIT,
                           vk::ACCESS_SHADER_WRITE_BIT};
constexpr Use by_transfer = {vk::PIPELINE_STAGE_TRANSFER_BIT, vk::ACCESS_TRANSFER_READ_BIT,
                             vk::ACCESS_TRANSFER_WRITE_BIT};
constexpr Use by_host = {vk::PIPELINE_STAGE_HOST_BIT, vk::ACCESS_HOST_READ_BIT, vk::ACCESS_HOST_WRITE_BIT};
constexpr Use by_device = by_kernel | by_transfer;

}  // namespace

void check(vk::Result result, const char* step) {
  if (result == vk::SUCCESS) return;
  if (is_out_of_memory(result))
    fail(cudaErrorMemoryAllocation, "Vulkan cannot %s: %s; free some", step, vk::describe(result));
  fail(cudaErrorUnknown, "Vulkan cannot %s (%s); update the driver, or see what vulkaninfo says", step,
       vk::describe(result));
}

// A pool of its own lets a command buffer be reset while another thread records.
struct Queue::Kit {
  Kit(vk::Device device, uint32_t family) : pool(device), fence(device), timestamps(device) {
    vk::CommandPoolCreateInfo pool_info = {};
    pool_info.flags = vk::COMMAND_POOL_CREATE_TRANSIENT_BIT;
    pool_info.queueFamilyIndex = family;
    check(pool.make(vk::CreateCommandPool, &pool_info), "make a command pool");
    vk::CommandBufferAllocateInfo buffer_info = {};
    buffer_info.commandPool = pool;
    buffer_info.commandBufferCount = 1;
    check(vk::AllocateCommandBuffers(device, &buffer_info, &buffer), "make a command buffer");
    const vk::FenceCreateInfo fence_info = {};
    check(fence.make(vk::CreateFence, &fence_info), "make a fence");
  }

  Owned<vk::CommandPool, vk::DestroyCommandPool> pool;
  vk::CommandBuffer buffer;
  Owned<vk::Fence, vk::DestroyFence> fence;
  Owned<vk::QueryPool, vk::DestroyQueryPool> timestamps;  // made at first use, with `ticks`
  std::unique_ptr<shader::Buffer> ticks;
};

// A barrier lies between any two commands, and one at the end serves both the host and the next buffer. So
// two timestamps round a single kernel have no barrier between them.
class Queue::Commands final : public shader::Commands {
 public:
  explicit Commands(Queue& queue)
      : queue_(queue), device_(queue.device_), kit_(queue.take_kit()), buffer_(kit_->buffer) {
    vk::CommandBufferBeginInfo info = {};
    info.flags = vk::COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    check(vk::BeginCommandBuffer(buffer_, &info), "begin a command buffer");
  }

  // Resetting now makes the driver let go of what the commands used, and keeps that cost from the next
  // launch.
  ~Commands() override {
    const vk::Fence fence = kit_->fence;
    if (vk::ResetCommandPool(device_, kit_->pool, 0) || vk::ResetFences(device_, 1, &fence)) return;
    if (timestamps_) vk::ResetQueryPool(device_, kit_->timestamps, 0, timestamps_);
    Lock lock(queue_.mutex_);
    queue_.spare_kits_.push_back(std::move(kit_));
  }

  void dispatch(shader::Pipeline& given, const HeddleShaderLaunch& launch, dim3 groups) override {
    start_command();
    const vk::Pipeline pipeline = static_cast<Pipeline&>(given).handle;
    if (pipeline != bound_) vk::CmdBindPipeline(buffer_, vk::PIPELINE_BIND_POINT_COMPUTE, bound_ = pipeline);
    vk::CmdPushConstants(buffer_, queue_.layout, vk::SHADER_STAGE_COMPUTE_BIT, 0, sizeof launch, &launch);
    vk::CmdDispatch(buffer_, groups.x, groups.y, groups.z);
  }

  void copy(shader::Buffer& to, shader::Buffer& from, const shader::Span* spans, size_t count) override {
    static_assert(sizeof(shader::Span) == sizeof(vk::BufferCopy) &&
                  offsetof(shader::Span, from) == offsetof(vk::BufferCopy, srcOffset) &&
                  offsetof(shader::Span, to) == offsetof(vk::BufferCopy, dstOffset));
    start_command();
    vk::CmdCopyBuffer(buffer_, static_cast<Buffer&>(from).handle, static_cast<Buffer&>(to).handle, count,
                      reinterpret_cast<const vk::BufferCopy*>(spans));
  }

  void fill(shader::Buffer& target, uint64_t offset, uint64_t bytes, uint8_t value) override {
    start_command();
    vk::CmdFillBuffer(buffer_, static_cast<Buffer&>(target).handle, offset, bytes, value * 0x01010101u);
  }

  void timestamp(unsigned slot) override {
    if (!kit_->timestamps) {
      kit_->ticks = queue_.driver_.allocate(most_timestamps * sizeof(uint64_t), shader::Placement::host);
      check(kit_->ticks ? vk::SUCCESS : vk::ERROR_OUT_OF_HOST_MEMORY, "make timestamps");
      vk::QueryPoolCreateInfo info = {};
      info.queryType = vk::QUERY_TYPE_TIMESTAMP;
      info.queryCount = most_timestamps;
      check(kit_->timestamps.make(vk::CreateQueryPool, &info), "make timestamps");
      vk::ResetQueryPool(device_, kit_->timestamps, 0, most_timestamps);
    }
    vk::CmdWriteTimestamp(buffer_, vk::PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, kit_->timestamps, slot);
    timestamps_ = slot + 1;
  }

  void submit() override {
    if (timestamps_) {  // To ask for them later would make lavapipe wait for all its work.
      vk::CmdCopyQueryPoolResults(buffer_, kit_->timestamps, 0, timestamps_,
                                  static_cast<Buffer&>(*kit_->ticks).handle, 0, sizeof(uint64_t),
                                  vk::QUERY_RESULT_64_BIT | vk::QUERY_RESULT_WAIT_BIT);
    }
    barrier(by_device | by_host);
    check_alive(vk::EndCommandBuffer(buffer_));
    vk::SubmitInfo info = {};
    info.commandBufferCount = 1;
    info.pCommandBuffers = &buffer_;
    check_alive(vk::QueueSubmit(queue_.queue_, 1, &info, kit_->fence));
  }

  bool wait(uint64_t timeout_ns) override {
    const vk::Fence fence = kit_->fence;
    const vk::Result result = vk::WaitForFences(device_, 1, &fence, true, timeout_ns);
    if (result == vk::TIMEOUT) return false;
    check_alive(result);
    return true;
  }

  uint64_t nanoseconds_at(unsigned slot) override {
    return queue_.nanoseconds_at(reinterpret_cast<const uint64_t*>(kit_->ticks->host)[slot]);
  }

 private:
  void start_command() {
    if (has_work_) barrier(by_device);
    has_work_ = true;
  }

  void barrier(Use next) {
    vk::MemoryBarrier memory = {};
    memory.srcAccessMask = by_device.writes;
    memory.dstAccessMask = next.reads | next.writes;
    vk::CmdPipelineBarrier(buffer_, by_device.stage, next.stage, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }

  Queue& queue_;
  const vk::Device device_;
  std::unique_ptr<Kit> kit_;
  const vk::CommandBuffer buffer_;
  vk::Pipeline bound_ = nullptr;
  bool has_work_ = false;
  unsigned timestamps_ = 0;
};

Queue::Queue(shader::Driver& driver, const Adapter& adapter, vk::Device device)
    : layout(device), driver_(driver), adapter_(adapter), device_(device) {
  vk::GetDeviceQueue(device, adapter.queue_family, 0, &queue_);
  const vk::PushConstantRange pushed = {vk::SHADER_STAGE_COMPUTE_BIT, 0, sizeof(HeddleShaderLaunch)};
  vk::PipelineLayoutCreateInfo info = {};
  info.pushConstantRangeCount = 1;
  info.pPushConstantRanges = &pushed;
  check(layout.make(vk::CreatePipelineLayout, &info), "make a pipeline layout");
}

Queue::~Queue() = default;

std::unique_ptr<shader::Commands> Queue::begin() { return std::make_unique<Commands>(*this); }

std::unique_ptr<Queue::Kit> Queue::take_kit() {
  Lock lock(mutex_);
  if (spare_kits_.empty()) return std::make_unique<Kit>(device_, adapter_.queue_family);
  std::unique_ptr<Kit> kit = std::move(spare_kits_.back());
  spare_kits_.pop_back();
  return kit;
}

// The counter may wrap, and may be too large for a double to hold exactly. So this adds up its steps.
uint64_t Queue::nanoseconds_at(uint64_t ticks) {
  const unsigned spare_bits = 64 - adapter_.timestamp_bits;
  Lock lock(mutex_);
  // Timestamps are read in order, so only a short step can be backwards. A counter of 36 bits wraps in an
  // hour.
  const uint64_t step = (ticks - last_ticks_) << spare_bits;
  if (has_ticked_) elapsed_ticks_ += step >> 56 == 0xff ? int64_t(step) >> spare_bits : step >> spare_bits;
  has_ticked_ = true;
  last_ticks_ = ticks;
  return int64_t(elapsed_ticks_ * double(adapter_.core.limits.timestampPeriod));
}

}  // namespace heddle::vulkan
