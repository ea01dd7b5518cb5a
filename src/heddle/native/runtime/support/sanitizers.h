// What the runtime tells ThreadSanitizer, when it is built with it.
#pragma once

#if __has_feature(thread_sanitizer)
extern "C" void __tsan_ignore_thread_begin(), __tsan_ignore_thread_end();
#endif

namespace heddle {

// While it lives, this thread's accesses are not watched.
struct Unwatched {
#if __has_feature(thread_sanitizer)
  Unwatched() { __tsan_ignore_thread_begin(); }
  ~Unwatched() { __tsan_ignore_thread_end(); }
#endif
};

}  // namespace heddle
