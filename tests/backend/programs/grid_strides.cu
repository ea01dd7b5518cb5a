// Grid-stride loops visit each item once, and keep each thread's rounds in order, whoever runs them.
#include "expect.cuh"

#define STRIDE(T, i, n) for (T i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)

struct Launch {
  int blocks, width, n;
  int stride() const { return blocks * width; }
};

template <class T>
__global__ void add_index(int* x, int n) {
  STRIDE(T, i, T(n)) x[i] += i;
}

__global__ void add_up_to(int* x, int last) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i <= last; i += gridDim.x * blockDim.x) x[i] += i;
}

// Launched with other widths too, it skips items or visits them twice.
__global__ void assume_width(int* x, int n) {
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128) atomicAdd(x + i, 1);
}

__global__ void follow_last_round(int* x, int n) {
  int stride = gridDim.x * blockDim.x;
  STRIDE(int, i, n) x[i] = i < stride ? i : 3 * x[i - stride] % 1009;
}

__global__ void sign_with_block(int* x, int n) { STRIDE(int, i, n) x[i] = blockIdx.x; }

__global__ void stop_early(int* x, int n) {
  STRIDE(int, i, n) {
    if (i % 1001 == 1000) break;
    x[i] = 1;
  }
}

__global__ void test_afterwards(int* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  do x[i] = 1, i += gridDim.x * blockDim.x;
  while (i < n);
}

__global__ void count_rounds(int* x, int n) {
  int round = 0;
  STRIDE(int, i, n) x[i] = ++round;
}

// Where the stride is a multiple of 1,024, a thread comes back to a slot of its own.
__global__ void count_rounds_in_shared(int* x, int n) {
  __shared__ int rounds[1024];
  int stride = gridDim.x * blockDim.x;
  if (stride % 1024 == 0) STRIDE(int, i, n) x[i] = rounds[i % 1024] = (i < stride ? 0 : rounds[i % 1024]) + 1;
}

__global__ void count_threads_too(int* x, int n) {
  STRIDE(int, i, n) x[i + 1] = 1;
  atomicAdd(x, 1);
}

__global__ void skip_first_block(int* x, int n) {
  if (blockIdx.x) STRIDE(int, i, n) x[i] = 1;
}

// So costly that the last lanes of a gang finish it alone.
__global__ void saturate(int* x, int n) {
  STRIDE(int, i, n) {
    float v = x[i] + 20;
    x[i] = .5f * v * (1 + tanhf(.79f * (v + .0447f * v * v * v)));
  }
}

// `visit(wanted, block, first item)` does one thread's work.
template <class Visit>
void check(const char* name, void (*kernel)(int*, int), Visit visit) {
  const Launch launches[] = {{203, 128, 300'007}, {64, 256, 64 * 256 * 9}, {37, 1024, 400'001},
                             {500, 96, 450'000},  {900, 33, 300'000},      {3, 128, 5000},
                             {203, 128, 1000},    {203, 128, 0},           {203, 128, 203 * 128 * 2 + 77}};
  for (const Launch& launch : launches) {
    std::vector<int> wanted(launch.n + launch.stride() + 1);
    int* x = managed(wanted);
    kernel<<<launch.blocks, launch.width>>>(x, launch.n);
    for (int first = 0; first < launch.stride(); ++first) visit(wanted, launch, first);
    expect_equal(name, x, wanted);
    cudaFree(x);
  }
}

#define THREAD(...) [](std::vector<int>& x, const Launch& launch, int first) { __VA_ARGS__; }
#define ROUNDS for (int i = first; i < launch.n; i += launch.stride())

int main() {
  check("int", add_index<int>, THREAD(ROUNDS x[i] = i));
  check("unsigned", add_index<unsigned>, THREAD(ROUNDS x[i] = i));
  check("long", add_index<long>, THREAD(ROUNDS x[i] = i));
  check("size_t", add_index<size_t>, THREAD(ROUNDS x[i] = i));
  check("up to", add_up_to, THREAD(for (int i = first; i <= launch.n; i += launch.stride()) x[i] = i));
  check("assumed width", assume_width,
        THREAD(for (int i = first / launch.width * 128 + first % launch.width; i < launch.n;
                    i += launch.blocks * 128) x[i]++));
  check("order", follow_last_round, THREAD(ROUNDS x[i] = i == first ? i : 3 * x[i - launch.stride()] % 1009));
  check("block", sign_with_block, THREAD(ROUNDS x[i] = first / launch.width));
  check("break", stop_early, THREAD(ROUNDS {
          if (i % 1001 == 1000) break;
          x[i] = 1;
        }));
  check("do", test_afterwards, THREAD(x[first] = 1; ROUNDS x[i] = 1));
  check("rounds", count_rounds, THREAD(ROUNDS x[i] = i / launch.stride() + 1));
  check("shared", count_rounds_in_shared,
        THREAD(if (launch.stride() % 1024 == 0) ROUNDS x[i] = i / launch.stride() + 1));
  check("epilogue", count_threads_too, THREAD(x[0]++; ROUNDS x[i + 1] = 1));
  check("prologue", skip_first_block, THREAD(if (first >= launch.width) ROUNDS x[i] = 1));
  check("costly", saturate, THREAD(ROUNDS x[i] = 20));
  return finish();
}
