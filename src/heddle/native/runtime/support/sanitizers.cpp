// clang's ThreadSanitizer calls these, and the library of an older GCC lacks them. It does watch the C
// library's.
#include <string.h>

#define FALLBACK extern "C" __attribute__((weak, disable_sanitizer_instrumentation))

FALLBACK void* __tsan_memcpy(void* to, const void* from, size_t bytes) { return memcpy(to, from, bytes); }
FALLBACK void* __tsan_memmove(void* to, const void* from, size_t bytes) { return memmove(to, from, bytes); }
FALLBACK void* __tsan_memset(void* to, int value, size_t bytes) { return memset(to, value, bytes); }
