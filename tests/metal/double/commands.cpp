// Queues, command buffers and encoders. A thread of its own runs what is committed.
#include <string.h>

#include <deque>
#include <functional>
#include <thread>

#include "framework.h"
#include "support/threads.h"

namespace twin {
namespace {

struct MTLSize {
  NSUInteger width, height, depth;
};

struct NSRange {
  NSUInteger location, length;
};

enum Status : NSUInteger { not_enqueued = 0, committed = 2, completed = 4, failed = 5 };

struct Fence : Object {
  Fence() : Object(class_named("MTLFence")) {}
};

struct SharedEvent : Object {
  SharedEvent() : Object(class_named("MTLSharedEvent")) {}

  bool waitUntilSignaledValue(uint64_t wanted, uint64_t milliseconds) {
    return changes().wait_for(world(), std::chrono::milliseconds(milliseconds),
                              [&] { return value >= wanted; });
  }

  uint64_t value = 0;
};

using Command = std::function<Fault(const Mappings&)>;

struct Pass {
  std::deque<Command> commands;
  std::vector<Ref<Object>> used;
  Fence *awaited = nullptr, *updated = nullptr;
};

struct CommandBuffer;

struct Queue : Object {
  explicit Queue(NSUInteger capacity) : Object(class_named("MTLCommandQueue")), capacity(capacity) {}
  void dealloc() override { sets.clear(); }
  void addResidencySet(ResidencySet* set) { sets.push_back(set); }
  Object* commandBuffer();

  const NSUInteger capacity;
  NSUInteger uncommitted = 0, running = 0;
  std::vector<Ref<ResidencySet>> sets;
  bool has_had_pass = false;
  Fence* last_updated = nullptr;
};

struct CommandBuffer : Object {
  explicit CommandBuffer(Queue* queue) : Object(class_named("MTLCommandBuffer")), queue(queue) {
    queue->uncommitted++;
  }

  void dealloc() override {
    if (state == not_enqueued) queue->uncommitted--;
    passes.clear();
    queue = nullptr, event = nullptr, failure = nullptr;
  }

  Pass& new_pass() {
    expect_idle();
    expect(!event, "the double signals events only after a command buffer's last pass");
    is_encoding = true;
    return passes.emplace_back();
  }

  void expect_idle() const {
    expect(state == not_enqueued, "a command buffer is used after its commit");
    expect(!is_encoding, "a command buffer is used while an encoder is open");
  }

  Object* computeCommandEncoder();
  Object* blitCommandEncoder();

  void encodeSignalEvent(SharedEvent* signalled, uint64_t value) {
    expect_idle();
    event = signalled, event_value = value;
  }

  void commit();
  void run();

  void waitUntilCompleted() {
    expect(state != not_enqueued, "a command buffer is waited for before its commit");
    changes().wait(world(), [&] { return state >= completed; });
  }

  NSUInteger status() { return state; }
  Object* error() { return failure ? autorelease(failure->retain()) : nullptr; }
  double GPUEndTime() { return end_time; }

  Ref<Queue> queue;
  std::deque<Pass> passes;
  bool is_encoding = false;
  Status state = not_enqueued;
  Ref<SharedEvent> event;
  uint64_t event_value = 0;
  Ref<Error> failure;
  double end_time = 0;
};

struct Encoder : Object {
  Encoder(const char* protocol, CommandBuffer* buffer)
      : Object(class_named(protocol)), buffer(buffer), pass_(buffer->new_pass()) {}
  void dealloc() override { expect(!buffer, "an encoder is released without endEncoding"); }

  Pass& pass() {
    expect(buffer, "an encoder is used after endEncoding");
    return pass_;
  }

  Pass& pass_for_command() {
    expect(!pass().updated, "a command comes after its pass has updated the fence");
    return pass_;
  }

  void waitForFence(Fence* fence) {
    expect(pass().commands.empty() && !pass_.updated, "a pass waits for its fence too late");
    pass_.awaited = fence;
  }

  void updateFence(Fence* fence) { pass().updated = fence; }

  void endEncoding() {
    pass();
    buffer->is_encoding = false;
    buffer = nullptr;
  }

  Ref<CommandBuffer> buffer;

