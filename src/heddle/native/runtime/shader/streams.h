// Streams and events, as lanes and points of the scheduler.
#pragma once

#include "shader/engine.h"

namespace heddle::shader {

std::unique_ptr<Stream> create_stream(Engine&, StreamKind);
std::unique_ptr<Event> create_event(Engine&, unsigned flags);

}  // namespace heddle::shader
