// What the rest of the API must do differently while a stream is being captured.
#pragma once

#include "api/events.h"
#include "api/streams.h"

namespace heddle {

// Zero nearly always, and then none of the functions below need be called.
extern std::atomic<unsigned> captures_in_progress;

// The stream, or its stand-in if it is capturing. Refuses the legacy stream if it would have to wait for a
// capture.
std::shared_ptr<StreamObject> divert_to_capture(std::shared_ptr<StreamObject>);

// For calls that act at once, and that a replay would miss. Whether they are refused depends on the capture
// modes.
void refuse_unsafe_call();
inline void require_capture_allows_call() {
  if (captures_in_progress) refuse_unsafe_call();
}
// For stream work that no node can do.
void require_not_capturing(StreamObject&);
// For calls that wait for every stream of a device.
void require_no_capture(const Context&);
// For calls that ask about an event's work, of which a captured event has none.
[[noreturn]] void refuse_captured_event(EventObject&, bool invalidate);

// The stream is a stand-in.
void invalidate_capture(StreamObject&);
void capture_host_function(StreamObject&, cudaHostFn_t, void* data);
void capture_event_record(StreamObject&, cudaEvent_t, bool external);
void* capture_allocation(StreamObject&, Context& owner, size_t bytes);
void capture_free(StreamObject&, void* address);
// The stream is a stand-in, or the event was recorded in one. The latter draws the stream into the capture.
void capture_event_wait(const std::shared_ptr<StreamObject>&, cudaEvent_t, bool external);

// Drops the capture that this stream began, if any.
void abandon_capture(const StreamObject&);
void abandon_captures(const Context&);

}  // namespace heddle
