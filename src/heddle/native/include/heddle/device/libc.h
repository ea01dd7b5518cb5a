// The part of the C and C++ libraries that device code can call, and the host headers that nvcc makes
// visible.
#pragma once

extern "C" {
__device__ int printf(const char* format, ...);
__device__ __attribute__((malloc, __nothrow__)) void* malloc(__SIZE_TYPE__ bytes);
__device__ __attribute__((__nothrow__)) void free(void* pointer);
__device__ __attribute__((__noreturn__)) void __assertfail(const char* message, const char* file,
                                                           unsigned line, const char* function,
                                                           __SIZE_TYPE__ character_size);
}

__HEDDLE_DEVICE void* memcpy(void* to, const void* from, __SIZE_TYPE__ bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__HEDDLE_DEVICE void* memset(void* to, int value, __SIZE_TYPE__ bytes) {
  return __builtin_memset(to, value, bytes);
}

// What the assert macro calls: in glibc and musl, then on macOS.
__attribute__((__noreturn__)) __HEDDLE_DEVICE void __assert_fail(const char* message, const char* file,
                                                                 unsigned line, const char* function) {
  __assertfail(message, file, line, function, 1);
}
__attribute__((__noreturn__)) __HEDDLE_DEVICE void __assert_rtn(const char* function, const char* file,
                                                                int line, const char* message) {
  __assertfail(message, file, line, function, 1);
}

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>  // for uint, which glibc's <stdlib.h> brings along
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <utility>

// Device code has no exceptions: new gives a null pointer when the heap is full.
#define __HEDDLE_ALLOCATION(brackets)                                                              \
  __HEDDLE_DEVICE void* operator new brackets(size_t bytes) { return malloc(bytes); }              \
  __HEDDLE_DEVICE void* operator new brackets(size_t bytes, const std::nothrow_t&) noexcept {      \
    return malloc(bytes);                                                                          \
  }                                                                                                \
  __HEDDLE_DEVICE void* operator new brackets(size_t, void* place) noexcept { return place; }      \
  __HEDDLE_DEVICE void operator delete brackets(void* pointer) noexcept { free(pointer); }         \
  __HEDDLE_DEVICE void operator delete brackets(void* pointer, size_t) noexcept { free(pointer); } \
  __HEDDLE_DEVICE void operator delete brackets(void* pointer, const std::nothrow_t&) noexcept {   \
    free(pointer);                                                                                 \
  }                                                                                                \
  __HEDDLE_DEVICE void operator delete brackets(void*, void*) noexcept {}
__HEDDLE_ALLOCATION()
__HEDDLE_ALLOCATION([])
#undef __HEDDLE_ALLOCATION

#ifdef __cpp_aligned_new
// The address that malloc gave is kept just before the object.
#define __HEDDLE_ALIGNED_ALLOCATION(brackets)                                                       \
  __HEDDLE_DEVICE void* operator new brackets(size_t bytes, std::align_val_t alignment) {           \
    char* start = (char*)malloc(bytes + size_t(alignment) + sizeof(void*));                         \
    if (!start) return start;                                                                       \
    char** object = (char**)__builtin_align_up(start + sizeof(void*), size_t(alignment));           \
    object[-1] = start;                                                                             \
    return object;                                                                                  \
  }                                                                                                 \
  __HEDDLE_DEVICE void operator delete brackets(void* pointer, std::align_val_t) noexcept {         \
    if (pointer) free(((void**)pointer)[-1]);                                                       \
  }                                                                                                 \
  __HEDDLE_DEVICE void operator delete brackets(void* pointer, size_t, std::align_val_t) noexcept { \
    if (pointer) free(((void**)pointer)[-1]);                                                       \
  }
__HEDDLE_ALIGNED_ALLOCATION()
__HEDDLE_ALIGNED_ALLOCATION([])
#undef __HEDDLE_ALIGNED_ALLOCATION
#endif

// Where the C++ library's constexpr functions would throw, as std::array::at does, a kernel traps.
#ifdef _LIBCPP_VERSION
_LIBCPP_BEGIN_NAMESPACE_STD
#else
namespace std {
#endif
#define __HEDDLE_THROW(what)                                                      \
  template <class... Details>                                                     \
  __attribute__((__noreturn__)) __HEDDLE_DEVICE void __throw_##what(Details...) { \
    __builtin_trap();                                                             \
  }
__HEDDLE_THROW(bad_optional_access)
__HEDDLE_THROW(bad_variant_access)
__HEDDLE_THROW(length_error)
__HEDDLE_THROW(logic_error)
__HEDDLE_THROW(out_of_range)
__HEDDLE_THROW(out_of_range_fmt)
#undef __HEDDLE_THROW
#ifdef _LIBCPP_VERSION
_LIBCPP_END_NAMESPACE_STD
#else
}  // namespace std
#endif

// These are constexpr in libstdc++, and so on both sides, but not in libc++.
#ifdef _LIBCPP_VERSION
#define __HEDDLE_COMPARE(name)                                                    \
  template <class First, class Second, class = __heddle::Promoted<First, Second>> \
  __HEDDLE_DEVICE bool name(First x, Second y) {                                  \
    return __builtin_##name(double(x), double(y));                                \
  }                                                                               \
  namespace std {                                                                 \
  using ::name;                                                                   \
  }
__HEDDLE_COMPARE(isgreater)
__HEDDLE_COMPARE(isgreaterequal)
__HEDDLE_COMPARE(isless)
__HEDDLE_COMPARE(islessequal)
__HEDDLE_COMPARE(islessgreater)
__HEDDLE_COMPARE(isunordered)
#undef __HEDDLE_COMPARE

#define __HEDDLE_CLASS_OF(Real)                                                            \
  __HEDDLE_DEVICE int fpclassify(Real x) {                                                 \
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x); \
  }
__HEDDLE_CLASS_OF(float)
__HEDDLE_CLASS_OF(double)
#undef __HEDDLE_CLASS_OF
namespace std {
using ::fpclassify;
}
#endif

// The vtable of an abstract class points here.
extern "C" __device__ __attribute__((__weak__)) inline void __cxa_pure_virtual() { __builtin_trap(); }
