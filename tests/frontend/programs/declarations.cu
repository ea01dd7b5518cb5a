// Shared objects with constructors, and C++ that only nvcc and g++ take.
// clang-format off
#include "check.cuh"

template <class T, int N>
struct Cell {
  __device__ Cell() : value(N) {}
  __device__ ~Cell() { value = 0; }
  T value;
};
struct HostMade {
  HostMade() {}
  int value;
};
__shared__ HostMade everywhere;

template <class T>
__device__ void shared_objects() {
  __shared__ __align__(64) Cell<T, 2> rows[2][32], *chosen,
      last;
  static __shared__ HostMade made;
  __device__ __shared__ dim3 size;
  rows[1][threadIdx.x].value = threadIdx.x;
  auto set = [=] { last.value = 3, made.value = 4, everywhere.value = 5, size.y = 6, chosen = &rows[1][7]; };
  if (threadIdx.x == 31) set();
  __syncthreads();
  CHECK(rows[1][31 - threadIdx.x].value == 31 - threadIdx.x && chosen->value == 7);
  CHECK(last.value == 3 && made.value == 4 && everywhere.value == 5 && size.y == 6);
  CHECK(sizeof rows == 64 * sizeof(T) && (unsigned)rows % 64 == 0);
  __syncthreads();
}

const float ratio = 1.5f;
const int cells = ratio * 2;
#define UNROLL _Pragma("unroll")
#define ADVANCED(pointer) (pointer + 4)

__device__ int* __noinline__ same(__shared__ int* pointer) { return pointer; }

__device__ int pick(int which) {
  switch (which) {
    case 0:
      int shared_by_cases = 10;
      return shared_by_cases;
    case 1:
      const int a = 3, b = 4;
      return a * b;
    default:
      shared_by_cases = 20;
      return shared_by_cases;
  }
}

struct Lazy {
  __device__ Lazy() {}
  __device__ int get() { return value; }
  int value;
};
template <class T>
__device__ int get(T& object) { return object.template get(); }
__device__ int kind(uint3) { return 1; }
__device__ int kind(dim3) { return 2; }

__device__ void whole_coordinates(bool yes) {
  auto mine = threadIdx;
  mine.x += 100;
  auto [x, y, z] = blockDim;
  CHECK(mine.x == threadIdx.x + 100 && x == 32 && y == 1 && z == 1);
  CHECK(kind(threadIdx) == 1 && kind(gridDim) == 2 && (yes ? threadIdx : blockIdx).x == threadIdx.x);
}

__global__ void kernel(int* numbers) {
  shared_objects<int>();
  shared_objects<double>();
  whole_coordinates(numbers);
  static Lazy lazy;
  CHECK(get(lazy) == 0);
  extern __shared__ int sized[32];
  __shared__ int folded[cells + 1];
  sized[threadIdx.x] = threadIdx.x;
  __syncthreads();
  CHECK(sized[5] == 5 && sizeof folded == 16);
  CHECK(pick(0) == 10 && pick(1) == 12 && pick(2) == 20);
  CHECK(same(numbers) > 0 && int(numbers + 1) - reinterpret_cast<int>(numbers) == 4);

  int sum = 0;
#pragma unroll
  sum += 1;
  UNROLL
  sum += 2;
#pragma unroll -1
  for (int i = 0; i < 3; i++) {
    sum += 10;
#pragma unroll
  }
#pragma unroll
#pragma unroll 2
  for (int i = 0; i < 4; i++) sum += 100;
  CHECK(sum == 433);
}

template <class T>
T* next(T* pointer) { return pointer + 1; }

main(unsigned count, char**) {
  int* numbers;
  cudaMalloc(&numbers, 8);
  kernel<<<1, 32>>>(numbers);

  const int n = count + 3;
  int zeros[n] = {0}, some[n] = {1, 2};
  float grid[n][n] = {{0.f}};
  CHECK(zeros[3] == 0 && some[1] == 2 && some[3] == 0 && grid[3][3] == 0 && sizeof grid == 64);

  void *start = some, *cursor = start;
  cursor += 3;
  CHECK(cursor - 3 == start && ADVANCED(start) == some + 1 && start + 4 + 4 * sizeof(void) == some + 2);
  CHECK(next(start) == (char*)some + 1 && next(some) == some + 1);
  return finish();
}
