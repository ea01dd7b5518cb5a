// half and bfloat16 between threads: shuffles, atomics, volatile shared memory, and accesses with cache
// hints.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>

template <class Scalar, class Pair>
struct Totals {
  Pair pairs[4];
  Scalar scalars[3], untouched;
};

#define EXPECT(...) \
  if (!(__VA_ARGS__)) printf("FAIL line %d in thread %d\n", __LINE__, t)

template <class Scalar, class Pair>
__global__ void exchange(Totals<Scalar, Pair>* totals, Pair* scratch) {
  int t = threadIdx.x, lane = t % 32;
  Scalar own = t;
  Pair both(own, -own);
  EXPECT(int(__shfl_sync(~0u, own, 3)) == t - lane + 3);
  EXPECT(int(__shfl_xor_sync(~0u, both, 5).y) == -(t ^ 5));
  EXPECT(int(__shfl_up_sync(~0u, both, 1, 8).x) == t - (t % 8 != 0));
  EXPECT(int(__shfl_down_sync(~0u, own, 2)) == t + 2 * (lane < 30));

  __shared__ Scalar shared[64], count;
  volatile Scalar* cells = shared;
  cells[t] = own;
  if (t == 0) count = 0;
  __syncthreads();
  Scalar mirrored = cells[63 - t];
  EXPECT(int(mirrored) == 63 - t);
  Scalar before = atomicAdd(&count, Scalar(1));
  EXPECT(__syncthreads_count(int(before) < 10) == 10);

  atomicAdd(&totals->scalars[t % 3], Scalar(0.5f));
  atomicAdd(&totals->pairs[t % 4], Pair(Scalar(1), Scalar(-2)));

  Pair* slot = scratch + blockIdx.x * 64;
  __stcg(slot + t, both);
  __stcs(&slot[t].y, own + own);
  __syncthreads();
  EXPECT(int(__ldcg(slot + (t ^ 1)).x) == (t ^ 1) && int(__ldcs(&slot[t ^ 2].y)) == 2 * (t ^ 2));
  EXPECT(int(__ldg(&totals->untouched)) == 0);
}

template <class Scalar, class Pair>
void run() {
  Totals<Scalar, Pair>*totals, result;
  Pair* scratch;
  cudaMalloc(&totals, sizeof result);
  cudaMalloc(&scratch, 6 * 64 * sizeof(Pair));
  cudaMemset(totals, 0, sizeof result);
  exchange<<<6, 64>>>(totals, scratch);
  cudaMemcpy(&result, totals, sizeof result, cudaMemcpyDeviceToHost);
  printf("%g %g %g %g\n", float(result.scalars[0]), float(result.scalars[2]), __low2float(result.pairs[1]),
         __high2float(result.pairs[3]));
}

int main() {
  run<half, half2>();
  run<nv_bfloat16, nv_bfloat162>();
}
