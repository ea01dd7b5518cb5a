// Events: points in a stream that can be waited for and timed.
#include "api/events.h"

#include "api/handles.h"
#include "api/streams.h"
#include "entry_points.h"
#include "graphs/capture.h"
#include "pools/pools.h"

namespace heddle {
namespace {

using Recorded = EventObject::Recorded;

auto& events() { return immortal<HandleTable<cudaEvent_t, EventObject>>(); }

// For the calls that ask about an event's progress.
std::shared_ptr<EventObject> find_watched_event(cudaEvent_t handle) {
  auto event = events().find(handle);
  if (event->recorded == Recorded::in_capture) refuse_captured_event(*event, true);
  require_capture_allows_call();
  return event;
}

bool has_time(const EventObject& event) {
  return event.recorded == Recorded::on_device && !(event.flags & cudaEventDisableTiming);
}

}  // namespace

std::shared_ptr<EventObject> find_event(cudaEvent_t handle) { return events().find(handle); }
void destroy_events(Context& context) { events().remove_all(context); }

void api::cudaEventCreate(cudaEvent_t* event) { api::cudaEventCreateWithFlags(event, cudaEventDefault); }

void api::cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  require(event && !(flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)));
  require(!(flags & cudaEventInterprocess) || (flags & cudaEventDisableTiming));
  Context& context = active_context();
  *event = events().add(
      std::shared_ptr<EventObject>(new EventObject{context, context.device.create_event(flags), flags}));
}

void api::cudaEventDestroy(cudaEvent_t event) {
  require(events().remove(event), cudaErrorInvalidResourceHandle);
}

void api::cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  api::cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

void api::cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  require(flags <= cudaEventRecordExternal);
  const auto object = events().find(event);
  const auto place = find_stream(stream);
  require(&object->context == &place->context, cudaErrorInvalidResourceHandle);
  if (place->records) return capture_event_record(*place, event, flags);
  require(!flags, cudaErrorIllegalState);
  object->record(*place->stream);
}

void api::cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  require(flags <= cudaEventWaitExternal);
  const auto object = events().find(event);
  const auto place = find_stream(stream);
  require(!flags || place->records, cudaErrorIllegalState);
  if (place->records || object->recorded == Recorded::in_capture)
    return capture_event_wait(place, event, flags);
  place->stream->wait(*object->event);
}

cudaError_t api::cudaEventQuery(cudaEvent_t event) {
  return find_watched_event(event)->event->done() ? cudaSuccess : cudaErrorNotReady;
}

void api::cudaEventSynchronize(cudaEvent_t handle) {
  const auto event = find_watched_event(handle);
  event->event->synchronize();
  shrink_pools(event->context);
}

cudaError_t api::cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  require(milliseconds);
  const auto first = events().find(start), last = events().find(end);
  for (EventObject* event : {first.get(), last.get()}) {
    if (event->recorded == Recorded::in_capture) refuse_captured_event(*event, false);
  }
  require(has_time(*first) && has_time(*last) && &first->context == &last->context,
          cudaErrorInvalidResourceHandle);
  if (!first->event->done() || !last->event->done()) return cudaErrorNotReady;
  *milliseconds = last->event->milliseconds_since(*first->event);
  return cudaSuccess;
}

}  // namespace heddle
