// What CUDA promises of threads that wait for one another, and a shader's barriers and subgroups do not.
#include "../../backend/programs/expect.cuh"

constexpr unsigned all = ~0u;

__global__ void leaving_round_by_round(int* out) {
  __shared__ int cells[128];
  const int t = threadIdx.x;
  int sum = 0;
  for (int round = 0; round <= t % 5; round++) {
    cells[t] = t + round;
    sum += __syncthreads_count(t % 2);
    sum += cells[t - t % 5 + 4];
    out[t] = sum;
    __syncthreads();
  }
}

// The loop that counts down shares its header with the one that has the barrier.
__global__ void arriving_in_different_rounds(int* out, const int* delays) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  int left = delays[threadIdx.x], passed = 0;
#pragma unroll 1
  for (;;) {
    if (--left > 0) continue;
    atomicAdd(&total, 1);
    __syncthreads();
    out[threadIdx.x] += total;
    __syncthreads();
    if (++passed == 3) return;
    left = delays[threadIdx.x];
  }
}

__global__ void meeting_across_arms(int* out, int* scratch) {
  const int t = threadIdx.x;
  if (t % 2) {
    atomicAdd(scratch, 1);
    out[t] = __shfl_xor_sync(all, t * 3, 1) + 1;
  } else {
    out[t] = __shfl_xor_sync(all, t * 5, 1);
    atomicMax(scratch, 1);
  }
}

__global__ void narrow_then_wide(int* out) {
  const int t = threadIdx.x;
  int value = t;
  if (t % 32 < 4) value = __shfl_sync(0xf, value, 3);
  out[t] =
      __shfl_down_sync(all, value, 2) + __popc(__match_any_sync(all, t % 3)) + __reduce_max_sync(all, value);
}

__global__ void passing_a_token(int* out) {
  __shared__ volatile int turn;
  if (threadIdx.x == 0) turn = blockDim.x - 1;
  __syncthreads();
  while (turn != threadIdx.x) {
  }
  out[threadIdx.x] = atomicAdd(out + blockDim.x, 1);
  turn = threadIdx.x - 1;
}

__global__ void producing_and_consuming(int* out) {
  __shared__ int box[32];
  const int lane = threadIdx.x % 32;
  for (int round = 0; round < 3; round++) {
    if (threadIdx.x < 32) {
      box[lane] = lane * round;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else if (threadIdx.x < 64) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[lane] += box[31 - lane];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void voting_in_a_short_warp(int* out) {
  const int t = threadIdx.x + blockDim.x * threadIdx.y;
  out[t] = __ballot_sync(__activemask(), t % 3 == 0) + __syncthreads_count(t > 5);
}

// The mask was voted before the lanes parted, so it names those of the other arm too.
__global__ void meeting_under_one_vote(int* out, int count) {
  const int t = threadIdx.x;
  const unsigned members = __ballot_sync(all, t < count);
  if (t >= count) return;
  if (t % 2) {
    out[t] = __shfl_xor_sync(members, t * 3, 1);
  } else {
    atomicAdd(out + t, __shfl_xor_sync(members, t * 5, 1));
  }
}

__global__ void meeting_under_two_branches(int* out, int low, int high) {
  const int t = threadIdx.x;
  if (t < low) out[t] = __shfl_xor_sync(all, t, 16);
  if (t >= high) atomicAdd(out + t, __shfl_xor_sync(all, t, 16));
}

__global__ void meeting_in_different_rounds(int* out, int times) {
  int round = 0;
#pragma unroll 1
  while (times) {
    if ((++round + threadIdx.x) % 3) continue;
    out[threadIdx.x] += __shfl_xor_sync(all, round, 1);
    times--;
  }
}

// Those that skip the branch are at the next round's vote while the others ask who is with them.
__global__ void counting_between_votes(int* out, int times) {
#pragma unroll 1
  for (int round = 0; round < times; round++) {
    out[threadIdx.x] += __popc(__ballot_sync(all, true));
    if ((threadIdx.x + round) % 4 == 0) atomicAdd(out + 32, __popc(__activemask()) > 0);
  }
}

// Old code, which counts on a warp's lanes staying in step.
__global__ void scanning_in_step(volatile int* out, int width) {
  __shared__ volatile int sums[32];
  const int t = threadIdx.x;
  sums[t] = t;
  for (int step = 1; step < width; step *= 2)
    if (t >= step) sums[t] = sums[t] + sums[t - step];
  out[t] = sums[t] + sums[31];
  out[t] = out[31 - t];
}

template <class Value>
void expect_each(const char* what, const int* got, int count, Value value) {
  std::vector<int> wanted(count);
  for (int t = 0; t < count; t++) wanted[t] = value(t);
  expect_equal(what, got, wanted);
}

int main(int count, char**) {
  int* out = managed<int>(100);
  leaving_round_by_round<<<1, 100>>>(out);
  expect_each("exits", out, 100, [](int t) {
    int sum = 0;
    for (int round = 0; round <= t % 5; round++) sum += 10 * (5 - round) + t - t % 5 + 4 + round;
    return sum;
  });

  std::vector<int> delays(70);
  for (int t = 0; t < 70; t++) delays[t] = t * 7 % 11;
  arriving_in_different_rounds<<<1, 70>>>(out = managed<int>(70), managed(delays));
  expect_each("rounds", out, 70, [](int) { return 70 + 140 + 210; });

  meeting_across_arms<<<1, 64>>>(out = managed<int>(64), managed<int>(1));
  expect_each("arms", out, 64, [](int t) { return t % 2 ? (t - 1) * 5 + 1 : (t + 1) * 3; });

  narrow_then_wide<<<1, 64>>>(out = managed<int>(64));
  expect_each("masks", out, 64, [](int t) {
    const int first = t - t % 32, source = t % 32 < 30 ? t + 2 : t;
    int alike = 0;
    for (int other = first; other < first + 32; other++) alike += other % 3 == t % 3;
    return (source % 32 < 4 ? first + 3 : source) + alike + first + 31;
  });

  passing_a_token<<<1, 40>>>(out = managed<int>(41));
  expect_each("token", out, 40, [](int t) { return 39 - t; });

  producing_and_consuming<<<1, 96>>>(out = managed<int>(32));
  expect_each("named barriers", out, 32, [](int t) { return 3 * (31 - t); });

  voting_in_a_short_warp<<<1, dim3(7, 5)>>>(out = managed<int>(35));
  expect_each("short warp", out, 35, [](int t) { return (t < 32 ? 0x49249249 : 2) + 29; });

  meeting_under_one_vote<<<1, 32>>>(out = managed<int>(32), 20);
  expect_each("one vote", out, 20, [](int t) { return t % 2 ? (t - 1) * 5 : (t + 1) * 3; });

  meeting_in_different_rounds<<<1, 32>>>(out = managed<int>(32), 2);
  expect_each("different rounds", out, 32, [](int t) { return 2 * (3 - (t ^ 1) % 3) + 3; });

  counting_between_votes<<<1, 32>>>(out = managed<int>(33), 4);
  expect_each("between votes", out, 33, [](int t) { return t < 32 ? 128 : 32; });
  if (count == 1) return finish();

  // An argument asks for these too. On the CPU the first needs fibers, and the second the vector engine.
  meeting_under_two_branches<<<1, 32>>>(out = managed<int>(32), 16, 16);
  expect_each("two branches", out, 32, [](int t) { return t ^ 16; });

  scanning_in_step<<<1, 32>>>(out = managed<int>(32), 32);
  expect_each("in step", out, 32, [](int t) { return (31 - t) * (32 - t) / 2 + 496; });
  return finish();
}
