// Places in a program's source, and how the host's code is traced to them.
#pragma once

#include <stdint.h>

#include <atomic>
#include <string>

namespace heddle::check {

struct Place {
  std::string file;  // empty if it is not known
  unsigned line = 0, column = 0;
  std::string folder = {};  // where a relative name starts

  std::string excerpt() const;  // the line's text, if the file can still be read
};

// Where host code was when it called the runtime, or faulted. It is cheap to take, and costly to read.
class HostTrace {
 public:
  static HostTrace here();
  static inline std::atomic<void (*)(char* text, uint64_t bytes)> locator{nullptr};

  HostTrace() = default;
  explicit HostTrace(Place known) : known_(std::move(known)) {}

  // The innermost line that is the program's own.
  Place place() const;
  // Traces of one path through the program have the same.
  const void* identity() const;

 private:
  static constexpr unsigned most_frames = 14;

  Place known_;
  uintptr_t frames_[most_frames] = {};
};

// From the line table of the executable or library that holds the instruction. Code that was inlined from a
// system header is placed at the program's line before it.
Place place_of_instruction(uintptr_t address);

[[gnu::format(printf, 1, 2)]] std::string text_of(const char* format, ...);

}  // namespace heddle::check
