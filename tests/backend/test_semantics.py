"""Programs that check themselves, on each engine and at each CPU level."""

from pathlib import Path

import pytest
from support.programs import CPU, GPU, VECTOR

from heddle.backend.cpu.target import LEVELS, resolve

PROGRAMS = Path(__file__).with_name("programs")
FLAGS = ["-std=c++17", "--extended-lambda", "-w"]
HOST = resolve("native").level
RUNNABLE_LEVELS = [HOST] if HOST == "neon" else list(LEVELS)[1 : list(LEVELS).index(HOST) + 1]


@pytest.mark.parametrize(
    ("name", "checks"),
    [("arithmetic", 14), ("early_exits", 11), ("calls", 1), ("uneven_work", 4), ("float_bits", 3), ("atomic_pairs", 2)],
)
def test_results_are_the_devices(cuda, target, name, checks):
    assert cuda.run(PROGRAMS / f"{name}.cu", target, flags=FLAGS).stdout == f"{checks} checks\n"


@pytest.mark.parametrize("level", RUNNABLE_LEVELS)
@pytest.mark.parametrize("element", ["char", "float", "double"])
def test_idle_lanes_and_wide_accesses_stay_inside_a_buffer(cuda, level, element):
    flags = [*FLAGS, f"-DELEMENT={element}"]
    assert cuda.run(PROGRAMS / "addressing.cu", VECTOR, flags=flags, env={"HEDDLE_CPU": level}).stdout == "42 checks\n"


@pytest.mark.parametrize("workers", ["1", "3"])
def test_grid_stride_loops_visit_each_item_in_its_threads_order(cuda, target, workers):
    program = cuda.build(PROGRAMS / "grid_strides.cu", target, flags=FLAGS)
    assert program.run(env={"HEDDLE_THREADS": workers}).stdout == "135 checks\n"


@pytest.mark.parametrize("level", RUNNABLE_LEVELS)
def test_results_larger_than_the_caches_are_whole(cuda, level):
    variables = {"HEDDLE_CPU": level, "HEDDLE_THREADS": "2"}
    assert cuda.run(PROGRAMS / "large_results.cu", VECTOR, flags=FLAGS, env=variables).stdout == "24 checks\n"


def test_indices_are_divided_as_on_the_host(cuda, target):
    assert cuda.run(PROGRAMS / "quotients.cu", target, flags=FLAGS).stdout == "35 checks\n"


@pytest.mark.parametrize("flag", ["-G", "-lineinfo"])
def test_debug_builds_compute_the_same(cuda, flag):
    assert cuda.run(PROGRAMS / "calls.cu", flags=[*FLAGS, flag]).stdout == "1 checks\n"


FLOAT_MODES = r"""
#include <cstdio>
__global__ void compute(float* f, double* d) {
  f[0] = f[0] * f[0] - 1.0f;
  f[1] = f[1] * 0.5f;
#ifdef WITH_DOUBLE
  d[0] *= 0.5;
#endif
}
int main() {
  float* f; double* d;
  cudaMallocManaged(&f, 8); cudaMallocManaged(&d, 8);
  f[0] = 1 + 0x1p-13f; f[1] = 0x1p-126f; d[0] = 0x1p-1022;
  compute<<<1, 1>>>(f, d);
  cudaDeviceSynchronize();
  printf("%a %a %d\n", f[0], f[1], d[0] > 0);
}
"""


@pytest.mark.parametrize(
    ("flags", "printed"),
    [
        ([], "0x1.0004p-12 0x1p-127 1"),
        (["-fmad=false"], "0x1p-12 0x1p-127 1"),
        (["-ftz=true"], "0x1.0004p-12 0x0p+0 1"),
        (["--use_fast_math", "-DWITH_DOUBLE"], "0x1.0004p-12 0x0p+0 1"),
    ],
)
def test_float_modes_are_honoured_and_spare_doubles(cuda, target, flags, printed):
    assert cuda.run(FLOAT_MODES, target, flags=flags).stdout.strip() == printed


FLUSH_AFTER_PAUSES = r"""
#include <cooperative_groups.h>
#include <cstdio>
__global__ void twice(float* f) {
  cooperative_groups::this_grid().sync();
  f[blockIdx.x * 3 + threadIdx.x] *= 2;
}
int main() {
  int* bits;
  cudaMallocManaged(&bits, 24);
  for (int i = 0; i < 6; i++) bits[i] = 1;
  void* arguments[] = {&bits};
  cudaLaunchCooperativeKernel((void*)twice, 2, 3, arguments);
  cudaDeviceSynchronize();
  for (int i = 0; i < 6; i++) printf("%d", bits[i]);
}
"""


def test_threads_and_blocks_that_start_while_others_wait_flush_denormals_too(cuda, target):
    assert cuda.run(FLUSH_AFTER_PAUSES, target, flags=["-ftz=true"], env={"HEDDLE_THREADS": "1"}).stdout == "000000"


