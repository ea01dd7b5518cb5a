// Tasks. clang fills in a record that the runtime allocates, and GCC's runtime queues a pointer to it.
#pragma once

#include <string.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "gomp.h"

// The start of clang's record. The task's private variables follow.
struct ClangTask {
  using Function = int32_t (*)(int32_t thread, ClangTask*);
  void* shared;
  Function body;
  int32_t part;
  Function destructor;
};

struct ClangDependence {
  void* address;
  size_t bytes;
  uint8_t kind;
};

namespace {

constexpr int32_t task_is_final = 2, task_has_destructor = 8;
constexpr uint8_t only_reads = 1;

// Lies just before the record, which is followed by the pointers to the shared variables.
struct alignas(64) Task {
  int32_t flags;
  size_t record_bytes, shared_bytes;
  bool started = false;
  bool has_more = false;

  static Task& create(int32_t flags, size_t record_bytes, size_t shared_bytes) {
    record_bytes = (record_bytes + 15) & ~size_t(15);
    void* memory = operator new(sizeof(Task) + record_bytes + shared_bytes, std::align_val_t(alignof(Task)));
    Task& task = *new (memory) Task{flags, record_bytes, shared_bytes};
    memset(task.record(), 0, record_bytes);
    task.record()->shared = task.shared();
    return task;
  }

  static Task& of(ClangTask* record) { return reinterpret_cast<Task*>(record)[-1]; }
  ClangTask* record() { return reinterpret_cast<ClangTask*>(this + 1); }
  char* shared() { return reinterpret_cast<char*>(record()) + record_bytes; }

  Task& clone() {
    Task& copy = create(flags, record_bytes, shared_bytes);
    memcpy(copy.record(), record(), record_bytes + shared_bytes);
    copy.record()->shared = copy.shared();
    return copy;
  }

  void submit(bool deferrable = true, void** dependences = nullptr) {
    has_more = true;
    if (started) return;  // An untied task runs in parts, and submits itself at the end of each.
    auto run = [](void* data) { (*static_cast<Task**>(data))->finish(); };
    const unsigned options =
        (flags & task_is_final ? GOMP_TASK_FINAL : 0) | (dependences ? GOMP_TASK_DEPENDS : 0);
    Task* self = this;
    GOMP_task(run, &self, nullptr, sizeof self, alignof(Task*), deferrable, options, dependences, 0, nullptr);
  }

  void finish() {
    started = true;
    while (std::exchange(has_more, false)) record()->body(0, record());
    if (flags & task_has_destructor) record()->destructor(0, record());
    operator delete(this, std::align_val_t(alignof(Task)));
  }
};

}  // namespace

BRIDGE ClangTask* __kmpc_omp_task_alloc(CALLER, int32_t flags, size_t bytes, size_t shared_bytes,
                                        ClangTask::Function body) {
  ClangTask* record = Task::create(flags, bytes, shared_bytes).record();
  record->body = body;
  return record;
}

BRIDGE int32_t __kmpc_omp_task(CALLER, ClangTask* record) {
  Task::of(record).submit();
  return 0;
}

BRIDGE int32_t __kmpc_omp_task_with_deps(CALLER, ClangTask* record, int32_t count, ClangDependence* list,
                                         int32_t, void*) {
  // GCC's list is its length, how many are written, their addresses, and the addresses that are only read.
  std::vector<void*> converted(2);
  for (int i = 0; i < count; i++) {
    if (list[i].kind != only_reads) converted.push_back(list[i].address);
  }
  converted[0] = reinterpret_cast<void*>(size_t(count));
  converted[1] = reinterpret_cast<void*>(converted.size() - 2);
  for (int i = 0; i < count; i++) {
    if (list[i].kind == only_reads) converted.push_back(list[i].address);
  }
  Task::of(record).submit(true, count ? converted.data() : nullptr);
  return 0;
}

// Between these two, clang's own code runs a task that may not be deferred.
BRIDGE void __kmpc_omp_task_begin_if0(CALLER, ClangTask* record) { Task::of(record).started = true; }
BRIDGE void __kmpc_omp_task_complete_if0(CALLER, ClangTask* record) { Task::of(record).finish(); }

BRIDGE void __kmpc_taskloop(CALLER, ClangTask* record, int32_t deferrable, uint64_t* lower, uint64_t* upper,
                            int64_t, int32_t no_group, int32_t clause, uint64_t amount,
                            void (*construct)(ClangTask*, ClangTask*, int32_t has_last)) {
  enum { grainsize = 1, num_tasks = 2 };
  Task& pattern = Task::of(record);
  const uint64_t count = int64_t(*upper - *lower) < 0 ? 0 : *upper - *lower + 1;
  const uint64_t wanted = clause == grainsize   ? count / std::max<uint64_t>(amount, 1)
                          : clause == num_tasks ? amount
                                                : omp_get_num_threads();
  const uint64_t tasks = std::min(std::max<uint64_t>(wanted, 1), count);
  if (!no_group) GOMP_taskgroup_start();
  for (uint64_t index = 0, first = *lower; index < tasks; index++) {
    Task& task = pattern.clone();
    auto in_clone = [&](uint64_t* field) -> uint64_t& {
      return reinterpret_cast<uint64_t*>(task.record())[field - reinterpret_cast<uint64_t*>(record)];
    };
    in_clone(lower) = first;
    first += count / tasks + (index < count % tasks);
    in_clone(upper) = first - 1;
    if (construct) construct(task.record(), record, index + 1 == tasks);
    task.submit(deferrable);
  }
  pattern.finish();
  if (!no_group) GOMP_taskgroup_end();
}

BRIDGE int32_t __kmpc_omp_taskwait(CALLER) {
  GOMP_taskwait();
  return 0;
}
// Waiting for every sibling includes those that the dependences name.
BRIDGE void __kmpc_omp_taskwait_deps_51(CALLER, int32_t, void*, int32_t, void*, int32_t) { GOMP_taskwait(); }
BRIDGE int32_t __kmpc_omp_taskyield(CALLER, int32_t) {
  GOMP_taskyield();
  return 0;
}
BRIDGE void __kmpc_taskgroup(CALLER) { GOMP_taskgroup_start(); }
BRIDGE void __kmpc_end_taskgroup(CALLER) { GOMP_taskgroup_end(); }
