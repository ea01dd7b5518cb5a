// File descriptors that close themselves.
#pragma once

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/failure.h"

namespace heddle {

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  operator int() const { return descriptor_; }

 private:
  const int descriptor_;
};

// The descriptor of a new, empty file that lives in memory. Its name is for /proc/PID/maps.
inline int create_memory_file([[maybe_unused]] const char* name) {
#ifdef __linux__
  const int descriptor = memfd_create(name, MFD_CLOEXEC);
  if (descriptor < 0) fail(cudaErrorOperatingSystem, "cannot make a file in memory: %s", strerror(errno));
  return descriptor;
#else
  fail(cudaErrorNotSupported, "loaded modules and mapped memory on the CPU need Linux");
#endif
}

}  // namespace heddle
