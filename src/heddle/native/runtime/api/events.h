// What graphs need of events.
#pragma once

#include "context.h"

namespace heddle {

struct CapturedPoint;

struct EventObject {
  Context& context;
  const std::unique_ptr<Event> event;
  const unsigned flags;

  // A record in a capturing stream reaches no device: it marks a point in the graph.
  enum class Recorded { never, on_device, in_capture };
  std::atomic<Recorded> recorded{Recorded::never};
  std::shared_ptr<const CapturedPoint> point = {};  // under graph_mutex()

  void record(Stream& stream) {
    stream.record(*event);
    recorded = Recorded::on_device;
  }
};

std::shared_ptr<EventObject> find_event(cudaEvent_t);
void destroy_events(Context&);

}  // namespace heddle
