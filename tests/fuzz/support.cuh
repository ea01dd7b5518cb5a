// What generated kernels call.
#include <cmath>
#include <cstddef>

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;

// gid, ugid and zgid are one number, computed in three types. cell numbers the threads row by row instead.
#define THREAD_COORDINATES                                                                              \
  const int threads = blockDim.x * blockDim.y * blockDim.z;                                             \
  const int tid = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, lane = tid % 32; \
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;                     \
  const int total = gridDim.x * gridDim.y * gridDim.z * threads, gid = block * threads + tid;           \
  const u32 ugid = (u32)block * threads + tid;                                                          \
  const size_t zgid = (size_t)block * threads + tid;                                                    \
  const int x = blockIdx.x * blockDim.x + threadIdx.x, width = gridDim.x * blockDim.x;                  \
  const int y = blockIdx.y * blockDim.y + threadIdx.y, height = gridDim.y * blockDim.y;                 \
  const int z = blockIdx.z * blockDim.z + threadIdx.z, cell = (z * height + y) * width + x

__device__ inline f32 tame(f32 x) { return fminf(fmaxf(x, -4096.0f), 4096.0f); }
__device__ inline f64 tame(f64 x) { return fmin(fmax(x, -4096.0), 4096.0); }

// Never contracted, and never turned into a product that could be.
__device__ inline f32 multiply(f32 a, f32 b) { return __fmul_rn(a, b); }
__device__ inline f64 multiply(f64 a, f64 b) { return __dmul_rn(a, b); }
__device__ inline f32 divide(f32 a, f32 b) { return __fdiv_rn(a, b); }
__device__ inline f64 divide(f64 a, f64 b) { return __ddiv_rn(a, b); }

// The lanes that skip the division hold the divisors that would trap.
template <class T>
__host__ __device__ T quotient(T a, T b) {
  return b == 0 || b == T(-1) ? a : T(a / b);
}
template <class T>
__host__ __device__ T modulo(T a, T b) {
  return b == 0 || b == T(-1) ? a : T(a % b);
}
template <class T>
__host__ __device__ T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
__host__ __device__ T greatest(T a, T b) {
  return a > b ? a : b;
}

__device__ inline uchar4 spread_uchar4(u64 v) { return make_uchar4(v, v >> 8, v >> 16, ~v); }
__device__ inline uint2 spread_uint2(u64 v) { return make_uint2(v, (v >> 32) + 1); }
__device__ inline uint4 spread_uint4(u64 v) { return make_uint4(v, v >> 32, ~v, v * 3); }

template <class Integer>
__device__ u64 fold(Integer v) {
  return v;
}
__device__ inline u64 fold(f32 v) { return __float_as_uint(v); }
__device__ inline u64 fold(f64 v) { return __double_as_longlong(v); }
__device__ inline u64 fold(uchar4 v) { return v.x + 3 * v.y + 5 * v.z + 7 * v.w; }
__device__ inline u64 fold(uint2 v) { return v.x + 3ull * v.y; }
__device__ inline u64 fold(uint4 v) { return v.x + 3ull * v.y + 5ull * v.z + 7ull * v.w; }

template <class T>
__device__ void observe(u64& hash, T value) {
  hash = hash * 33 + fold(value) + 1;
}

__device__ inline u32 existing_lanes(int tid, int threads) {
  int count = threads - tid / 32 * 32;
  return count >= 32 ? ~0u : (1u << count) - 1;
}

__device__ inline bool has_lane(u32 mask, int lane) { return mask >> (lane & 31) & 1; }

template <class T>
__device__ u32 match_all(u32 mask, T key) {
  int same;
  u32 lanes = __match_all_sync(mask, key, &same);
  return lanes + 2 * (same != 0);
}

template <class T>
__device__ void add_by_retrying(T* cell, T amount) {
  T seen = 0, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(cell, assumed, T(u64(assumed) + u64(amount)));
  } while (seen != assumed);
}

template <class T>
__device__ __noinline__ void rotate(T* array, int size, int from) {
  T first = array[from];
  for (int i = from; i + 1 < size; ++i) array[i] = array[i + 1];
  array[size - 1] = first;
}

__device__ __noinline__ u32 collatz(u32 n, int limit) {
  for (int step = 0; step < limit; ++step) {
    if (n % 7 == 1) return step;
    n = n & 1 ? 3 * n + 1 : n / 2;
  }
  return n;
}
