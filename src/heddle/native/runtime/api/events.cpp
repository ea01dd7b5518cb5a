// Events: points in a stream that can be waited for and timed.
#include "api/handles.h"
#include "api/streams.h"
#include "entry_points.h"

namespace heddle {
namespace {

struct EventObject {
  Context& context;
  const std::unique_ptr<Event> event;
  const unsigned flags;
  std::atomic<bool> recorded{false};

  bool has_time() const { return recorded && !(flags & cudaEventDisableTiming); }
};

auto& events() { return immortal<HandleTable<cudaEvent_t, EventObject>>(); }

}  // namespace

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
  const auto object = events().find(event);
  const auto place = find_stream(stream);
  require(&object->context == &place->context, cudaErrorInvalidResourceHandle);
  place->stream->record(*object->event);
  object->recorded = true;
}

void api::cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  require(flags == cudaEventRecordDefault);
  api::cudaEventRecord(event, stream);
}

void api::cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  require(flags == cudaEventWaitDefault);
  find_stream(stream)->stream->wait(*events().find(event)->event);
}

cudaError_t api::cudaEventQuery(cudaEvent_t event) {
  return events().find(event)->event->done() ? cudaSuccess : cudaErrorNotReady;
}
void api::cudaEventSynchronize(cudaEvent_t event) { events().find(event)->event->synchronize(); }

cudaError_t api::cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  require(milliseconds);
  const auto first = events().find(start), last = events().find(end);
  require(first->has_time() && last->has_time() && &first->context == &last->context,
          cudaErrorInvalidResourceHandle);
  if (!first->event->done() || !last->event->done()) return cudaErrorNotReady;
  *milliseconds = last->event->milliseconds_since(*first->event);
  return cudaSuccess;
}

}  // namespace heddle
