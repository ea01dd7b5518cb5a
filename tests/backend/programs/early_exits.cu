// A barrier waits for the threads that are on their way out, and so shows what they wrote.
#include "expect.cuh"

constexpr int N = 96;

__global__ void leave_first(int* out) {
  __shared__ int seen[N];
  int t = threadIdx.x;
  if (t % 2) {
    seen[t] = 10 * t;
    return;
  }
  __syncthreads();
  seen[t] = seen[N - 1 - t];
  out[t] = seen[t];
}

// Thread t leaves in round t, and those that stay add up what the leavers wrote.
__global__ void leave_one_by_one(int* out) {
  __shared__ int parting[N];
  int t = threadIdx.x, sum = 0;
  for (int round = 0;; ++round) {
    if (round == t) break;
    __syncthreads();
    sum += parting[round];
  }
  parting[t] = t * t;
  out[t] = sum;
}

// The way out of the inner loop joins that of the threads that go on, and only a flag parts them again.
__global__ void leave_by_flag(int* out, int rounds) {
  __shared__ int turn;
  int t = threadIdx.x;
  if (t == 0) turn = 0;
  __syncthreads();
#pragma unroll 1
  for (int outer = 0; outer < rounds; ++outer) {
    bool leaves;
    int inner = 0;
#pragma unroll 1
    do {
      leaves = t == 1 + outer * rounds + inner;
      if (leaves) {
        out[t] = turn;
        break;
      }
      __syncthreads();
      if (t == 0) ++turn;
      __syncthreads();
    } while (++inner < rounds);
    if (leaves) return;
    __syncthreads();
  }
}

struct Counted {
  int& count;
  __device__ ~Counted() { ++count; }
};

// A destructor makes the two ways out of the loop share an edge, and the flag becomes arithmetic.
__global__ void leave_through_destructor(int* out, int* counts, int rounds) {
  __shared__ int turn;
  int t = threadIdx.x, extra = 0;
  if (t == 0) turn = 0;
#pragma unroll 1
  for (int outer = 0; outer < rounds; ++outer) {
    bool leaves = false;
#pragma unroll 1
    for (int inner = 0; inner < rounds; ++inner) {
      Counted counted{counts[t]};
      __syncthreads();
      if (t == 0) ++turn;
      __syncthreads();
      if (t != turn) continue;
      if (t % 2) extra = counts[t];
      leaves = true;
      break;
    }
    if (leaves) {
      out[t] = turn + 100 * extra;
      return;
    }
  }
  __syncthreads();
  counts[t] = 0;
}

// The way out has a loop whose last lanes would go on one by one.
__global__ void leave_after_loop(int* out, int* counts, const int* table, int size) {
  __shared__ int turn;
  int t = threadIdx.x, sum = 0;
  if (t == 0) turn = 0;
#pragma unroll 1
  for (int outer = 0; outer < 2; ++outer) {
    bool leaves = false;
#pragma unroll 1
    for (int inner = 0; inner < size; ++inner) {
      Counted counted{counts[t]};
      if (t == 1 + outer * size + inner) {
        for (int k = 0; k <= t % 4; ++k) sum += table[(k + t) % size];
        leaves = true;
        break;
      }
      __syncthreads();
      if (t == 0) ++turn;
      __syncthreads();
    }
    if (leaves) {
      out[t] = (t > 1 ? turn : 0) + sum;
      return;
    }
  }
  __syncthreads();
  counts[t] = 0;
}

// Those that will leave still take part in the shuffle.
__global__ void leave_after_shuffle(int* out, int n) {
  int t = threadIdx.x, x = -1;
  if (t < n) x = out[t];
  x = __shfl_xor_sync(~0u, x, 1);
  if (t >= n) return;
  __syncthreads();
  out[t] = x;
}

// With no barrier after all, those that leave the loop first must wait at the shuffles for the others.
__global__ void skip_barrier(int* out, int n, int period) {
  int sum = 0;
  for (int i = threadIdx.x, round = 1; i < n; i += blockDim.x, ++round) {
    sum += i;
    if (period && round % period == 0) __syncthreads();
  }
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  out[threadIdx.x] = sum;
}

