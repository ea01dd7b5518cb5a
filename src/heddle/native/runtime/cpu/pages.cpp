#include "cpu/pages.h"

#include <sys/mman.h>

#include <atomic>

#include "support/arithmetic.h"

namespace heddle::cpu {

bool Pages::map(size_t bytes) {
  release();
  bytes = round_up(bytes, guard_bytes);
  void* mapping =
      mmap(nullptr, bytes + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return false;
  begin_ = static_cast<char*>(mapping) + guard_bytes;
  size_ = bytes;
  if (mprotect(begin_, size_, PROT_READ | PROT_WRITE)) {
    release();
    return false;
  }
#ifdef __linux__
  madvise(begin_, size_, MADV_NOHUGEPAGE);  // Or touching the top of a stack could cost two megabytes.
#endif
  return true;
}

void Pages::release() {
  if (begin_) munmap(begin_ - guard_bytes, size_ + 2 * guard_bytes);
  begin_ = nullptr;
  size_ = 0;
}

void install_guard(char* begin) {
#ifdef __linux__
  constexpr int guard_install = 102;  // MADV_GUARD_INSTALL, from Linux 6.13 on
  if (!madvise(begin, Pages::guard_bytes, guard_install)) return;
#endif
  // Each of these splits a mapping, and Linux allows a process 65530 mappings in all.
  static std::atomic<int> installed;
  if (installed++ < 16 * 1024) mprotect(begin, Pages::guard_bytes, PROT_NONE);
}

void prefer_huge_pages([[maybe_unused]] char* begin, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  madvise(begin, bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace heddle::cpu
