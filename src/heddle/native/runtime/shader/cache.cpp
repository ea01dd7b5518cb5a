// Compiled pipelines on disk. A key chooses one of a fixed number of files, so the folder never needs
// trimming.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include <atomic>

#include "shader/driver.h"
#include "support/files.h"

namespace heddle::shader {
namespace {

constexpr unsigned file_count = 4096;

struct Header {
  uint64_t key, bytes, checksum;
};

using Path = char[PATH_MAX];

const char* variable(const char* name) {
  const char* value = getenv(name);
  return value && *value ? value : nullptr;
}

// The root is the one that compiler/cache.py chooses.
bool find_path(Path& path, const char* target, uint64_t key) {
  const char *root = variable("HEDDLE_CACHE"), *rest = "";
  if (root && root[0] == '~' && root[1] == '/') {
    rest = root + 1;
    root = variable("HOME");
  } else if (!root) {
#ifdef __APPLE__
    root = variable("HOME"), rest = "/Library/Caches/heddle";
#else
    root = variable("XDG_CACHE_HOME"), rest = "/heddle";
    if (!root) root = variable("HOME"), rest = "/.cache/heddle";
#endif
  }
  return root && size_t(snprintf(path, sizeof path, "%s%s/%s-pipelines/%03x", root, rest, target,
                                 unsigned(key % file_count))) < sizeof path;
}

void make_parents(Path& path) {
  for (char* slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    mkdir(path, 0700);
    *slash = '/';
  }
}

}  // namespace

// FNV-1a, with the high bits folded into the low ones that choose a file.
uint64_t hash(const void* data, size_t bytes, uint64_t seed) {
  uint64_t state = 0xcbf29ce484222325 ^ seed;
  for (size_t i = 0; i < bytes; i++)
    state = (state ^ static_cast<const unsigned char*>(data)[i]) * 0x100000001b3;
  return state ^ state >> 32;
}

std::vector<unsigned char> read_cached(const char* target, uint64_t key) {
  Path path;
  if (!find_path(path, target, key)) return {};
  const File file(open(path, O_RDONLY | O_CLOEXEC));
  Header header;
  struct stat status;
  if (file < 0 || fstat(file, &status) || read(file, &header, sizeof header) != sizeof header) return {};
  if (status.st_uid != geteuid() && status.st_uid != 0) return {};  // Another user would choose the code.
  if (header.key != key || header.bytes != status.st_size - sizeof header) return {};
  std::vector<unsigned char> data(header.bytes);
  const bool is_whole = size_t(read(file, data.data(), data.size())) == data.size();
  if (!is_whole || hash(data.data(), data.size()) != header.checksum) return {};
  return data;
}

void write_cached(const char* target, uint64_t key, const void* data, size_t bytes) {
  static std::atomic<unsigned> drafts{0};
  Path path, draft;
  if (!find_path(path, target, key)) return;
  if (size_t(snprintf(draft, sizeof draft, "%s.%d.%u", path, int(getpid()), drafts++)) >= sizeof draft)
    return;
  make_parents(path);
  const File file(open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file < 0) return;
  const Header header = {key, bytes, hash(data, bytes)};
  const bool is_whole =
      write(file, &header, sizeof header) == sizeof header && size_t(write(file, data, bytes)) == bytes;
  if (!is_whole || rename(draft, path)) unlink(draft);
}

}  // namespace heddle::shader
