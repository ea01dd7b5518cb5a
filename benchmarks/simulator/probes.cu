// Microbenchmarks. A chain is `n` rounds of 128 instructions, of which each needs the one before. So one warp
// shows a latency, and a full multiprocessor the interval at which the pipe takes instructions.
#include "stopwatch.cuh"

template <class Step>
__device__ void repeat(int n, Step step) {
#pragma unroll 1
  for (int round = 0; round < n; round++) {
#pragma unroll
    for (int i = 0; i < 128; i++) step();
  }
}

#define CHAIN(name, instruction)                                      \
  TIMED(name, unsigned) {                                             \
    unsigned x = threadIdx.x;                                         \
    repeat(n, [&] { asm volatile(instruction : "+r"(x) : "r"(n)); }); \
    out[threadIdx.x] = __uint_as_float(x);                            \
  }

CHAIN(integer, "shf.l.wrap.b32 %0, %0, %0, %1;")
CHAIN(multiplier, "mad.lo.u32 %0, %0, %0, %1;")
CHAIN(floating, "fma.rn.f32 %0, %0, %0, %1;")
CHAIN(transcendental, "ex2.approx.ftz.f32 %0, %0;")
CHAIN(shuffle, "shfl.sync.bfly.b32 %0, %0, %0, 31, -1;")
CHAIN(barrier, "bar.sync 0;")

TIMED(tensor, unsigned) {
  const unsigned factor[4] = {threadIdx.x, threadIdx.x + 1, threadIdx.x + 2, threadIdx.x + 3};
  float sums[4] = {};
  repeat(n, [&] { multiply_add(sums, factor, n, n); });
  out[threadIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}

TIMED(branch, unsigned) {
#pragma unroll 1
  for (int round = 0; round < 128 * n; round++) asm volatile("pmevent 0;");
}

// Each word holds its own address. Lanes are `stride` words apart.
template <int stride, class Load>
__device__ void chase_shared(float* out, int n, Load load) {
  __shared__ alignas(16) unsigned words[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) words[i] = shared_address(&words[i]);
  __syncthreads();
  unsigned at = words[threadIdx.x % 32 * stride];
  repeat(n, [&] { load(at); });
  out[threadIdx.x] = __uint_as_float(at);
}

__device__ void load_shared(unsigned& at) { asm volatile("ld.shared.u32 %0, [%0];" : "+r"(at)); }

TIMED(shared, unsigned) { chase_shared<1>(out, n, load_shared); }
TIMED(conflicted, unsigned) { chase_shared<32>(out, n, load_shared); }

// The argument is itself the table, and has zeros.
extern "C" __global__ void constant(const unsigned*, const unsigned*, float* out, int n, uint4* laps,
                                    const __grid_constant__ uint4 table) {
  const Stopwatch watch(laps);
  unsigned at = threadIdx.x / 1024 + threadIdx.y;
  repeat(n, [&] { at = *reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(&table) + at); });
  out[threadIdx.x] = __uint_as_float(at);
}

// Each word of `a` holds the next one's address.
TIMED(chase, unsigned long long) {
  unsigned long long at = a[blockIdx.x];
  repeat(n, [&] { asm volatile("ld.global.u64 %0, [%0];" : "+l"(at)); });
  out[threadIdx.x] = __uint_as_float(at);
}

// Each thread moves `n` times 16 bytes, `b[0].x` elements from its neighbour's, and wraps by the mask
// `b[0].y`.
template <class Move>
__device__ void stream(const uint4* b, int n, Move move) {
  const uint4 plan = b[0];
#pragma unroll 8
  for (unsigned i = 0; i < n; i++) move((global_thread() + i * gridDim.x * blockDim.x) * plan.x & plan.y);
}

TIMED(loads, uint4) {
  unsigned sum = 0;
  stream(b, n, [&](unsigned at) { sum += (a[at].x ^ a[at].y) + (a[at].z ^ a[at].w); });
  out[global_thread()] = __uint_as_float(sum);
}

TIMED(stores, uint4) {
  stream(b, n, [&](unsigned at) { reinterpret_cast<uint4*>(out)[at] = {at, at, at, at}; });
}

TIMED(copies, uint4) {
  stream(b, n, [&](unsigned at) { reinterpret_cast<uint4*>(out)[at] = a[at]; });
}

TIMED(idle, unsigned) {}
