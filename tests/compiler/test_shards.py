import os

from support.programs import HEDDLE, execute

from heddle.objects import read_object

KERNELS = 40
SOURCE = """
#include <cstdio>
static __device__ int total;
__device__ int* place = &total;
__device__ const int* seen;
__constant__ int scale = 3;
static __device__ const int table[4] = {5, 6, 7, 8};

static __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

template <int N> static __global__ void step(int n) {
  __shared__ float tile[32];
  tile[threadIdx.x] = threadIdx.x * (N + 0.5f);
  __syncthreads();
  atomicAdd(N % 2 ? &total : place, (int)(2 * tile[threadIdx.x ^ 1]) * scale + fibonacci(n) + table[n % 4]);
  if (threadIdx.x == 0 && N == 0) seen = table;
  if (threadIdx.x == 0 && seen != table) printf("another table .L1\\n");
  if (threadIdx.x == 0 && N == 7) printf("seven .L1\\n");
}
template <int N> static void steps() {
  if constexpr (N > 0) steps<N - 1>();
  step<N><<<1, 32>>>(3);
}
int ENTRY() {
  int found = 0;
  steps<COUNT - 1>();
  cudaMemcpyFromSymbol(&found, total, sizeof found);
  printf("%d\\n", found);
  return cudaGetLastError();
}
""".replace("COUNT", str(KERNELS))
OUTPUT = f"seven .L1\n{sum(3 * lane * (2 * n + 1) + 2 + 8 for n in range(KERNELS) for lane in range(32))}\n"


def test_shards_share_variables_and_copy_functions(cuda):
    program = cuda.build(SOURCE, flags=["-DENTRY=main"])
    assert program.run().stdout == OUTPUT
    assert b".shard1" in program.path.read_bytes()


def test_a_function_whose_address_is_taken_is_not_copied(cuda):
    program = cuda.build(SOURCE + "__device__ int (*chosen)(int) = fibonacci;", flags=["-DENTRY=main"])
    assert program.run().stdout == OUTPUT
    assert b".shard1" not in program.path.read_bytes()


def test_the_object_hides_its_kernels_and_is_the_same_on_one_core(tmp_path):
    (tmp_path / "many.cu").write_text(SOURCE)
    for name, start in (("all.o", []), ("one.o", ["taskset", "-c", str(min(os.sched_getaffinity(0)))])):
        execute([*start, *HEDDLE, "cc", "-c", "many.cu", "-o", name], cwd=tmp_path, env={"HEDDLE_TARGETS": "cpu"})
    code = (tmp_path / "all.o").read_bytes()
    assert code == (tmp_path / "one.o").read_bytes()
    contents = read_object(code)
    assert not [name for name in contents.defined | contents.undefined if "step" in name or "total" in name]


def test_an_error_in_a_shard_keeps_its_place(heddle, tmp_path):
    large = "__global__ void large(char* p) { __shared__ char a[60000]; a[*p] = 1; *p = a[p[1]]; }"
    (tmp_path / "many.cu").write_text(large + SOURCE)
    said = heddle("cc", "-c", "many.cu", env={"HEDDLE_TARGETS": "cpu"}, check=False).stderr
    assert "many.cu:1: error: the kernel declares 60000 bytes of shared memory" in said
