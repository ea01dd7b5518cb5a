#include "metal/queue.h"

#include "metal/messages.h"
#include "metal/pipelines.h"
#include "support/arithmetic.h"

namespace heddle::metal {
namespace {

// Asking for one more than this blocks until one has ended, so those of a single submission must fit.
constexpr uint64_t most_command_buffers = 1024;
static_assert(most_command_buffers > shader::Commands::most_timestamps);

// Copies and fills of 4 GiB or more are reported to be cut short with no error.
constexpr uint64_t largest_blit = 1024 * MiB;

// A command buffer that fails may never signal its event, so a waiter looks at its status this often.
constexpr uint64_t patience_ms = 50;

enum class Pass { none, compute, blit };

Id handle_of(shader::Buffer& buffer) { return static_cast<Buffer&>(buffer).handle; }

cudaError_t cuda_error(Id error) {
  switch (NSError::code(error)) {
    case MTLCommandBufferErrorTimeout:
      return cudaErrorLaunchTimeout;
    case MTLCommandBufferErrorPageFault:
      return cudaErrorIllegalAddress;
    case MTLCommandBufferErrorOutOfMemory:
      return cudaErrorMemoryAllocation;
    default:
      return cudaErrorLaunchFailure;
  }
}

Owned required(Id autoreleased) {
  if (!autoreleased)
    fail(cudaErrorMemoryAllocation, "Metal has no memory left for commands; free some and try again");
  return Owned::retaining(autoreleased);
}

}  // namespace

// Metal tells when each command buffer ended, so a timestamp ends one: slot N is the end of buffer N.
class Queue::Commands final : public shader::Commands {
 public:
  explicit Commands(Queue& queue) : queue_(queue) {}

  ~Commands() override {
    const Pool pool;
    end_pass();  // Metal aborts if an open encoder is released.
  }

  // The dispatches of a serial pass run in order, so neighbours share one.
  void dispatch(shader::Pipeline& any, const HeddleShaderLaunch& launch, dim3 groups) override {
    const Pool pool;
    const Pipeline& pipeline = static_cast<Pipeline&>(any);
    if (pass_ != Pass::compute) begin_pass(Pass::compute);
    MTLComputeCommandEncoder::setComputePipelineState(encoder_, pipeline.state);
    MTLComputeCommandEncoder::setBytes(encoder_, &launch, sizeof launch, 0);
    MTLComputeCommandEncoder::setThreadgroupMemoryLength(encoder_, pipeline.threadgroup_bytes, 0);
    MTLComputeCommandEncoder::dispatchThreadgroups(encoder_, {groups.x, groups.y, groups.z},
                                                   {pipeline.threads, 1, 1});
  }

  // The commands of a blit pass may overlap, so each copy and fill has its own. Apple's GPUs, unlike the
  // others in Macs, copy at any alignment.
  void copy(shader::Buffer& to, shader::Buffer& from, const shader::Span* spans, size_t count) override {
    const Pool pool;
    begin_pass(Pass::blit);
    for (const shader::Span* span = spans; span != spans + count; span++) {
      for (uint64_t done = 0; done < span->bytes; done += largest_blit)
        MTLBlitCommandEncoder::copyFromBuffer(encoder_, handle_of(from), span->from + done, handle_of(to),
                                              span->to + done, lesser(span->bytes - done, largest_blit));
    }
  }

  void fill(shader::Buffer& buffer, uint64_t offset, uint64_t bytes, uint8_t value) override {
    if (!bytes) return;
    const Pool pool;
    begin_pass(Pass::blit);
    for (uint64_t done = 0; done < bytes; done += largest_blit)
      MTLBlitCommandEncoder::fillBuffer(encoder_, handle_of(buffer),
                                        {offset + done, lesser(bytes - done, largest_blit)}, value);
  }

  void timestamp(unsigned) override {
    const Pool pool;
    end_command_buffer();
  }

