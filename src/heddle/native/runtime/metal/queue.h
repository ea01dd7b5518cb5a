// Commands that run strictly one after another.
//
// Metal overlaps passes unless it knows that they depend on each other, and it cannot know which buffers a
// kernel reaches by address. So each pass waits for one fence, and then updates it.
#pragma once

#include "metal/memory.h"

namespace heddle::metal {

class Queue {
 public:
  Queue(Id device, Memory&);

  std::unique_ptr<shader::Commands> begin();

 private:
  class Commands;

  const Owned handle_, fence_;
  const Owned progress_;                   // an event that counts the submissions that have ended
  const std::unique_ptr<Buffer> scratch_;  // something to fill, for a pass that has nothing else to do
  uint64_t submissions_ = 0;
  bool has_had_pass_ = false;
};

}  // namespace heddle::metal
