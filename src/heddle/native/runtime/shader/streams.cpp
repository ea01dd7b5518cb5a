#include "shader/streams.h"

#include "shader/kernels.h"
#include "shader/transfers.h"

namespace heddle::shader {
namespace {

class ShaderEvent final : public Event {
 public:
  ShaderEvent(Engine& engine, bool is_timed) : engine_(engine), is_timed_(is_timed) {}

  std::shared_ptr<Point> latest() {
    Lock lock(mutex_);
    return latest_;
  }

  void record(Lane& lane) {
    const auto point = engine_.scheduler.mark(lane, is_timed_);
    Lock lock(mutex_);
    latest_ = point;
  }

  bool done() override { return engine_.has_reached({latest()}); }
  void synchronize() override { engine_.wait({latest()}); }

  float milliseconds_since(Event& start) override {
    const uint64_t first = engine_.scheduler.time_of(*static_cast<ShaderEvent&>(start).latest());
    return int64_t(engine_.scheduler.time_of(*latest()) - first) * 1e-6;
  }

 private:
  Engine& engine_;
  const bool is_timed_;
  Mutex mutex_;
  std::shared_ptr<Point> latest_ = std::make_shared<Point>(Point{true});
};

class ShaderStream final : public Stream {
 public:
  ShaderStream(Engine& engine, StreamKind kind)
      : engine_(engine), scheduler_(engine.scheduler), lane_(scheduler_.create_lane(kind)) {}

  void launch(const Launch& launch) override { submit_launch(engine_, *lane_, launch); }
  void copy(const Copy& copy) override { submit_copy(engine_, *lane_, copy); }
  void fill(const Region& region, const Box& box, Pattern pattern) override {
    submit_fill(engine_, *lane_, region, box, pattern);
  }
  void call(HostCall call) override { scheduler_.call(*lane_, call); }
  void record(Event& event) override { static_cast<ShaderEvent&>(event).record(*lane_); }

  // Another kind of device has its own events, and only the host can wait for those.
  void wait(Event& event) override {
    auto* const own = dynamic_cast<ShaderEvent*>(&event);
    own ? scheduler_.follow(*lane_, own->latest()) : event.synchronize();
  }

  void wait_for_value(const StreamValue& wanted, ValueTest test) override {
    Memory& memory = engine_.memory;
    scheduler_.on_host(*lane_, [=, &memory, place = memory.find(wanted.address)] {
      uint64_t found = 0;
      if (place && !place.buffer->host) {
        memory.read(&found, place, wanted.bytes);
      } else {
        found = wanted.load(place ? place.host() : wanted.address);
      }
      return wanted.passes(test, found);
    });
  }

  bool done() override { return engine_.has_reached(scheduler_.end_of(*lane_)); }
  void synchronize() override { engine_.wait(scheduler_.end_of(*lane_)); }

 private:
  Engine& engine_;
  Scheduler& scheduler_;
  const std::shared_ptr<Lane> lane_;
};

}  // namespace

std::unique_ptr<Stream> create_stream(Engine& engine, StreamKind kind) {
  return std::make_unique<ShaderStream>(engine, kind);
}

std::unique_ptr<Event> create_event(Engine& engine, unsigned flags) {
  return std::make_unique<ShaderEvent>(engine, !(flags & cudaEventDisableTiming));
}

}  // namespace heddle::shader
