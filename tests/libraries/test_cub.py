"""Heddle's part of CUB, and the whole of CCCL where the user brings it."""

import os
from pathlib import Path

import pytest
from support.programs import CPU, GPU, REPOSITORY

ALGORITHMS = Path(__file__).with_name("programs") / "cub_algorithms.cu"
CONFORMANCE = sorted((REPOSITORY / "tests/conformance/programs").glob("cub_*.cu"))
# The Makefile installs it there.
WITH_CCCL = {"HEDDLE_CCCL": os.environ.get("CCCL_PREFIX") or str(REPOSITORY / "build" / "cccl")}

each_device = pytest.mark.parametrize("target", [CPU, pytest.param(GPU, marks=pytest.mark.gpu)], ids=["cpu", "gpu"])


@each_device
def test_algorithms_agree_with_the_standard_library(cuda, target):
    built = cuda.run(ALGORITHMS, target, flags=["-O1", "-DWITH_LOOK_BACK", "-Werror=all-warnings"])
    assert built.stdout == "55 checks\n"


@each_device
@pytest.mark.parametrize("program", CONFORMANCE, ids=lambda path: path.stem)
def test_conformance_with_cccl(cuda, target, program):
    result = cuda.run(program, target, flags=["-std=c++17", "-O2"], env=WITH_CCCL)
    assert result.stdout == program.with_suffix(".out").read_text()


@each_device
def test_thrust_and_libcudacxx_with_cccl(cuda, target):
    source = r"""
        #include <cuda/std/array>
        #include <thrust/device_vector.h>
        #include <thrust/scan.h>
        int main() {
          thrust::device_vector<long long> ones(1000000, cuda::std::array<int, 1>{1}[0]);
          thrust::inclusive_scan(ones.begin(), ones.end(), ones.begin());
          printf("%lld\n", (long long)ones.back());
        }
    """
    assert cuda.run(source, target, flags=["-rdc=true"], env=WITH_CCCL).stdout == "1000000\n"


def test_statements_are_chosen_by_target_and_a_kernel_knows_its_own(cuda):
    source = r"""
        #include <cstdio>
        #include <nv/target>
        __host__ __device__ void say() {
          NV_IF_TARGET(NV_PROVIDES_SM_70, (printf("%d ", 70);))
          NV_IF_TARGET(NV_PROVIDES_SM_80, (printf("80 ");))
          NV_IF_TARGET(NV_IS_HOST, (printf("host ");), (printf("device ");))
        }
        __global__ void speak() { say(); }
        int main() {
          cudaFuncAttributes attributes;
          speak<<<1, 1>>>(), cudaDeviceSynchronize(), say(), cudaFuncGetAttributes(&attributes, speak);
          printf("%d", attributes.ptxVersion);
        }
    """
    assert cuda.run(source, flags=["-arch=sm_75"]).stdout == "70 device host 75"


def test_doctor_says_how_to_bring_cccl(heddle, tmp_path):
    assert "set HEDDLE_CCCL" in heddle("doctor").stdout
    wrong = heddle("doctor", env={"HEDDLE_CCCL": str(tmp_path)}, check=False)
    assert (wrong.returncode, "does not hold Thrust" in wrong.stdout) == (1, True)