  void submit() override {
    const Pool pool;
    if (pass_ != Pass::none || command_buffers_.empty()) end_command_buffer();
    number_ = ++queue_.submissions_;
    MTLCommandBuffer::encodeSignalEvent(command_buffers_.back(), queue_.progress_, number_);
    for (Id each : command_buffers_) MTLCommandBuffer::commit(each);
  }

  bool wait(uint64_t timeout_ns) override {
    const Pool pool;
    const uint64_t start = nanoseconds();
    while (!has_ended()) {
      const uint64_t elapsed = nanoseconds() - start;
      if (elapsed >= timeout_ns) return false;
      const uint64_t left_ms = (timeout_ns - elapsed - 1) / 1'000'000 + 1;
      // The event comes a moment before the status and the times.
      if (MTLSharedEvent::waitUntilSignaledValue(queue_.progress_, number_, lesser(left_ms, patience_ms)))
        for (Id each : command_buffers_) MTLCommandBuffer::waitUntilCompleted(each);
    }
    return true;
  }

  uint64_t nanoseconds_at(unsigned slot) override {
    return uint64_t(MTLCommandBuffer::GPUEndTime(command_buffers_[slot]) * 1e9);
  }

 private:
  // The last command buffer takes more passes for as long as one of its own is open.
  void begin_pass(Pass pass) {
    if (pass_ == Pass::none)
      command_buffers_.push_back(required(MTLCommandQueue::commandBuffer(queue_.handle_)));
    end_pass();
    const bool computes = pass == Pass::compute;
    const auto& new_encoder =
        computes ? MTLCommandBuffer::computeCommandEncoder : MTLCommandBuffer::blitCommandEncoder;
    encoder_ = required(new_encoder(command_buffers_.back()));
    pass_ = pass;
    const auto& wait_for =
        computes ? MTLComputeCommandEncoder::waitForFence : MTLBlitCommandEncoder::waitForFence;
    if (queue_.has_had_pass_) wait_for(encoder_, queue_.fence_);
    queue_.has_had_pass_ = true;
  }

  void end_pass() {
    if (pass_ == Pass::none) return;
    const auto& update =
        pass_ == Pass::compute ? MTLComputeCommandEncoder::updateFence : MTLBlitCommandEncoder::updateFence;
    update(encoder_, queue_.fence_);
    MTLCommandEncoder::endEncoding(encoder_);
    encoder_ = Owned();
    pass_ = Pass::none;
  }

  // One without a pass would not wait for the fence, and so could end before earlier work.
  void end_command_buffer() {
    if (pass_ == Pass::none) fill(*queue_.scratch_, 0, 4, 0);
    end_pass();
  }

  // A failure is told only when all have stopped, since the caller may then free their memory.
  bool has_ended() const {
    Id failed = nullptr;
    for (Id each : command_buffers_) {
      const uint64_t status = MTLCommandBuffer::status(each);
      if (status < MTLCommandBufferStatusCompleted) return false;
      if (status == MTLCommandBufferStatusError && !failed) failed = each;
    }
    if (failed) fail(cuda_error(MTLCommandBuffer::error(failed)));
    return true;
  }

  Queue& queue_;
  std::vector<Owned> command_buffers_;
  Owned encoder_;
  Pass pass_ = Pass::none;
  uint64_t number_ = 0;
};

Queue::Queue(Id device, Memory& memory)
    : handle_(MTLDevice::newCommandQueue(device, most_command_buffers)),
      fence_(MTLDevice::newFence(device)),
      progress_(MTLDevice::newSharedEvent(device)),
      scratch_(memory.allocate(4)) {
  if (!handle_ || !fence_ || !progress_ || !scratch_)
    fail(cudaErrorInitializationError,
         "Metal cannot make a command queue; close other programs that use the GPU");
  MTLCommandQueue::addResidencySet(handle_, memory.residency_set());
}

std::unique_ptr<shader::Commands> Queue::begin() { return std::make_unique<Commands>(*this); }

}  // namespace heddle::metal
