// Additions to neighbouring floats lose nothing, wherever the pair lies and whatever overlaps it.
#include "expect.cuh"

constexpr int CELLS = 50, THREADS = 1 << 16;

__host__ __device__ int cell_of(int thread) { return thread * 7 % (CELLS - 2); }

__global__ void add_three(float* cells) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  float* own = cells + cell_of(t);
  if (t % 5 == 0) return;
  atomicAdd(own, 1.0f);
  atomicAdd(own + 1, t % 3);
  atomicAdd(own + 2, 4.0f);
}

__global__ void read_between(float* cells, float* seen) {
  int t = threadIdx.x;
  atomicAdd(cells + 2 * t, 1.0f);
  seen[t] = cells[2 * t];
  atomicAdd(cells + 2 * t + 1, 2.0f);
}

int main() {
  std::vector<float> wanted(CELLS);
  float* cells = managed(wanted);
  add_three<<<THREADS / 64, 64>>>(cells);
  for (int t = 0; t < THREADS; ++t) {
    if (t % 5) wanted[cell_of(t)] += 1, wanted[cell_of(t) + 1] += t % 3, wanted[cell_of(t) + 2] += 4;
  }
  expect_equal("overlapping pairs", cells, wanted);

  float* seen = managed<float>(32);
  read_between<<<1, 32>>>(managed<float>(64), seen);
  expect_equal("read between", seen, std::vector<float>(32, 1));
  return finish();
}
