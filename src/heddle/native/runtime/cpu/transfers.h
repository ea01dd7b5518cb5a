// Copies and fills on the CPU.
#pragma once

#include "cpu/task.h"
#include "device.h"

namespace heddle::cpu {

// Counts the bytes of its box as if the rows lay end to end, so that any shape splits evenly.
struct Transfer {
  Region to;
  Region from;  // null for a fill
  Box box;
  Pattern pattern;

  size_t bytes() const { return box.width * box.height * box.depth; }
  void run(size_t begin, size_t end) const;
};

// With `snapshot`, the task takes its own copy of the source now.
std::unique_ptr<Task> make_transfer_task(const Transfer&, bool snapshot);

}  // namespace heddle::cpu
