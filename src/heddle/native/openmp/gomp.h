// The calls that GCC makes for OpenMP ("The libgomp ABI" in its manual). LLVM's libomp answers them too.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {
int omp_get_thread_num();
int omp_get_num_threads();

void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned binding);
void GOMP_parallel_start(void (*body)(void*), void* data, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
void GOMP_critical_start();
void GOMP_critical_end();
void GOMP_critical_name_start(void* name);
void GOMP_critical_name_end(void* name);
bool GOMP_single_start();
void* GOMP_single_copy_start();
void GOMP_single_copy_end(void* data);

using GompLoopStart = bool(long begin, long end, long step, long chunk, long* first, long* past);
GompLoopStart GOMP_loop_static_start, GOMP_loop_dynamic_start, GOMP_loop_guided_start;
GompLoopStart GOMP_loop_ordered_static_start, GOMP_loop_ordered_dynamic_start, GOMP_loop_ordered_guided_start;
bool GOMP_loop_runtime_start(long begin, long end, long step, long* first, long* past);
bool GOMP_loop_ordered_runtime_start(long begin, long end, long step, long* first, long* past);
// These two follow whichever schedule the loop was started with.
bool GOMP_loop_runtime_next(long* first, long* past);
bool GOMP_loop_ordered_runtime_next(long* first, long* past);
void GOMP_loop_end_nowait();
void GOMP_ordered_start();
void GOMP_ordered_end();

enum : unsigned { GOMP_TASK_FINAL = 2, GOMP_TASK_DEPENDS = 8 };
void GOMP_task(void (*body)(void*), void* data, void (*copy)(void*, void*), long bytes, long alignment,
               bool deferrable, unsigned flags, void** dependences, int priority, void* detach);
void GOMP_taskwait();
void GOMP_taskyield();
void GOMP_taskgroup_start();
void GOMP_taskgroup_end();
}

// Each object that uses OpenMP carries a copy of the bridge, and the linker keeps one.
#define BRIDGE extern "C" [[gnu::weak]]

// Nearly every call starts with a source location and a thread number, which GCC's runtime has no use for.
#define CALLER void*, int32_t
