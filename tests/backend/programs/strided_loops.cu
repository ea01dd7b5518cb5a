// Loops with a run-time step give the same on the device as on the host, for every count of rounds.
#include <cstdio>

struct Outcome {
  long long sum;
  int last;
};

__host__ __device__ Outcome walk(int kind, const int* __restrict__ table, int* chain, int start, int step,
                                 int n) {
  Outcome outcome = {0, -1};
  if (kind == 0) {
    for (int i = start; i < n; i += step) outcome = {outcome.sum * 3 + table[i], i};
  } else if (kind == 1) {  // Each round reads what the last one wrote.
    for (size_t i = start; i + step < n; i += step) outcome.sum += chain[i + step] += chain[i] + table[i];
  } else if (kind == 2) {
    int i = n - start;
    do outcome.sum += table[i] ^ outcome.sum, i -= step;
    while (i > 0);
    outcome.last = i;
  } else {
    for (unsigned i = start; i != start + n % 11 * step; i += step) outcome.sum += table[table[i % 64]];
  }
  return outcome;
}

template <int kind>
__global__ void run(const int* __restrict__ table, int* chain, int n, Outcome* outcomes) {
  outcomes[threadIdx.x] = walk(kind, table, chain, threadIdx.x, blockDim.x, n);
}

int main() {
  constexpr int size = 128, threads = 7;
  int *table, *chain, twin[size];
  Outcome* outcomes;
  cudaMallocManaged(&table, sizeof twin);
  cudaMallocManaged(&chain, sizeof twin);
  cudaMallocManaged(&outcomes, threads * sizeof *outcomes);
  int wrong = 0;
  for (int kind = 0; kind < 4; kind++) {
    for (int n = threads; n < 100; n++) {
      for (int i = 0; i < size; i++) table[i] = chain[i] = twin[i] = i * 37 % size;
      (kind == 0   ? run<0>
       : kind == 1 ? run<1>
       : kind == 2 ? run<2>
                   : run<3>)<<<1, threads>>>(table, chain, n, outcomes);
      cudaDeviceSynchronize();
      for (int t = 0; t < threads; t++) {
        const Outcome wanted = walk(kind, table, twin, t, threads, n);
        wrong += outcomes[t].sum != wanted.sum || outcomes[t].last != wanted.last;
      }
    }
  }
  printf("%d wrong\n", wrong);
}
