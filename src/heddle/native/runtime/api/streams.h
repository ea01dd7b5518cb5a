// What the other areas of the API need of streams.
#pragma once

#include "api/hints.h"
#include "context.h"

namespace heddle {

struct StreamObject {
  Context& context;
  const std::unique_ptr<Stream> stream;
  const StreamKind kind;
  const int priority = 0;
  const bool records = false;  // `stream` is a Recorder, which runs nothing
  const uint64_t id = next_id();
  Hints hints = {};
  bool is_borrowed = false;  // Another library owns it, and may be capturing it or have destroyed it.

  static uint64_t next_id();
};

// Where work for this handle goes: while the stream is capturing, that is a stand-in which records.
// Also takes the three names of the current device's default streams.
std::shared_ptr<StreamObject> find_stream(cudaStream_t);
// The stream itself, whether or not it is capturing.
std::shared_ptr<StreamObject> find_real_stream(cudaStream_t);

cudaStream_t add_stream(std::shared_ptr<StreamObject>);

// A handle for a stream of the runtime's own making, until the end of the scope.
class TemporaryStream {
 public:
  explicit TemporaryStream(std::shared_ptr<StreamObject>);
  TemporaryStream(const TemporaryStream&) = delete;
  ~TemporaryStream();
  const cudaStream_t handle;
};

// Has the stream call function(status) exactly once.
template <class Function>
void call_in_stream(Stream& stream, Function function) {
  auto closure = std::make_unique<Function>(std::move(function));
  stream.call({[](void* data, cudaError_t status) {
                 (*std::unique_ptr<Function>(static_cast<Function*>(data)))(status);
               },
               closure.get()});
  closure.release();
}

// An event that is done when the work now in the stream is.
std::shared_ptr<Event> end_of(StreamObject&);

bool all_streams_are_done(Context&);
void destroy_streams(Context&);

}  // namespace heddle
