// What this process may use of the machine that it runs on.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace heddle::cpu {

// The cores that affinity and the control group's quota allow.
unsigned usable_cores();
// HEDDLE_THREADS, or else the usable cores.
unsigned worker_count();

// Both are bounded by the control group's limit.
uint64_t total_memory();
uint64_t available_memory();

// How much of the last-level cache this many workers can count on.
uint64_t cache_capacity(unsigned workers);

void processor_name(char* name, size_t size);
// Fails with a message unless this processor runs code built for `level`.
void require_cpu_level(const char* level);

}  // namespace heddle::cpu
