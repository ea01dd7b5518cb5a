// Worksharing loops. clang has made each count upwards by one, and its upper bounds are inclusive.
#pragma once

#include <algorithm>
#include <utility>

#include "gomp.h"

namespace {

enum Schedule : int32_t {
  static_chunks = 33,
  static_even = 34,
  dynamic_chunks = 35,
  guided_chunks = 36,
  from_environment = 37,
  static_simd_chunks = 45,
  guided_simd_chunks = 46,
  from_environment_simd = 47,
  ordered_offset = 32,  // added to one of the first five
  among_teams = 91,
  schedule_bits = 0xffff,  // the rest are modifiers, which only permit freedoms
};

template <class Index, class Step>
void share_statically(int32_t schedule, int32_t* has_last, Index* lower, Index* upper, Step* stride,
                      Step chunk) {
  schedule &= schedule_bits;
  const bool alone = schedule >= among_teams;
  const uint64_t thread = alone ? 0 : omp_get_thread_num(), threads = alone ? 1 : omp_get_num_threads();
  const uint64_t count = *upper < *lower ? 0 : uint64_t(*upper - *lower) + 1;
  uint64_t first, size;
  if (count && (schedule == static_chunks || schedule == static_simd_chunks)) {
    size = std::min<uint64_t>(std::max<Step>(chunk, 1), count);
    first = std::min(thread * size, count);
    const uint64_t chunks = (count - 1) / size + 1;
    *stride = size * std::min(threads, chunks);
    *has_last = thread == (chunks - 1) % threads;
  } else {
    size = count / threads + (thread < count % threads);
    first = thread * (count / threads) + std::min(thread, count % threads);
    *stride = count;
    *has_last = size && first + size == count;
  }
  *lower += first;
  *upper = *lower + size - 1;
}

// A loop whose chunks are handed out as it runs. Its body may start another, in a region of its own.
struct Loop {
  Loop* outer;
  long end;
  bool ordered;
  bool just_started = true;
  bool has_chunk = false;
  long first = 0, past = 0;

  bool start(int32_t schedule, long begin, long chunk) {
    GompLoopStart* start = ordered ? GOMP_loop_ordered_static_start : GOMP_loop_static_start;
    switch (schedule) {
      case from_environment:
      case from_environment_simd:
        return (ordered ? GOMP_loop_ordered_runtime_start : GOMP_loop_runtime_start)(begin, end, 1, &first,
                                                                                     &past);
      case dynamic_chunks:
        start = ordered ? GOMP_loop_ordered_dynamic_start : GOMP_loop_dynamic_start;
        break;
      case guided_chunks:
      case guided_simd_chunks:
        start = ordered ? GOMP_loop_ordered_guided_start : GOMP_loop_guided_start;
        break;
      case static_chunks:
      case static_simd_chunks:
        break;
      default:
        chunk = 0;
    }
    return start(begin, end, 1, chunk, &first, &past);
  }
};

thread_local Loop* innermost_loop;

void start_loop(int32_t schedule, long lower, long upper, long chunk) {
  schedule &= schedule_bits;
  const bool ordered = schedule >= static_chunks + ordered_offset;
  Loop* loop = innermost_loop = new Loop{innermost_loop, upper + 1, ordered};
  loop->has_chunk = loop->start(ordered ? schedule - ordered_offset : schedule, lower, std::max(chunk, 1L));
}

template <class Index, class Step>
bool next_chunk(int32_t* has_last, Index* lower, Index* upper, Step* stride) {
  Loop* loop = innermost_loop;
  if (!std::exchange(loop->just_started, false)) {
    loop->has_chunk =
        (loop->ordered ? GOMP_loop_ordered_runtime_next : GOMP_loop_runtime_next)(&loop->first, &loop->past);
  }
  if (!loop->has_chunk) {
    GOMP_loop_end_nowait();
    innermost_loop = loop->outer;
    delete loop;
    return false;
  }
  *lower = loop->first;
  *upper = loop->past - 1;
  *stride = 1;
  *has_last = loop->past == loop->end;
  return true;
}

}  // namespace

#define LOOPS_OVER(suffix, Index, Step)                                                                  \
  BRIDGE void __kmpc_for_static_init_##suffix(CALLER, int32_t schedule, int32_t* has_last, Index* lower, \
                                              Index* upper, Step* stride, Step, Step chunk) {            \
    share_statically(schedule, has_last, lower, upper, stride, chunk);                                   \
  }                                                                                                      \
  BRIDGE void __kmpc_dispatch_init_##suffix(CALLER, int32_t schedule, Index lower, Index upper, Step,    \
                                            Step chunk) {                                                \
    start_loop(schedule, lower, upper, chunk);                                                           \
  }                                                                                                      \
  BRIDGE int32_t __kmpc_dispatch_next_##suffix(CALLER, int32_t* has_last, Index* lower, Index* upper,    \
                                               Step* stride) {                                           \
    return next_chunk(has_last, lower, upper, stride);                                                   \
  }                                                                                                      \
  BRIDGE void __kmpc_dispatch_fini_##suffix(CALLER) {}

LOOPS_OVER(4, int32_t, int32_t)
LOOPS_OVER(4u, uint32_t, int32_t)
LOOPS_OVER(8, int64_t, int64_t)
LOOPS_OVER(8u, uint64_t, int64_t)

BRIDGE void __kmpc_for_static_fini(CALLER) {}
BRIDGE void __kmpc_dispatch_deinit(CALLER) {}
BRIDGE void __kmpc_ordered(CALLER) { GOMP_ordered_start(); }
BRIDGE void __kmpc_end_ordered(CALLER) { GOMP_ordered_end(); }
