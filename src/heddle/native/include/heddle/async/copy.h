// Copies that may go on in the background. Only those from global to shared memory can, and only from sm_80
// on; any other is done at once.
#pragma once

#include <stddef.h>

#include "../../cuda_runtime.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define __HEDDLE_HAS_ASYNC 1
#else
#define __HEDDLE_HAS_ASYNC 0
#endif

namespace __heddle {

__HEDDLE_DEVICE unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <unsigned Bytes>
struct __attribute__((may_alias, __aligned__(Bytes))) Chunk {
  char byte[Bytes];
};

// Copies the first `present` bytes of a unit of 4, 8 or 16, and clears the rest.
template <unsigned Bytes>
__HEDDLE_DEVICE void start_unit(void* shared, const void* global, unsigned present = Bytes) {
#if __HEDDLE_HAS_ASYNC
#define __HEDDLE_COPY(cache, rest)                                                                       \
  asm volatile("cp.async." cache ".shared.global [%0], [%1], %2" rest ";" ::"r"(shared_address(shared)), \
               "l"(__cvta_generic_to_global(global)), "n"(Bytes), "r"(present)                           \
               : "memory")
  const bool is_whole = __builtin_constant_p(present) && present == Bytes;
  if (Bytes == 16 && is_whole) __HEDDLE_COPY("cg", "");
  if (Bytes == 16 && !is_whole) __HEDDLE_COPY("cg", ", %3");
  if (Bytes < 16 && is_whole) __HEDDLE_COPY("ca", "");
  if (Bytes < 16 && !is_whole) __HEDDLE_COPY("ca", ", %3");
#undef __HEDDLE_COPY
#else
  using Bits = Chunk<Bytes>;
  if (present == Bytes) return void(*(Bits*)shared = *(const Bits*)global);
  *(Bits*)shared = Bits{};
  for (unsigned i = 0; i < present; i++) ((char*)shared)[i] = ((const char*)global)[i];
#endif
}

__HEDDLE_DEVICE void commit_copies() {
#if __HEDDLE_HAS_ASYNC
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all but the latest `Pending` batches that the thread has committed.
template <unsigned Pending>
__HEDDLE_DEVICE void wait_for_copies() {
#if __HEDDLE_HAS_ASYNC
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

// The instruction takes only a constant. To wait for more than was asked is harmless.
template <unsigned Most = 7>
__HEDDLE_DEVICE void wait_for_copies_but(size_t pending) {
  if (pending >= Most) return wait_for_copies<Most>();
  wait_for_copies_but<Most - 1>(pending);
}
template <>
__HEDDLE_DEVICE void wait_for_copies_but<0>(size_t) {
  wait_for_copies<0>();
}

__HEDDLE_DEVICE void finish_copies() {
  commit_copies();
  wait_for_copies<0>();
}

// Which of the threads that share a copy this one is.
struct Share {
  size_t rank, threads;
};

template <class Group>
__HEDDLE_DEVICE Share share_in(const Group& group) {
  return {size_t(group.thread_rank()), size_t(group.size())};
}

template <unsigned Bytes>
__HEDDLE_DEVICE void start_units(Share share, char* to, const char* from, size_t bytes) {
  using Bits = Chunk<Bytes>;
  if (Bytes >= 4 && __HEDDLE_HAS_ASYNC && __isShared(to) && __isGlobal(from)) {
    for (size_t at = share.rank * Bytes; at < bytes; at += share.threads * Bytes)
      start_unit<(Bytes < 4 ? 4 : Bytes)>(to + at, from + at);
  } else {
    for (size_t at = share.rank * Bytes; at < bytes; at += share.threads * Bytes)
      *(Bits*)(to + at) = *(const Bits*)(from + at);
  }
}

constexpr __HEDDLE_DEVICE unsigned unit_for(size_t alignment) { return alignment < 16 ? alignment : 16; }

template <class Value>
struct AlignmentOf {
  static constexpr size_t value = alignof(Value);
};
template <>
struct AlignmentOf<void> : AlignmentOf<char> {};

// For a size such as cuda::aligned_size_t, which promises the alignment of both pointers too.
template <class To, class From, template <size_t> class AlignedSize, size_t Alignment>
__HEDDLE_DEVICE void start_copy(Share share, To* to, const From* from, AlignedSize<Alignment> bytes) {
  start_units<unit_for(Alignment)>(share, (char*)to, (const char*)from, bytes);
}

template <class To, class From>
__HEDDLE_DEVICE void start_copy(Share share, To* to, const From* from, size_t bytes) {
  constexpr size_t first = AlignmentOf<To>::value, second = AlignmentOf<From>::value;
  constexpr unsigned unit = unit_for(first < second ? first : second);
  if (unit < 4 && (size_t(to) | size_t(from) | bytes) % 4 == 0)
    return start_units<4>(share, (char*)to, (const char*)from, bytes);
  const size_t whole = bytes - bytes % unit;
  start_units<unit>(share, (char*)to, (const char*)from, whole);
  start_units<1>(share, (char*)to + whole, (const char*)from + whole, bytes % unit);
}

}  // namespace __heddle