SPLIT_WARP = r"""
#include <cstdio>
__global__ void meet(int* out) {
  int t = threadIdx.x;
  unsigned half = 0xffff << (t & 16);
  if (out[t] == t % 2) out[t] = __shfl_xor_sync(half, t, 1); else out[t] = 100 + __shfl_xor_sync(half, -t, 3);
}
int main() {
  int* out;
  cudaMallocManaged(&out, 128);
  cudaMemset(out, 0, 128);
  meet<<<1, 32>>>(out);
  if (cudaDeviceSynchronize()) return 1;
  printf("%d %d\n", out[2], out[5]);
}
"""


@pytest.mark.parametrize("where", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])
def test_lanes_may_meet_at_shuffles_in_two_arms_of_a_branch(cuda, where):
    assert cuda.run(SPLIT_WARP, where).stdout == "-3 106\n"


IDLE_SOURCES = r"""
#include <cstdio>
__global__ void read_idle_lanes(const int* in, int* out, int n) {
  int t = threadIdx.x, own = in[t];
  unsigned members = __ballot_sync(~0u, t < n);
  if (t < n) {
    out[t] = __shfl_down_sync(members, own, 2);
    out[4 + t] = __shfl_xor_sync(members, in[31], 2);
    out[8 + t] = __shfl_sync(members, own, 20);
  }
  if (t >= n) return;
  out[12 + t] = __shfl_down_sync(~0u, own + 0.5f, 1) * 2;
}
int main() {
  int *in, *out;
  cudaMallocManaged(&in, 128);
  cudaMallocManaged(&out, 64);
  for (int i = 0; i < 32; i++) in[i] = 10 + i;
  for (int threads : {32, 3}) {
    read_idle_lanes<<<1, threads>>>(in, out, 3);
    cudaDeviceSynchronize();
    for (int i = 0; i < 16; i += 4) printf("%d %d %d, ", out[i], out[i + 1], out[i + 2]);
  }
}
"""


def test_a_shuffle_reads_zero_from_a_lane_that_is_not_there(cuda, target):
    uniform = "41 41 41" if target is GPU else "41 0 41"  # The card's compiler drops a shuffle of a uniform value.
    assert cuda.run(IDLE_SOURCES, target).stdout == f"12 0 0, {uniform}, 0 0 0, 23 25 0, " * 2


def test_forced_lockstep_stops_rather_than_miss_such_a_meeting(cuda):
    result = cuda.run(SPLIT_WARP, VECTOR, check=False)
    assert result.returncode == 1
    assert "HEDDLE_ENGINE=fiber" in result.stderr


LATER_SHUFFLES = r"""
#include <cstdio>
#include <cstdlib>
// The lanes from n on miss the first shuffle, which names them. Those below m come to the second.
__global__ void twice(int* out, int n, int m) {
  int t = threadIdx.x, x = t;
  if (t < n) x = __shfl_xor_sync(~0u, x, 1);
  if (t < m) x = 100 + __shfl_xor_sync(~0u, x, 2);
  out[t] = x;
}
// A lane that runs out of rounds exits, or goes on to a last shuffle.
__global__ void rounds(int* out, int n, int m) {
  int t = threadIdx.x, x = t;
  __syncthreads();
  for (int round = 0; round < n - t / 32 * 2 - t % 32 / 16; round++) x += __shfl_xor_sync(~0u, x, 1);
  if (t < m) x = __shfl_xor_sync(~0u, x, 2);
  out[t] = x;
}
// Between the two shuffles, the first warp waits for the second.
__global__ void paused(int* out, int n, int m) {
  int t = threadIdx.x, x = t;
  volatile int* flag = out + 63;
  if (t >= 32) { *flag = 1; return; }
  if (t < n) x = __shfl_xor_sync(~0u, x, 1);
  while (!*flag) {}
  if (t < m) x = __shfl_xor_sync(~0u, x, 2);
  out[t] = x;
}
int main(int, char** words) {
  int* out;
  cudaMallocManaged(&out, 256);
  cudaMemset(out, 0, 256);
  (*words[1] == 't' ? twice : *words[1] == 'r' ? rounds : paused)<<<1, 64>>>(out, atoi(words[2]), atoi(words[3]));
  if (cudaDeviceSynchronize()) return 1;
  printf("%d %d %d", out[0], out[32], out[63]);
}
"""


def test_a_shuffle_may_name_lanes_that_pass_by_a_later_one_and_exit(cuda, target):
    program = cuda.build(LATER_SHUFFLES, target)
    assert program.run("twice", "36", "32").stdout == "103 33 63"
    assert program.run("twice", "4", "4").stdout == "103 32 63"
    assert program.run("rounds", "3", "0").stdout == "4 65 63"
    assert program.run("pause", "4", "4").stdout == "3 0 1"


@pytest.mark.parametrize("arguments", ["twice 4 32", "twice 36 64", "rounds 3 32", "pause 4 32"])
def test_lockstep_stops_when_such_lanes_do_come_to_the_later_one(cuda, arguments):
    result = cuda.build(LATER_SHUFFLES, VECTOR).run(*arguments.split(), check=False)
    assert result.returncode == 1
    assert "met at different warp operations" in result.stderr


