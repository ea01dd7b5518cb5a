"""Inline PTX in whole programs. Each program checks its instructions against host code."""

import re
from pathlib import Path

import pytest
from support.programs import CPU, GPU

PROGRAMS = Path(__file__).parent / "inline_ptx"


@pytest.mark.parametrize("name", sorted(path.stem for path in PROGRAMS.glob("*.cu")))
def test_instructions_match_the_host_reference(cuda, target, name):
    output = cuda.run(PROGRAMS / f"{name}.cu", target, flags=["-arch=sm_90"]).stdout
    assert re.fullmatch(r"[1-9]\d+ cases, 0 wrong\n", output), output


WATCHED_VECTORS = r"""
    #include <cstdio>
    __global__ void watch(ulonglong2* wide, uint2* narrow, int* torn) {
      wide += threadIdx.x, narrow += threadIdx.x;
      for (unsigned long long a = 0, b, i = 0; i < ROUNDS; i++) {
        unsigned c, d;
        if (blockIdx.x % 2) {
          asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %1};" ::"l"(wide), "l"(i) : "memory");
          asm volatile("st.volatile.v2.u32 [%0], {%1, %1};" ::"l"(narrow), "r"(unsigned(i)) : "memory");
        } else {
          asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];" : "=l"(a), "=l"(b) : "l"(wide) : "memory");
          asm volatile("ld.acquire.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(c), "=r"(d) : "l"(narrow) : "memory");
          if (a != b || c != d) atomicAdd(torn, 1);
        }
      }
    }
    int main() {
      int* memory;
      cudaMallocManaged(&memory, 4096), cudaMemset(memory, 0, 4096);
      watch<<<2, 2>>>((ulonglong2*)(memory + 4), (uint2*)(memory + 512), memory), cudaDeviceSynchronize();
      printf("%d torn, %d\n", *memory, memory[10]);
    }
"""


def test_a_vector_that_other_threads_watch_moves_whole(cuda, target):
    assert cuda.run(WATCHED_VECTORS, target, flags=["-DROUNDS=1000000"]).stdout == "0 torn, 999999\n"


@pytest.mark.parametrize("target", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])
def test_one_warp_signals_another_through_a_named_barrier(cuda, target):
    source = r"""
        #include <cstdio>
        __global__ void relay() {
          __shared__ int mail[32];
          int value = threadIdx.x, count = 0;
          if (threadIdx.x >= 64) return;
          asm volatile("{ .reg .pred sends; setp.ge.u32 sends, %0, 32;"
                       "@sends st.u32 [%2], %0; @sends bar.arrive 2, 64;"
                       "@!sends bar.sync 2, 64; @!sends ld.u32 %0, [%2];"
                       "bar.red.popc.u32 %1, 3, 64, sends; }"
                       : "+r"(value), "=r"(count) : "l"(&mail[threadIdx.x % 32]) : "memory");
          if (threadIdx.x == 5) printf("%d %d\n", value, count);
        }
        int main() {
          relay<<<1, 96>>>();
          return cudaDeviceSynchronize();
        }
    """
    assert cuda.run(source, target).stdout == "37 32\n"


def test_a_guarded_trap_stops_only_the_launch_that_takes_it(cuda, target):
    source = r"""
        #include <cstdio>
        __global__ void check(int limit) {
          asm volatile("{ .reg .pred p; setp.ge.s32 p, %0, %1; @p trap; }" :: "r"(threadIdx.x), "r"(limit));
        }
        int main() {
          for (int limit = 64; limit >= 63; limit--) {
            check<<<1, 64>>>(limit);
            puts(cudaDeviceSynchronize() == cudaSuccess ? "ran" : "stopped");
          }
        }
    """
    assert cuda.run(source, target).stdout == "ran\nstopped\n"


def test_an_unknown_instruction_is_named_with_its_line(heddle, tmp_path):
    (tmp_path / "bad.cu").write_text(
        '__global__ void kernel(int* p) {\n  asm("frob.b32 %0;" : "=r"(*p));\n}\nint main() {}\n'
    )
    result = heddle("cc", "bad.cu", "-o", "bad", check=False)
    assert result.returncode == 1
    assert re.search(r"bad\.cu:2:\d+: error: the PTX instruction `frob\.b32` is not supported", result.stderr)
    assert not (tmp_path / "bad").exists()


def test_old_warp_instructions_need_no_mask_on_any_architecture(cuda, target):
    source = r"""
        __global__ void scan() {
          int sum = threadIdx.x + 1, large = 0;
          for (int step = 1; step < 32; step *= 2)
            asm volatile("{ .reg .s32 low; .reg .pred p; shfl.up.b32 low|p, %0, %1, 0; @p add.s32 %0, %0, low; }"
                         : "+r"(sum) : "r"(step));
          asm volatile("{ .reg .pred p; setp.gt.s32 p, %1, 500; vote.ballot.b32 %0, p; }" : "=r"(large) : "r"(sum));
          if (threadIdx.x == 9) printf("%d %x", sum, large);
        }
        int main() { scan<<<1, 32>>>(); return cudaDeviceSynchronize(); }
    """
    assert cuda.run(source, target).stdout == "55 80000000"