// The same for lanes that are waiting elsewhere when the others turn away from the barrier.
__global__ void skip_barrier_in_one_arm(int* out, int is_needed) {
  int t = threadIdx.x, x = t;
  if (t % 2) {
    x = out[t] + 1;
    if (is_needed) __syncthreads();
  }
  out[t] = __shfl_xor_sync(~0u, x, 1);
}

// A tail that needs none of the others does not keep its lanes from leaving first.
template <bool shuffles>
__global__ void leave_by_shared_tail(int* out, int is_needed) {
  __shared__ int seen[32];
  int t = threadIdx.x, x = 0;
  seen[t] = -1;
  __syncthreads();
  if (t < 16) {
    out[32 + t] = 0;
    if (is_needed) __syncthreads(), x = seen[t + 16];
  }
  seen[t] = t;
  if (shuffles) x = __shfl_sync(t < 16 ? 0xffff : 0xffff0000, x, t);
  ((volatile int*)out)[t] = x;
}

// Two values trade places across a barrier in every round, so they cannot share storage.
__global__ void swap_across(int* out, int rounds) {
  int a = threadIdx.x, b = out[threadIdx.x] + 1000;
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    int next = a + b;
    __syncthreads();
    a = b, b = next ^ round;
  }
  out[threadIdx.x] = a - b;
}

int main() {
  std::vector<int> wanted(N);
  int* out = managed<int>(N);
  leave_first<<<1, N>>>(out);
  for (int t = 0; t < N; t += 2) wanted[t] = 10 * (N - 1 - t);
  expect_equal("leave first", out, wanted);

  leave_one_by_one<<<1, N>>>(out);
  for (int t = 0, sum = 0; t < N; sum += t * t, ++t) wanted[t] = sum;
  expect_equal("leave one by one", out, wanted);

  leave_by_flag<<<1, N>>>(out, 5);
  for (int t = 1; t <= 25; ++t) wanted[t] = t - 1;
  expect_equal("leave by a flag", out, wanted);

  leave_through_destructor<<<1, N>>>(out, managed<int>(N), 4);
  for (int t = 1; t <= 16; ++t) wanted[t] = t + 100 * (t % 2) * (t - 1);
  expect_equal("leave through a destructor", out, wanted);

  leave_after_loop<<<1, N>>>(out, managed<int>(N), managed(std::vector<int>(5, 1000)), 5);
  for (int t = 1; t <= 10; ++t) wanted[t] = t - 1 + 1000 * (t % 4 + 1);
  expect_equal("leave after a loop", out, wanted);

  leave_after_shuffle<<<1, N>>>(out, 3);
  wanted[2] = -1, std::swap(wanted[0], wanted[1]);
  expect_equal("leave after a shuffle", out, wanted);

  swap_across<<<1, N>>>(out, 5);
  for (int t = 0; t < N; ++t) {
    int a = t, b = wanted[t] + 1000;
    for (int round = 0; round < 5; ++round) {
      int next = a + b;
      a = b, b = next ^ round;
    }
    wanted[t] = a - b;
  }
  expect_equal("swap", out, wanted);

  skip_barrier<<<1, 32>>>(out, 50, 0);
  expect_equal("skip a barrier", out, std::vector<int>(32, 49 * 50 / 2));

  skip_barrier_in_one_arm<<<1, 32>>>(out, 0);
  wanted.resize(32);
  for (int t = 0; t < 32; ++t) wanted[t] = t % 2 ? t - 1 : 49 * 50 / 2 + 1;
  expect_equal("skip a barrier in one arm", out, wanted);

  for (int t = 0; t < 32; ++t) wanted[t] = t < 16 ? t + 16 : 0;
  for (auto kernel : {leave_by_shared_tail<false>, leave_by_shared_tail<true>}) {
    kernel<<<1, 32>>>(out, 1);
    expect_equal("leave by a shared tail", out, wanted);
  }
  return finish();
}
