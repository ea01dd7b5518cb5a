// The checker's streams. The device has one worker, and every launch and copy is a task, so they run one at a
// time.
#pragma once

#include "cpu/streams.h"

namespace heddle::check {

std::unique_ptr<Stream> create_checked_stream(cpu::Engine&, StreamKind, int priority);
std::unique_ptr<Event> create_checked_event(cpu::Engine&);
std::unique_ptr<Batch> create_checked_batch();

// A program may end without waiting for its last kernel. Work that cannot start is left.
void finish_work();

}  // namespace heddle::check
