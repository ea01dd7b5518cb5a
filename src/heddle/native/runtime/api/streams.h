// What the other areas of the API need of streams and events.
#pragma once

#include "context.h"

namespace heddle {

struct StreamObject {
  Context& context;
  const std::unique_ptr<Stream> stream;
  const unsigned flags;
  const int priority;
};

// Also takes the three names of the current device's default streams.
std::shared_ptr<StreamObject> find_stream(cudaStream_t);

void destroy_streams(Context&);
void destroy_events(Context&);

}  // namespace heddle
