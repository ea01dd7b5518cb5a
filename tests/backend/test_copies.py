"""Assignments of structs, and initialised arrays."""

import re

import pytest

SHAPES = r"""
#include <cstdio>
#include <cstring>
template <class Word, int count> struct Record { Word words[count]; };
__device__ const Record<int, 40> table = {{5, 4, 3, 2, 1}};

template <class R> __global__ void shuffle(R* records, int n, int fill) {
  __shared__ R shared[4];
  const int t = threadIdx.x;
  R own = {}, filled;
  memset(&filled, fill, sizeof filled);
  filled.words[n] = own.words[t];
  own.words[n] = t + 1;
  shared[t] = records[t];
  __syncthreads();
  records[4 + t] = shared[3 - t], records[8 + t] = own, records[12 + t] = filled;
  records[t] = records[t + n - 1];
}
__global__ void from_table(Record<int, 40>* out) { *out = table; }

template <class Word, int count> void check() {
  using R = Record<Word, count>;
  R *records, expected[17] = {};
  cudaMallocManaged(&records, sizeof expected);
  for (int r = 0; r < 17; r++)
    for (int i = 0; i < count; i++) expected[r].words[i] = records[r].words[i] = Word(r * 31 + i + 1);
  for (int t = 0; t < 4; t++) {
    expected[4 + t] = expected[3 - t], expected[8 + t] = {}, expected[8 + t].words[1] = t + 1;
    memset(&expected[12 + t], 7, sizeof(R));
    expected[12 + t].words[1] = 0;
  }
  shuffle<<<1, 4>>>(records, 1, 7);
  cudaDeviceSynchronize();
  printf("%d ", !memcmp(records, expected, sizeof expected));
}
int main() {
  check<char, 13>(), check<char, 131>(), check<short, 100>(), check<int, 6>(), check<int, 31>();
  check<int, 32>(), check<int, 45>(), check<double, 9>(), check<double, 129>();
  Record<int, 40>* out;
  cudaMallocManaged(&out, sizeof *out);
  memset(out, 1, sizeof *out);
  from_table<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  printf("%d %d\n", out->words[1], out->words[39]);
}
"""


def test_every_byte_arrives_and_no_other_changes(cuda, target):
    assert cuda.run(SHAPES, target).stdout == "1 " * 9 + "4 0\n"


@pytest.mark.parametrize("flags", [[], ["-lineinfo"]])
@pytest.mark.parametrize(
    ("statement", "accesses"),
    [
        ("using R = Record<6>; ((R*)out)[t] = ((R*)in)[t];", "l" * 6 + "s" * 6),
        ("using R = Record<50>; ((R*)out)[t] = ((R*)in)[t];", "l" * 16 + "s" * 16 + "llss"),
        ("((Record<50>*)out)[t] = {};", "s" * 18),
        ("stored[1] = {};", "s" * 18),
        ("stored[1] = *(Record<50>*)in;", "l" * 16 + "s" * 16 + "llss"),
        ("*(Record<50>*)out = stored[1];", "l" * 16 + "s" * 16 + "llss"),
        ("__shared__ Record<50> both[2]; both[1] = {}; __syncthreads(); *out = both[t].words[t];", "s"),
        ("int counts[48] = {}; counts[t] = 1; *out = counts[*in];", "ls"),
    ],
)
def test_a_card_moves_whole_words_and_loads_them_first(heddle, tmp_path, statement, accesses, flags):
    (tmp_path / "k.cu").write_text(
        "template <int n> struct Record { int words[n]; };\n__device__ Record<50> stored[2];\n"
        f"__global__ void k(int* out, const int* in) {{ int t = threadIdx.x; {statement} }}"
    )
    ptx = heddle("pipeline", "k.cu", "--stage", "ptx", *flags).stdout
    assert "".join(re.findall(r"([ls])[dt]\.global", ptx)) == accesses
    assert not re.search(r"\t(ld|st)\.\S*\.b8|call", ptx)


def test_short_arrays_are_not_padded_in_a_recursion(heddle, tmp_path):
    (tmp_path / "k.cu").write_text("""__device__ int walk(int* above, int n) {
      int a[3] = {n, 1, 2}, b[3] = {3, n, 4};
      return n ? walk(a, n / 2) * walk(b, n / 3) + above[n % 3] : 1;
    }
    __global__ void k(int* out) { *out = walk(out, *out); }""")
    assert re.findall(r"__local_depot\d+\[(\d+)\]", heddle("pipeline", "k.cu", "--stage", "ptx").stdout) == ["24"]


def test_small_variables_are_not_padded(heddle, tmp_path):
    (tmp_path / "k.cu").write_text("""struct Box { int value; };
    __device__ __noinline__ void fill(Box* a, Box* b, int n) { (n ? a : b)->value = n; if (n > 1) fill(b, a, n / 2); }
    __global__ void k(int* out) { Box a = {}, b = {}; fill(&a, &b, *out); *out = a.value + b.value; }""")
    assert re.findall(r"__local_depot\d+\[(\d+)\]", heddle("pipeline", "k.cu", "--stage", "ptx").stdout) == ["8"]
