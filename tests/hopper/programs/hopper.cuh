// What the programs here share. Each runs the group of cases that its argument names, and prints what
// differs.
#pragma once

#include <cuda.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define PTX(text, ...) asm volatile(text::__VA_ARGS__ : "memory")

__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// The first multiple of 1024 in dynamic shared memory.
__device__ inline char* aligned_shared() {
  extern __shared__ char dynamic[];
  return dynamic + -shared_address(dynamic) % 1024;
}

__device__ inline void publish_to_copies() { asm volatile("fence.proxy.async;" ::: "memory"); }

__device__ inline void init_barrier(uint64_t* barrier, unsigned arrivals) {
  PTX("mbarrier.init.shared::cta.b64 [%0], %1;", "r"(shared_address(barrier)), "r"(arrivals));
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void arrive_expecting(uint64_t* barrier, unsigned bytes) {
  PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(shared_address(barrier)), "r"(bytes));
}

__device__ inline void arrive_in_block(uint64_t* barrier, unsigned rank) {
  PTX("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
      "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [there]; }",
      "r"(shared_address(barrier)), "r"(rank));
}

__device__ inline uint64_t now() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// Every wait has a limit, so that a mistake cannot hang a card.
__device__ inline bool passes_within(uint64_t* barrier, unsigned parity, uint64_t milliseconds) {
  for (const uint64_t end = now() + milliseconds * 1000000;;) {
    const bool is_late = now() > end;
    unsigned passed;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2; selp.u32 %0, "
        "1, 0, p; }"
        : "=r"(passed)
        : "r"(shared_address(barrier)), "r"(parity)
        : "memory");
    if (passed || is_late) return passed;
  }
}

__device__ inline void wait(uint64_t* barrier, unsigned parity) {
  if (!passes_within(barrier, parity, 20000)) __trap();
}

inline unsigned random_word() {
  static uint64_t state = 2026;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 32;
}

template <class T>
T* managed(size_t count) {
  T* memory;
  cudaMallocManaged(&memory, count * sizeof(T));
  return static_cast<T*>(std::memset(memory, 0, count * sizeof(T)));
}

inline unsigned swizzled(unsigned address, unsigned span, unsigned first_line = 0) {
  return address ^ (address / 128 - first_line) % (span / 16) * 16;
}

inline int cases = 0;

inline bool finishes(const std::string& name) {
  cases++;
  cudaError_t error = cudaGetLastError();
  if (!error) error = cudaDeviceSynchronize();
  if (error) std::printf("%s: %s\n", name.c_str(), cudaGetErrorName(error));
  return !error;
}

inline void expect(const std::string& name, long long got, long long wanted) {
  cases++;
  if (got != wanted) std::printf("%s: %lld, not %lld\n", name.c_str(), got, wanted);
}

// Prints the first 16-byte chunks that differ, as halfwords.
inline void expect_memory(const std::string& name, const void* got, const void* wanted, size_t bytes) {
  if (!finishes(name)) return;
  int wrong = 0;
  for (size_t at = 0; at < bytes / 2; at += 8) {
    const uint16_t *ours = static_cast<const uint16_t*>(got) + at,
                   *right = static_cast<const uint16_t*>(wanted) + at;
    if (!std::memcmp(ours, right, 16) || ++wrong > 20) continue;
    std::printf("%s: at %zu:", name.c_str(), 2 * at);
    for (int i = 0; i < 16; i++) std::printf(i == 8 ? ", not %04x" : " %04x", i < 8 ? ours[i] : right[i - 8]);
    std::printf("\n");
  }
  if (wrong) std::printf("%s: %d chunks differ\n", name.c_str(), wrong);
}

inline int run_group(const char* name, const std::map<std::string, void (*)()>& groups) {
  groups.at(name)();
  return std::printf("%s: %d cases\n", name, cases) < 0;
}
