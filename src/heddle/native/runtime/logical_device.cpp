#include "logical_device.h"

namespace heddle {

struct LogicalDevice::Queue {
  const StreamKind kind;
  const std::unique_ptr<Stream> stream;
  const std::unique_ptr<Event> end;
  std::atomic<uint64_t> submitted{0};
  // How far this blocking queue has been told to wait in the legacy queue, and the legacy queue in this one.
  uint64_t awaits_legacy = 0, awaited_by_legacy = 0;

  void follow(Queue& leader, uint64_t& awaited) {
    const uint64_t position = leader.submitted;
    if (awaited == position) return;
    leader.stream->record(*leader.end);
    stream->wait(*leader.end);
    awaited = position;
  }
};

class LogicalDevice::OrderedStream final : public Stream {
 public:
  OrderedStream(LogicalDevice& device, std::shared_ptr<Queue> queue)
      : device_(device), queue_(std::move(queue)) {}

  void launch(const Launch& launch) override { submit(&Stream::launch, launch); }
  void copy(const Copy& copy) override { submit(&Stream::copy, copy); }
  void fill(const Region& region, const Box& box, Pattern pattern) override {
    submit(&Stream::fill, region, box, pattern);
  }
  void run(Batch& batch) override { submit(&Stream::run, batch); }
  void call(HostCall call) override { submit(&Stream::call, call); }
  void record(Event& event) override { submit(&Stream::record, event); }
  void wait(Event& event) override { submit(&Stream::wait, event); }
  void write_value(const StreamValue& value) override { submit(&Stream::write_value, value); }
  void wait_for_value(const StreamValue& value, ValueTest test) override {
    submit(&Stream::wait_for_value, value, test);
  }
  void prefetch(const void* managed, size_t bytes, int device) override {
    submit(&Stream::prefetch, managed, bytes, device);
  }
  void end_use(const Allocation& memory) override { submit(&Stream::end_use, memory); }
  bool done() override { return awaited().done(); }
  void synchronize() override { awaited().synchronize(); }

 private:
  template <class Method, class... Arguments>
  void submit(Method method, Arguments&... arguments) {
    device_.order_with_legacy_stream(*queue_);
    (*queue_->stream.*method)(arguments...);
    queue_->submitted++;
  }

  Stream& awaited() {
    if (queue_->kind == StreamKind::legacy) device_.order_with_legacy_stream(*queue_);
    return *queue_->stream;
  }

  LogicalDevice& device_;
  const std::shared_ptr<Queue> queue_;
};

std::unique_ptr<Stream> LogicalDevice::create_stream(StreamKind kind, int priority) {
  const std::shared_ptr<Queue> queue(new Queue{kind, real_.create_stream(StreamKind::non_blocking, priority),
                                               real_.create_event(cudaEventDisableTiming)});
  Lock lock(mutex_);
  forget_finished_queues();
  queues_.push_back(queue);
  return std::make_unique<OrderedStream>(*this, queue);
}

void LogicalDevice::forget_finished_queues() {
  for (auto queue = queues_.begin(); queue != queues_.end();) {
    queue = queue->use_count() == 1 && (*queue)->stream->done() ? queues_.erase(queue) : queue + 1;
  }
}

void LogicalDevice::order_with_legacy_stream(Queue& queue) {
  if (queue.kind == StreamKind::non_blocking) return;
  Lock lock(mutex_);
  for (const auto& other : queues_) {
    if (queue.kind == StreamKind::legacy && other->kind == StreamKind::blocking)
      queue.follow(*other, other->awaited_by_legacy);
    if (queue.kind == StreamKind::blocking && other->kind == StreamKind::legacy)
      queue.follow(*other, queue.awaits_legacy);
  }
}

void LogicalDevice::synchronize() {
  real_.activate();
  const auto queues = (Lock(mutex_), queues_);
  for (const auto& queue : queues) queue->stream->synchronize();
}

void LogicalDevice::reset() {
  Lock lock(mutex_);
  queues_.clear();
  peers_ = 0;
}

// The memory is all on one device, so this only keeps the account that the API's errors need.
void LogicalDevice::set_access(int peer, bool enabled) {
  const unsigned bit = 1u << peer;
  if (enabled) {
    require(!(peers_.fetch_or(bit) & bit), cudaErrorPeerAccessAlreadyEnabled);
  } else {
    require(peers_.fetch_and(~bit) & bit, cudaErrorPeerAccessNotEnabled);
  }
}

}  // namespace heddle