 private:
  Pass& pass_;
};

struct ComputeEncoder : Encoder {
  explicit ComputeEncoder(CommandBuffer* buffer) : Encoder("MTLComputeCommandEncoder", buffer) {}

  void setComputePipelineState(PipelineState* state) {
    pass().used.push_back(state);
    pipeline = state;
  }

  void setBytes(const void* data, NSUInteger length, NSUInteger index) {
    pass();
    expect(length <= 4096 && index == 0, "setBytes takes up to 4 KiB, and the double only at index 0");
    bytes.assign(static_cast<const char*>(data), static_cast<const char*>(data) + length);
  }

  void setThreadgroupMemoryLength(NSUInteger length, NSUInteger index) {
    pass();
    expect(length % 16 == 0 && index == 0,
           "threadgroup memory comes in 16 bytes, and in the double only at index 0");
    threadgroup_bytes = length;
  }

  void dispatchThreadgroups(MTLSize groups, MTLSize threads) {
    expect(pipeline, "a dispatch has no pipeline");
    expect(threads.height == 1 && threads.depth == 1, "the model's threadgroups have one dimension");
    expect(threads.width && threads.width <= pipeline->threads,
           "a threadgroup's size does not suit its pipeline");
    expect(!pipeline->has_whole_simdgroups || threads.width % 32 == 0,
           "a SIMD group is short, against the promise");
    expect(groups.width && groups.height && groups.depth, "a dispatch is empty");
    expect(!((groups.width * threads.width | groups.height | groups.depth) >> 32), "a grid is too large");
    expect(threadgroup_bytes <= most_threadgroup_bytes,
           "a dispatch has more than 32 KiB of threadgroup memory");
    const Dispatch dispatch = {pipeline->entry,
                               {unsigned(groups.width), unsigned(groups.height), unsigned(groups.depth)},
                               unsigned(threads.width),
                               threadgroup_bytes,
                               bytes};
    pass_for_command().commands.push_back(
        [dispatch](const Mappings& resident) { return execute(dispatch, resident); });
  }

  PipelineState* pipeline = nullptr;
  std::vector<char> bytes;
  NSUInteger threadgroup_bytes = 0;
};

// Nothing orders the commands of one pass, so the last runs first.
struct BlitEncoder : Encoder {
  explicit BlitEncoder(CommandBuffer* buffer) : Encoder("MTLBlitCommandEncoder", buffer) {}

  char* bytes_of(Buffer* whole, NSUInteger offset, NSUInteger size) {
    expect(whole && size && offset <= whole->length && size <= whole->length - offset,
           "a blit leaves its buffer");
    pass().used.push_back(whole);
    return whole->host + offset;
  }

  void copyFromBuffer(Buffer* source, NSUInteger source_offset, Buffer* destination, NSUInteger offset,
                      NSUInteger size) {
    char *from = bytes_of(source, source_offset, size), *to = bytes_of(destination, offset, size);
    expect(from + size <= to || to + size <= from, "a copy overlaps itself");
    pass_for_command().commands.push_front(
        [=](const Mappings&) { return memcpy(to, from, size), Fault::none; });
  }

  void fillBuffer(Buffer* destination, NSRange range, uint8_t value) {
    expect((range.location | range.length) % 4 == 0, "a fill is not of whole words");
    char* to = bytes_of(destination, range.location, range.length);
    pass_for_command().commands.push_front(
        [=](const Mappings&) { return memset(to, value, range.length), Fault::none; });
  }
};

Object* Queue::commandBuffer() {
  expect(uncommitted < capacity, "a queue is full of command buffers that were never committed");
  changes().wait(world(), [&] { return uncommitted + running < capacity; });
  return autorelease(new CommandBuffer(this));
}

Object* CommandBuffer::computeCommandEncoder() { return autorelease(new ComputeEncoder(this)); }
Object* CommandBuffer::blitCommandEncoder() { return autorelease(new BlitEncoder(this)); }

struct Backlog {
  Backlog() {
    std::thread([this] { serve(); }).detach();
  }

  [[noreturn]] void serve() {
    for (world().lock();; buffers.pop_front()) {
      changes().wait(world(), [&] { return !buffers.empty(); });
      buffers.front()->run();
    }
  }

