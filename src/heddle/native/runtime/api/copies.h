// What the driver API and graphs need of copies and fills.
#pragma once

#include "context.h"

namespace heddle {

// The stream of an Async call, or none for a call that may block.
struct Ordering {
  cudaStream_t stream;
  bool blocking;
};
constexpr Ordering blocking = {nullptr, true};
constexpr Ordering in(cudaStream_t stream) { return {stream, false}; }

// Rows of `width` elements, of 1, 2 or 4 bytes each.
struct Elements {
  void* begin;
  size_t pitch;
  unsigned bytes;
  size_t width;
  size_t height;
};

void fill_elements(const Elements&, unsigned value, Ordering);

Region pitched(const void* begin, size_t row_pitch, size_t rows);

// Checks the direction, and each side that is not an array. Blocks if CUDA would.
void copy(const Region& to, const Region& from, const Box&, cudaMemcpyKind, Ordering);

}  // namespace heddle