LAST_ROUNDS = r"""
#include <cstdio>
// Every lane has a round, and only the last one's item is kept. That invites the optimiser to peel.
__global__ void vote_to_stay(const unsigned* items, unsigned* out, int early) {
  unsigned rounds = threadIdx.x < early ? 1 : 3, stayers = ~0u, last = 0;
  for (unsigned round = 0;; ++round) {
    bool stays = round < rounds;
    stayers = MEET;
    if (!stays) break;
    last = items[round];
  }
  out[threadIdx.x] = stayers + last;
}
int main() {
  unsigned* items;
  cudaMallocManaged(&items, 256);
  for (int i = 0; i < 3; i++) items[i] = i + 1;
  vote_to_stay<<<1, 32>>>(items, items + 32, 4);
  if (cudaDeviceSynchronize()) return 1;
  printf("%x %x", items[32], items[63]);
}
"""


@pytest.mark.parametrize(
    ("meeting", "printed"), [("__ballot_sync(stayers, stays)", "fffffff1 3"), ("__syncthreads_count(stays)", "1d 3")]
)
def test_lanes_in_their_last_round_meet_those_that_go_on(cuda, target, meeting, printed):
    assert cuda.run(LAST_ROUNDS.replace("MEET", meeting), target).stdout == printed


TWO_ENTRIES = r"""
#include <cstdio>
__global__ void vote_to_stay(const unsigned* items, unsigned* out) {
  unsigned rounds = items[threadIdx.x], stayers = ~0u, hash = 0, round = 0;
  if (threadIdx.x % 2) goto vote;
again:
  hash = hash * 3 + items[round];
vote:
  stayers = __ballot_sync(stayers, round < rounds);
  if (round++ < rounds) goto again;
  out[threadIdx.x] = hash + stayers;
}
int main() {
  unsigned* items;
  cudaMallocManaged(&items, 256);
  for (int i = 0; i < 32; i++) items[i] = i % 3;
  vote_to_stay<<<1, 32>>>(items, items + 32);
  if (cudaDeviceSynchronize()) return 1;
  printf("%x %x", items[32], items[33]);
}
"""


@pytest.mark.parametrize("where", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])
def test_lanes_that_enter_a_loop_at_two_places_meet_in_it(cuda, where):
    assert cuda.run(TWO_ENTRIES, where).stdout == "b6db6db6 24924925"


OVERLAPPING_ARRAYS = r"""
#include <cstdio>
template <class T, int size>
__host__ __device__ void fill(T (&array)[size], const unsigned* in) {
  for (int i = 0; i < size; ++i) array[i] = in[i];
}
template <class T, int size>
__host__ __device__ void fold(unsigned& hash, T (&array)[size]) {
  for (T item : array) hash = hash * 33 + item;
}
__host__ __device__ unsigned mix(const unsigned* in, int t, int at, int value) {
  int a[3];
  short b[7];
  int c[5];
  char d[6];
  fill(a, in + t + 2), fill(b, in + t), fill(c, in + t + 2), fill(d, in + t);
  for (int q = t; q < at; q += 17) a[at % 3] = b[(at + 1) % 7] = c[(at + 2) % 5] = d[(at + 3) % 6] = value;
  unsigned hash = 0;
  fold(hash, a), fold(hash, b), fold(hash, c), fold(hash, d);
  return hash;
}
__global__ void kernel(const unsigned* in, unsigned* out, int at, int value) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  out[t] = mix(in, t, at, value);
}
int main() {
  unsigned *in, right = 0;
  cudaMallocManaged(&in, 512);
  for (int i = 0; i < 64; i++) in[i] = i * 2654435761u;
  kernel<<<1, 32>>>(in, in + 64, 20, 5);
  if (cudaDeviceSynchronize()) return 1;
  for (int t = 0; t < 32; t++) right += in[64 + t] == mix(in, t, 20, 5);
  printf("%u", right);
}
"""


def test_the_same_values_may_fill_several_private_arrays(cuda, target):
    assert cuda.run(OVERLAPPING_ARRAYS, target).stdout == "32"


TWINS = r"""
#include <cstdio>
__global__ void add(int* x) { x[threadIdx.x] += 5; }
__global__ void count(int* x) { atomicAdd(x + threadIdx.x, 1); }
int main() {
  int* x;
  cudaMallocManaged(&x, 128);
  cudaMemset(x, 0, 128);
  add<<<1, dim3(32, 4, 2)>>>(x);
  count<<<1, dim3(32, 4, 2)>>>(x);
  cudaDeviceSynchronize();
  printf("%d\n", x[31]);
}
"""


def test_threads_that_cannot_be_told_apart_act_as_one_unless_counted(cuda):
    assert cuda.run(TWINS, VECTOR).stdout == "13\n"


def test_races_that_cards_win_are_won(cuda, target):
    assert cuda.run(PROGRAMS / "lucky_races.cu", target, flags=FLAGS).stdout == "3 checks\n"


def test_loops_with_a_run_time_step(cuda, target):
    assert cuda.run(PROGRAMS / "strided_loops.cu", target, flags=FLAGS).stdout == "0 wrong\n"