  std::deque<Ref<CommandBuffer>> buffers;
};

// The double tracks no hazards, so it takes any two passes to depend on each other.
void CommandBuffer::commit() {
  expect_idle();
  expect(!passes.empty(), "a command buffer has no pass, so nothing orders it");
  for (const Pass& pass : passes) {
    const bool is_ordered = !queue->has_had_pass || (pass.awaited && pass.awaited == queue->last_updated);
    expect(is_ordered, "a pass may overlap the one before: no fence orders them");
    queue->has_had_pass = true;
    queue->last_updated = pass.updated;
  }
  state = committed;
  queue->uncommitted--, queue->running++;
  heddle::immortal<Backlog>().buffers.push_back(this);
  changes().notify_all();
}

void CommandBuffer::run() {
  Mappings resident;
  for (const ResidencySet* set : queue->sets)
    for (const auto& [address, buffer] : set->resident)
      resident.push_back({address, buffer->length, buffer->host});
  world().unlock();
  Fault fault = plays("removed") ? Fault::device_removed : Fault::none;
  for (const Pass& pass : passes)
    for (const Command& command : pass.commands)
      if (fault == Fault::none) fault = command(resident);
  world().lock();
  end_time = heddle::nanoseconds() / 1e9;
  if (fault != Fault::none) {
    failure = new Error(NSInteger(fault), "the command buffer was aborted");
    failure->release();
  } else if (event) {
    event->value = event_value;
  }
  state = failure ? failed : completed;
  queue->running--;
  changes().notify_all();
}

struct DeviceWithQueues : Device {
  Object* newCommandQueue(NSUInteger capacity) { return new Queue(capacity); }
  Object* newFence() { return new Fence; }
  Object* newSharedEvent() { return new SharedEvent; }
};

Class& encoder_class(const char* name) {
  return class_named(name, "MTLCommandEncoder")
      ->method<&Encoder::waitForFence>("waitForFence:")
      .method<&Encoder::updateFence>("updateFence:");
}

}  // namespace

void define_commands() {
  class_named("MTLDevice")
      ->method<&DeviceWithQueues::newCommandQueue>("newCommandQueueWithMaxCommandBufferCount:")
      .method<&DeviceWithQueues::newFence>("newFence")
      .method<&DeviceWithQueues::newSharedEvent>("newSharedEvent");
  class_named("MTLSharedEvent")
      ->method<&SharedEvent::waitUntilSignaledValue>("waitUntilSignaledValue:timeoutMS:");
  class_named("MTLCommandQueue")
      ->method<&Queue::addResidencySet>("addResidencySet:")
      .method<&Queue::commandBuffer>("commandBuffer");
  class_named("MTLCommandBuffer")
      ->method<&CommandBuffer::computeCommandEncoder>("computeCommandEncoder")
      .method<&CommandBuffer::blitCommandEncoder>("blitCommandEncoder")
      .method<&CommandBuffer::encodeSignalEvent>("encodeSignalEvent:value:")
      .method<&CommandBuffer::commit>("commit")
      .method<&CommandBuffer::waitUntilCompleted>("waitUntilCompleted")
      .method<&CommandBuffer::status>("status")
      .method<&CommandBuffer::error>("error")
      .method<&CommandBuffer::GPUEndTime>("GPUEndTime");
  class_named("MTLCommandEncoder")->method<&Encoder::endEncoding>("endEncoding");
  encoder_class("MTLComputeCommandEncoder")
      .method<&ComputeEncoder::setComputePipelineState>("setComputePipelineState:")
      .method<&ComputeEncoder::setBytes>("setBytes:length:atIndex:")
      .method<&ComputeEncoder::setThreadgroupMemoryLength>("setThreadgroupMemoryLength:atIndex:")
      .method<&ComputeEncoder::dispatchThreadgroups>("dispatchThreadgroups:threadsPerThreadgroup:");
  encoder_class("MTLBlitCommandEncoder")
      .method<&BlitEncoder::copyFromBuffer>("copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:")
      .method<&BlitEncoder::fillBuffer>("fillBuffer:range:value:");
}

}  // namespace twin
