// File descriptors that close themselves.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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

// Gives a new, empty file a name in the folder for temporary files, for as long as this lives.
class TemporaryName {
 public:
  explicit TemporaryName(const char* stem) {
    const char* folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    snprintf(path, sizeof path, "%s/%s-XXXXXX", folder, stem);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
      fail(cudaErrorOperatingSystem, "cannot make a file in %s: %s; set TMPDIR", folder, strerror(errno));
  }
  TemporaryName(const TemporaryName&) = delete;
  ~TemporaryName() { unlink(path); }

  char path[PATH_MAX];
  int descriptor;  // the caller's to close
};

// The descriptor of a new, empty file that has no path. Its name is for /proc/PID/maps.
inline int create_memory_file(const char* name) {
#ifdef __linux__
  const int descriptor = memfd_create(name, MFD_CLOEXEC);
  if (descriptor < 0) fail(cudaErrorOperatingSystem, "cannot make a file in memory: %s", strerror(errno));
  return descriptor;
#else
  return TemporaryName(name).descriptor;
#endif
}

}  // namespace heddle
