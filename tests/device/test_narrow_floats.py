"""half, bfloat16 and fp8 give the correctly rounded result, with or without an instruction for it."""

import platform
import re

import pytest
from support.device import ON_EACH_DEVICE, PROGRAMS, assert_all_ok
from support.programs import GPU, execute

from heddle.frontend.cuda.tools import host_toolchain
from heddle.paths import INCLUDE

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", INCLUDE]


@ON_EACH_DEVICE
@pytest.mark.parametrize(
    ("program", "architecture"),
    [("half_precision", 80), ("half_math", 90), ("eight_bit_floats", 80), ("eight_bit_floats", 90)],
)
def test_device_results_match_the_definitions(cuda, device, program, architecture):
    assert_all_ok(cuda.run(PROGRAMS / f"{program}.cu", device, flags=[f"-arch=sm_{architecture}"]).stdout)


@pytest.mark.gpu
@pytest.mark.parametrize("architecture", [50, 90])
def test_other_architectures_match_the_definitions(cuda, architecture):
    assert_all_ok(cuda.run(PROGRAMS / "half_precision.cu", GPU, flags=[f"-arch=sm_{architecture}"]).stdout)


@pytest.mark.parametrize("program", ["half_precision", "eight_bit_floats"])
def test_host_compiler_results_match_the_definitions(tmp_path, program):
    source = ["-x", "c++", "-std=c++11", PROGRAMS / f"{program}.cu"]
    execute([*host_toolchain().driver(), *STRICT, *source, "-o", tmp_path / "host"])
    assert_all_ok(execute([tmp_path / "host"]).stdout)


def test_c_sees_the_raw_structs():
    source = "#include <cuda_fp8.h>\n__half_raw a = {1}; __nv_bfloat162_raw b = {2, 3}; __nv_fp8_storage_t c;\n"
    assert execute([*host_toolchain().clang(), *STRICT, "-x", "c", "-fsyntax-only", "-"], stdin=source).stderr == ""


def test_threads_exchange_and_accumulate(cuda, target):
    assert cuda.run(PROGRAMS / "half_threads.cu", target).stdout == "66 63 96 -192\n" * 2


@ON_EACH_DEVICE
def test_products_fuse_with_sums_unless_told_not_to(cuda, device):
    source = """
        #include <cuda_fp16.h>
        __global__ void square(half a, half b, half c, half one, half2 x, half2 y) {
          printf("%g %g %g", float(a * a - one), float(__hmul_rn(b, c) - one), __high2float(y - x * x));
        }
        int main() {
          half a = 1 + 0x1p-10f, one = 1;
          square<<<1, 1>>>(a, a, a, 1 + 0x1p-9f, half2(one, a), half2(one, 1 + 0x1p-9f));
          return cudaDeviceSynchronize();
        }
    """
    fused, apart = cuda.build(source, device), cuda.build(source, device, flags=["-fmad=false"])
    assert (fused.run().stdout, apart.run().stdout) == ("9.53674e-07 0 -9.53674e-07", "0 0 0")


def test_switches_leave_room_for_a_programs_own_definitions(heddle, tmp_path):
    (tmp_path / "own.cu").write_text("""
        #include <cuda_fp8.h>
        struct half {};
        struct nv_bfloat16 {};
        __device__ int operator+(const __half&, const __half&);
        __device__ int operator*(const __half2&, const __half2&);
        __device__ int operator<(const __nv_bfloat16&, const __nv_bfloat16&);
        __device__ int operator-(const __nv_bfloat162&);
        static_assert(!__is_constructible(__half, float) && !__is_constructible(float, __nv_bfloat16), "");
        static_assert(!__is_constructible(float, __nv_fp8_e4m3) && __is_constructible(__nv_fp8_e4m3, float), "");
    """)
    parts = "HALF_CONVERSIONS HALF_OPERATORS HALF2_OPERATORS FP8_CONVERSION_OPERATORS"
    parts += " BFLOAT16_CONVERSIONS BFLOAT16_OPERATORS BFLOAT162_OPERATORS"
    switches = ["-DCUDA_NO_HALF", "-DCUDA_NO_BFLOAT16", *(f"-D__CUDA_NO_{part}__" for part in parts.split())]
    assert heddle("cc", "-c", "own.cu", *switches).stderr == ""


def test_each_target_uses_its_own_instructions(heddle, tmp_path):
    (tmp_path / "scale.cu").write_text("""
        #include <cuda_bf16.h>
        __global__ void scale(half2* x, nv_bfloat162* y) {
          x[threadIdx.x] = __hfma2(x[threadIdx.x], x[64], x[65]);
          y[threadIdx.x] += y[64];
        }
    """)
    ptx = heddle("pipeline", "scale.cu", "--stage", "ptx").stdout
    assert re.findall(r"\S+f16\S*", ptx) == ["fma.rn.f16x2", "fma.rn.bf16x2"]
    if platform.machine() == "x86_64":
        assembly = heddle("pipeline", "scale.cu", "--stage", "asm", env={"HEDDLE_CPU": "x86-64-v3"}).stdout
        assert re.search(r"vcvtps2ph\s+\$4, %ymm", assembly)
        assert "call" not in assembly
