"""Compare-and-swap retries, whose winners NVIDIA's assembler must not let run ahead."""

import re

import pytest

RETRY_CALL_BARRIER = r"""
#include <cstdio>
__device__ __noinline__ int mix(int n, int k) { return n * k * k + 3; }
__global__ void k(int* total, int* data, int rounds) {
  int own[19];
  for (int i = 0; i < 19; i++) own[i] = data[threadIdx.x + i];
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
    int seen = 0, expected, amount = threadIdx.x + data[0];
    do {
      expected = seen;
      seen = atomicCAS(total + 26672, expected, expected + amount);
    } while (seen != expected);
    own[round % 19] = mix(own[1], round);
    __syncthreads();
    own[round % 19] = mix(own[1], round);
  }
  data[128 + threadIdx.x] = own[rounds];
}
int main() {
  int *total, *data, sum = 0;
  cudaMalloc(&total, 1 << 17), cudaMalloc(&data, 1024);
  cudaMemset(total, 0, 1 << 17), cudaMemset(data, 0, 1024);
  k<<<8, 96>>>(total, data, 5);
  printf("%s ", cudaGetErrorName(cudaMemcpy(&sum, total + 26672, 4, cudaMemcpyDeviceToHost)));
  printf("%d", sum);
}
"""


def test_lanes_that_still_retry_keep_their_address(cuda, target):
    assert cuda.run(RETRY_CALL_BARRIER, target).stdout == f"cudaSuccess {8 * 5 * sum(range(96))}"


def ptx_of(heddle, tmp_path, body, *flags):
    (tmp_path / "k.cu").write_text(
        f"template <class T> __global__ void k(T* p, T x) {{ T seen = *p, old; {body} p[threadIdx.x + 1] = seen; }}\n"
        + "".join(f"template __global__ void k({it}*, {it});" for it in ("int", "unsigned short", "unsigned long long"))
    )
    return heddle("pipeline", "k.cu", "--stage", "ptx", "-arch=sm_80", *flags).stdout


@pytest.mark.parametrize("flags", [[], ["-lineinfo"]])
@pytest.mark.parametrize(
    "loop",
    [
        "do { old = seen; seen = atomicCAS(p, old, T(old * x)); } while (seen != old);",
        "while (x > seen) { old = seen; seen = atomicCAS(p, old, x); if (seen == old) break; }",
        "while (x > seen) { old = seen; seen = atomicCAS(p, old, x); if (seen == old) { p[99] = 1; break; } }",
        "int was; do { was = *(volatile int*)p; } while (atomicCAS((int*)p, was, was * x) != was);",
    ],
    ids=["until it succeeds", "or need not", "two ways out", "reloading"],
)
def test_the_lanes_of_a_retry_meet_after_it(heddle, tmp_path, loop, flags):
    ptx = ptx_of(heddle, tmp_path, loop, *flags)
    steps = re.findall(r"activemask|\.cas\.|bar\.warp\.sync", ptx)
    assert steps == ["activemask", ".cas.", "bar.warp.sync"] * 3


@pytest.mark.parametrize(
    "loop",
    [
        "while (atomicCAS(p, T(0), T(1))) {}",
        "while (atomicCAS(p, x, T(1)) != x) {}",
        "do { old = seen & ~1; seen = atomicCAS(p, old, T(old | 1)); } while (seen != old);",
        "do { old = seen; seen = atomicCAS(p, old, T(old | 1)); } while (seen != old || seen & 1);",
        "do { old = seen; seen = atomicCAS(p, old, old); } while (seen == old);",
        "int i = 0; do { old = seen; seen = atomicCAS(p + (i ^= 1), old, old); } while (seen != old);",
        "do { old = ((volatile T*)p)[1]; seen = atomicCAS(p, old, old); } while (seen != old);",
        'int now = seen, was; do { was = now; asm("and.b32 %0, %0, -2;" : "+r"(was));'
        " now = atomicCAS((int*)p, was, was | 1); } while (now != was);",
    ],
    ids=["lock", "turn", "lock in a bit", "lock by retries", "change", "two places", "another place", "inline mask"],
)
def test_lanes_that_may_wait_for_each_other_are_left_apart(heddle, tmp_path, loop):
    ptx = ptx_of(heddle, tmp_path, loop)
    assert ".cas." in ptx
    assert "bar.warp.sync" not in ptx


def test_a_swap_in_inline_ptx_is_recognised_whatever_its_spelling(heddle, tmp_path):
    swap = 'asm volatile("atom.cas.relaxed.gpu.b32 %0,[%1],%2,%3;" : "=r"(now) : "l"(p), "r"(was), "r"(was * 3));'
    ptx = ptx_of(heddle, tmp_path, f"int now = seen, was; do {{ was = now; {swap} }} while (now != was);")
    assert ptx.count("bar.warp.sync") == 3
