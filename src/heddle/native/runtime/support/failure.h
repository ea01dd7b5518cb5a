// Inside the runtime a CUDA error is an exception. The entry points turn it back into a code.
#pragma once

#include "driver_types.h"

namespace heddle {

struct Failure {
  cudaError_t code;
};

// Prints one line on stderr, for what an error code alone cannot explain.
[[gnu::format(printf, 1, 2)]] void report(const char* format, ...);

// Copies out the latest report of any thread, and forgets it.
void take_report(char* text, size_t bytes);

// While it lives, this thread's reports are left for take_report alone, unless the condition is false.
class QuietReports {
 public:
  explicit QuietReports(bool condition = true);
  QuietReports(const QuietReports&) = delete;
  ~QuietReports();

 private:
  const bool was_quiet_;
};

// While it lives, this thread's latest report is also written to a buffer of the program's.
class ReportCopy {
 public:
  ReportCopy(char* buffer, size_t bytes);
  ReportCopy(const ReportCopy&) = delete;
  ~ReportCopy();

  char* const buffer;
  const size_t bytes;
};

// For an attempt that is made again if it fails. Only the last one should explain itself.
template <class Attempt>
bool succeeds(Attempt attempt) {
  const QuietReports quiet;
  try {
    attempt();
    return true;
  } catch (const Failure&) {
    return false;
  }
}

[[noreturn]] void fail(cudaError_t code);
[[noreturn, gnu::format(printf, 2, 3)]] void fail(cudaError_t code, const char* format, ...);

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) fail(code);
}

// The object that a caller's pointer argument must point to.
template <class T>
T& required(T* argument) {
  require(argument != nullptr);
  return *argument;
}

// A kernel's name as its author wrote it, for messages.
class Demangled {
 public:
  explicit Demangled(const char* name);
  const char* c_str() const { return text_; }

 private:
  char text_[1024];
};

}  // namespace heddle
