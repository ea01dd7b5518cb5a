// Parallel regions, and what synchronises their threads.
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <utility>

#include "gomp.h"

// clang's lock for `critical` with no name. GCC's objects must take the same one.
extern char unnamed_critical[] asm(".gomp_critical_user_.var") __attribute__((weak, visibility("default")));

namespace {

constexpr int most_shared_variables = 256;

thread_local unsigned requested_threads, requested_binding;

// clang outlines a region into a function with a parameter for each variable that it shares.
struct Region {
  void (*body)();
  int count;
  void* variables[most_shared_variables];

  Region(void (*body)(), int count, va_list list) : body(body), count(count), variables() {
    if (count > most_shared_variables) {
      fprintf(stderr, "heddle: an OpenMP region shares more than %d variables\n", most_shared_variables);
      abort();
    }
    for (int i = 0; i < count; i++) variables[i] = va_arg(list, void*);
  }

  // The caller removes the arguments, so it may pass too many.
  template <size_t... i>
  void call(std::index_sequence<i...>) const {
    int32_t thread = omp_get_thread_num();
    reinterpret_cast<void (*)(int32_t*, int32_t*, decltype((void)i, (void*)0)...)>(body)(&thread, &thread,
                                                                                         variables[i]...);
  }

  static void run(void* self) {
    const Region& region = *static_cast<Region*>(self);
    if (region.count <= 16) return region.call(std::make_index_sequence<16>());
    region.call(std::make_index_sequence<most_shared_variables>());
  }
};

}  // namespace

BRIDGE int32_t __kmpc_global_thread_num(void*) { return 0; }
BRIDGE void __kmpc_push_num_threads(CALLER, int32_t threads) { requested_threads = threads; }
BRIDGE void __kmpc_push_proc_bind(CALLER, int32_t policy) { requested_binding = policy == 5 ? 2 : policy; }

BRIDGE void __kmpc_fork_call(void*, int32_t count, void (*body)(), ...) {
  va_list list;
  va_start(list, body);
  Region region(body, count, list);
  va_end(list);
  GOMP_parallel(Region::run, &region, std::exchange(requested_threads, 0),
                std::exchange(requested_binding, 0));
}

// On the host, a league has one team.
BRIDGE void __kmpc_push_num_teams(CALLER, int32_t, int32_t) {}
BRIDGE void __kmpc_fork_teams(void*, int32_t count, void (*body)(), ...) {
  va_list list;
  va_start(list, body);
  Region region(body, count, list);
  va_end(list);
  Region::run(&region);
}

BRIDGE void __kmpc_serialized_parallel(CALLER) {
  requested_threads = requested_binding = 0;
  GOMP_parallel_start([](void*) {}, nullptr, 1);
}
BRIDGE void __kmpc_end_serialized_parallel(CALLER) { GOMP_parallel_end(); }

BRIDGE void __kmpc_barrier(CALLER) { GOMP_barrier(); }
BRIDGE void __kmpc_flush(void*) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

BRIDGE int32_t __kmpc_master(CALLER) { return omp_get_thread_num() == 0; }
BRIDGE void __kmpc_end_master(CALLER) {}
BRIDGE int32_t __kmpc_masked(CALLER, int32_t thread) { return omp_get_thread_num() == thread; }
BRIDGE void __kmpc_end_masked(CALLER) {}
BRIDGE int32_t __kmpc_single(CALLER) { return GOMP_single_start(); }
BRIDGE void __kmpc_end_single(CALLER) {}

BRIDGE void __kmpc_copyprivate(CALLER, size_t, void* own, void (*copy)(void*, void*), int32_t ran_it) {
  // The thread that GCC's runtime picks need not be the one that ran the block, so it only lends a mailbox.
  void* lent = nullptr;
  auto* mailbox = static_cast<void**>(GOMP_single_copy_start());
  if (!mailbox) GOMP_single_copy_end(mailbox = &lent);
  if (ran_it) *mailbox = own;
  GOMP_barrier();
  if (!ran_it) copy(own, *mailbox);
  GOMP_barrier();
}

BRIDGE void __kmpc_critical(CALLER, void* name) {
  name == unnamed_critical ? GOMP_critical_start() : GOMP_critical_name_start(name);
}
BRIDGE void __kmpc_critical_with_hint(CALLER, void* name, uint32_t) { __kmpc_critical(nullptr, 0, name); }
BRIDGE void __kmpc_end_critical(CALLER, void* name) {
  name == unnamed_critical ? GOMP_critical_end() : GOMP_critical_name_end(name);
}

// 1 tells the thread to add its share to the result, and then to call the matching end.
BRIDGE int32_t __kmpc_reduce_nowait(CALLER, int32_t, size_t, void*, void*, void* lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
BRIDGE void __kmpc_end_reduce_nowait(CALLER, void* lock) { GOMP_critical_name_end(lock); }
BRIDGE int32_t __kmpc_reduce(CALLER, int32_t, size_t, void*, void*, void* lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
BRIDGE void __kmpc_end_reduce(CALLER, void* lock) {
  GOMP_critical_name_end(lock);
  GOMP_barrier();
}
