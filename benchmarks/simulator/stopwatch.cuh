// Every kernel takes the same arguments, and each warp notes where it ran, from when and until when.
#pragma once

struct Stopwatch {
  __device__ explicit Stopwatch(uint4* laps) : laps(laps), start(now()) {}
  __device__ ~Stopwatch() {
    unsigned place;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(place));
    const unsigned stop = now();
    if (threadIdx.x % 32 == 0) laps[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = {place, start, stop, 0};
  }
  __device__ static unsigned now() {
    unsigned cycles;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles)::"memory");
    return cycles;
  }

  uint4* laps;
  unsigned start;
};

#define TIMED(name, Type)                                                                       \
  __device__ __forceinline__ void name##_body(const Type* a, const Type* b, float* out, int n); \
  extern "C" __global__ void name(const Type* __restrict__ a, const Type* __restrict__ b,       \
                                  float* __restrict__ out, int n, uint4* laps) {                \
    const Stopwatch watch(laps);                                                                \
    name##_body(a, b, out, n);                                                                  \
  }                                                                                             \
  __device__ __forceinline__ void name##_body(const Type* a, const Type* b, float* out, int n)

__device__ inline unsigned global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline unsigned shared_address(const void* place) { return __cvta_generic_to_shared(place); }

__device__ inline void load_matrices(unsigned (&to)[4], unsigned address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(address));
}

__device__ inline void multiply_add(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
