#include <metal_stdlib>
using namespace metal;

// Even safe math may fuse a product and a sum. Those that should be fused are written as fma.
#pragma METAL fp contract(off)

// What the functions of a kernel know of the thread that runs them.
struct Thread {
  constant uint* launch;
  threadgroup uchar* shared;
  thread uint* local;
  uint3 group;
  uint rank;
};

// CUDA code reads memory as one type after writing it as another.
typedef uchar __attribute__((may_alias)) u8;
typedef ushort __attribute__((may_alias)) u16;
typedef uint __attribute__((may_alias)) u32;
typedef ulong __attribute__((may_alias)) u64;
typedef float __attribute__((may_alias)) f32;

// Only COHERENT accesses are sure to be seen by other threadgroups while the kernel runs.
#define GLOBAL(T, address) (*reinterpret_cast<device T*>(address))
#define COHERENT(T, address) (*reinterpret_cast<coherent(device) device T*>(address))
#define SHARED(T, offset) (*reinterpret_cast<threadgroup T*>(self.shared + (offset)))
#define LOCAL(T, offset) (*reinterpret_cast<thread T*>(self.local + (offset) / 4))
#define ALL_MEMORY (mem_flags::mem_device | mem_flags::mem_threadgroup)

// Metal's only compare-and-swap may fail although the values are equal.
template <typename Pointer>
inline uint compare_and_swap(Pointer place, uint desired, uint expected) {
  uint found = expected;
  while (!atomic_compare_exchange_weak_explicit(place, &found, desired, memory_order_relaxed,
                                                memory_order_relaxed) &&
         found == expected) {
  }
  return found;
}

inline uint ballot(bool vote) { return uint(simd_vote::vote_t(simd_ballot(vote))); }

// simdgroup_barrier is for whole SIMD groups. The active lanes of any other are in step already.
inline void sync_lanes() {
  if (ballot(true) == 0xffffffffu) {
    simdgroup_barrier(ALL_MEMORY);
  } else {
    atomic_thread_fence(ALL_MEMORY, memory_order_seq_cst, thread_scope_simdgroup);
  }
}

inline bool less_or_greater(float a, float b) { return a < b || a > b; }
