// Atomics, warp operations, memory intrinsics and the device heap. Each thread checks its own results.
#include <cuComplex.h>
#include <math_constants.h>

#include "harness.h"

constexpr unsigned kAll = 0xffffffff;
constexpr int kThreads = 64;

__device__ int failed_line;
__constant__ int constant_word;

#define EXPECT(...) \
  if (!(__VA_ARGS__)) failed_line = __LINE__

template <class Value>
__device__ void check_shuffles(Value unit) {
  int lane = threadIdx.x % warpSize;
  Value mine = lane * unit;
  EXPECT(__shfl_sync(kAll, mine, 11, 8) == (lane / 8 * 8 + 3) * unit);
  EXPECT(__shfl_up_sync(kAll, mine, 3, 16) == (lane % 16 < 3 ? lane : lane - 3) * unit);
  EXPECT(__shfl_down_sync(kAll, mine, 5) == (lane > 26 ? lane : lane + 5) * unit);
  EXPECT(__shfl_xor_sync(kAll, mine, 6) == (lane ^ 6) * unit);
  EXPECT(__match_any_sync(kAll, lane / 4 * unit) == 0xfu << lane / 4 * 4);
  int same;
  EXPECT(__match_all_sync(kAll, unit, &same) == kAll && same);
  EXPECT(__match_all_sync(kAll, mine, &same) == 0 && !same);
}

__global__ void warps(float4*) {
  check_shuffles(3);
  check_shuffles(0.5f);
  check_shuffles(0x100000001ll);
  check_shuffles(1 + 0x1p-40);
  int lane = threadIdx.x % warpSize;
  EXPECT(__ballot_sync(kAll, lane % 4 == 0) == 0x11111111);
  EXPECT(__any_sync(kAll, lane == 9) && !__all_sync(kAll, lane != 9) && __uni_sync(kAll, 0));
  EXPECT(__reduce_add_sync(kAll, lane) == 496);
  EXPECT(__reduce_min_sync(kAll, lane - 4) == -4 && __reduce_min_sync(kAll, lane - 4u) == 0);
  EXPECT(__reduce_xor_sync(kAll, 1u << lane) == kAll);
  EXPECT(__syncthreads_count(lane < 5) == 10 && __syncthreads_or(lane == 1) && !__syncthreads_and(lane));
}

#ifdef __HEDDLE__  // nvcc dropped these forms.
__global__ void warps_without_masks(float4*) {
  int lane = threadIdx.x % warpSize;
  EXPECT(__shfl_xor(lane, 1) == (lane ^ 1) && __ballot(lane < 3) == 7 && __any(lane) && !__all(lane));
}
#endif

#define CHECK_ATOMICS(scope)                                                                               \
  {                                                                                                        \
    int* word = (int*)cell;                                                                                \
    auto* count = (unsigned*)cell;                                                                         \
    auto* wide = (unsigned long long*)cell;                                                                \
    *word = 5;                                                                                             \
    EXPECT(atomicAdd##scope(word, 2) == 5 && atomicSub##scope(word, 9) == 7);                              \
    EXPECT(atomicMax##scope(count, 1u) == -2u && atomicMax##scope(word, 6) == -2);                         \
    EXPECT(atomicMin##scope(word, 7) == 6 && atomicAnd##scope(word, 3) == 6);                              \
    EXPECT(atomicOr##scope(word, 8) == 2 && atomicXor##scope(word, 3) == 10);                              \
    EXPECT(atomicCAS##scope(word, 0, 1) == 9 && atomicCAS##scope(word, 9, 1) == 9);                        \
    EXPECT(atomicInc##scope(count, 1) == 1 && atomicDec##scope(count, 4) == 0 && *count == 4);             \
    *wide = kAll;                                                                                          \
    EXPECT(atomicAdd##scope(wide, 1ull) == kAll && atomicExch##scope(wide, 0ull) == 1ull << 32);           \
    EXPECT(atomicAdd##scope((double*)cell, 1.5) == 0 && atomicAdd##scope((double*)cell, -1.5) == 1.5);     \
    EXPECT(atomicExch##scope(&cell->x, 2.f) == 0 && atomicAdd##scope(&cell->x, 1.f) == 2 && cell->x == 3); \
  }

__global__ void atomics(float4* cells) {
  float4* cell = cells + threadIdx.x;
  CHECK_ATOMICS()
  CHECK_ATOMICS(_block)
  CHECK_ATOMICS(_system)
  auto* halves = (unsigned short*)&cell->w;
  halves[0] = 1, halves[1] = 2;
  EXPECT(atomicCAS(halves + 1, (unsigned short)2, (unsigned short)7) == 2 && halves[0] == 1 &&
         halves[1] == 7);
}

__global__ void hinted_stores(float4* cells) {
  __stcs(cells + threadIdx.x, make_float4(1, 2, threadIdx.x, 4));
}

__global__ void hinted_loads(float4* cells) {
  const float4* cell = cells + threadIdx.x;
  EXPECT(__ldg(cell).z == threadIdx.x && __ldg(&cell->y) == 2 && __ldg((const float2*)cell).y == 2);
  EXPECT(__ldcg(cell).w == 4 && __ldcv(&cell->x) == 1 && __ldcs(cell).y == 2);
  EXPECT(__ldg((const uchar4*)cell).w == 0x3f && __ldg((const signed char*)cell + 2) == -128);
}

// Programs extend these to their own types, and expect the built-in ones to be served as before.
template <class Value>
__device__ Value __ldg(const Value* address) {
  return *address;
}

__global__ void small_hinted_accesses(float4* cells) {
  auto* bytes = (signed char*)(cells + threadIdx.x);
  __stcs(bytes, -3), __stwt(bytes + 1, 5), __stwb((short*)bytes + 1, -7), __stcg((double*)bytes + 1, 1.5);
  EXPECT(__ldca(bytes) == -3 && __ldlu((char2*)bytes).y == 5 && __ldcs((short*)bytes + 1) == -7);
  EXPECT(__ldcg((double2*)bytes).y == 1.5);
}

__global__ void ordered_atomics(float4*) {
  __shared__ long least;
  __shared__ float sum;
  __shared__ int winner;
  if (threadIdx.x == 0) {
    __nv_atomic_store_n(&least, 0, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_BLOCK);
    sum = 0, winner = -1;
  }
  __syncthreads();
  __nv_atomic_min(&least, -long(threadIdx.x), __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  EXPECT(__nv_atomic_fetch_sub(&sum, 0.5f, __NV_ATOMIC_ACQ_REL) <= 0);
  int seen = -1;
  bool won = __nv_atomic_compare_exchange_n(&winner, &seen, threadIdx.x, false, __NV_ATOMIC_ACQUIRE,
                                            __NV_ATOMIC_RELAXED);
  EXPECT(__syncthreads_count(won) == 1);
  EXPECT(winner == (won ? threadIdx.x : seen) && sum == -kThreads / 2);
  EXPECT(__nv_atomic_load_n(&least, __NV_ATOMIC_SEQ_CST) == 1 - kThreads);
}

__global__ void rare_names(float4*) {
  float zero = threadIdx.x / kThreads;
  EXPECT(__nv_bswap32(threadIdx.x) == threadIdx.x << 24 && mul24(threadIdx.x, -2) == -2 * int(threadIdx.x));
  EXPECT(__isnanf(zero / zero) && __isinf(1 / zero) && !__finitef(1 / zero) && __signbit(-zero));
  EXPECT(int_as_float(float_as_int(zero + 1) + (1 << 23)) == 2 && syncthreads_count(threadIdx.x < 5) == 5);
}

__global__ void address_spaces(float4* cells) {
  __shared__ int words[kThreads];
  int* mine = words + threadIdx.x;
  EXPECT(__isShared(mine) && !__isGlobal(mine) && __isGlobal(cells) && !__isShared(cells));
  EXPECT(__isConstant(&constant_word));
  EXPECT(__cvta_generic_to_shared(mine) - __cvta_generic_to_shared(words) == 4 * threadIdx.x);
  *(int*)__cvta_shared_to_generic(unsigned(__cvta_generic_to_shared(mine))) = threadIdx.x;
  __syncthreads();
  EXPECT(words[threadIdx.x ^ 1] == int(threadIdx.x ^ 1));
}

__global__ void heap(float4* cells) {
  int count = threadIdx.x + 2;
  int* numbers = new int[count];
  memset(numbers, 1, count * sizeof(int));
  new (numbers) int(7);
  auto* copy = (int*)malloc(count * sizeof(int));
  memcpy(copy, numbers, count * sizeof(int));
  cells[threadIdx.x].x = copy[threadIdx.x];
  EXPECT(copy[0] == 7 && copy[count - 1] == 0x01010101);
  delete[] numbers;
  free(copy);
}

__global__ void variables(float4*) {
  dim3 shape(blockDim), grid = gridDim;
  uint3 thread = threadIdx;
  EXPECT(shape.x == kThreads && shape.z == 1 && grid.x == 1 && thread.x == threadIdx.x);
  long long start = clock64();
  __nanosleep(100);
  EXPECT(clock64() >= start);
}

__global__ void complex_numbers(float4*) {
  cuFloatComplex a = make_cuComplex(3, 4), b = make_cuComplex(1, threadIdx.x);
  EXPECT(cuCabsf(cuCsubf(cuCdivf(cuCmulf(a, b), b), a)) < 1e-5f);
  EXPECT(cuCreal(cuCmul(cuComplexFloatToDouble(a), cuConj(cuComplexFloatToDouble(a)))) == 25);
  EXPECT(fabsf(cuCrealf(cuCdivf(make_cuComplex(1e30f, 1e30f), make_cuComplex(1e30f, 1e30f))) - 1) < 1e-6f);
  EXPECT(isinf(CUDART_INF_F) && isnan(CUDART_NAN) && fabs(sin(CUDART_PI) - CUDART_PI_LO) < 1e-30);
}

static void run(const char* name, void (*kernel)(float4*), float4* cells) {
  int line = 0;
  require(cudaMemcpyToSymbol(failed_line, &line, sizeof line));
  kernel<<<1, kThreads>>>(cells);
  require(cudaGetLastError());
  require(cudaMemcpyFromSymbol(&line, failed_line, sizeof line));
  line ? printf("FAIL %s: line %d\n", name, line) : printf("ok %s\n", name);
}

#define RUN(kernel) run(#kernel, kernel, cells)

int main() {
  float4* cells;
  require(cudaMalloc(&cells, kThreads * sizeof *cells));
  RUN(warps);
#ifdef __HEDDLE__
  RUN(warps_without_masks);
#endif
  RUN(atomics);
  RUN(hinted_stores);
  RUN(hinted_loads);
  RUN(small_hinted_accesses);
  RUN(ordered_atomics);
  RUN(rare_names);
  RUN(address_spaces);
  RUN(heap);
  RUN(variables);
  RUN(complex_numbers);
}
