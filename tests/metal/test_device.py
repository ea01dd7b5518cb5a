"""Whole programs, through the driver and the double. `tests/conformance` has many more."""

import os
import sys

import pytest
from support.metal import FOLDER, metal_environment, metal_target
from support.programs import REPOSITORY, Cuda, execute

GEMM = REPOSITORY / "tests" / "conformance" / "gemm"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return lambda source: Cuda(tmp_path_factory.mktemp("metal")).build(source, metal_target())


@pytest.fixture(scope="module")
def program(build):
    return build(FOLDER / "behaviours.cu")


@pytest.fixture(scope="module")
def gemm(build):
    return build(GEMM / "pipelined.cu")


def test_a_kernel_is_compiled_once_for_all_shapes(program):
    result = program.run("shapes", env=metal_environment("verbose"))
    assert (result.stdout, result.stderr) == ("1 33 1024 cudaSuccess\n", "metal double: compiling\n")


def test_comparisons_of_floats_agree_with_the_hosts(program):
    assert program.run("compare").stdout == "0 differences cudaSuccess\n"


def test_only_what_may_be_contracted_is(program):
    assert program.run("contract").stdout == "0x0p+0 0x1p-24 cudaSuccess\n"


def test_the_device_works_again_after_a_fault_and_a_reset(program):
    assert program.run("fault").stdout == "cudaErrorIllegalAddress 1 33 1024 cudaSuccess\n"


def test_more_memory_than_can_be_resident_is_refused(program):
    assert program.run("exhaust").stdout == "cudaSuccess cudaErrorMemoryAllocation 1 33 1024 cudaSuccess\n"


@pytest.mark.parametrize(
    ("environment", "reason"),
    [
        ({"LD_PRELOAD": ""}, "this system has no Metal, which is part of macOS"),
        ({"METAL_DOUBLE": "headless"}, "Metal finds no GPU"),
        ({"METAL_DOUBLE": "intel"}, "Heddle needs an Apple GPU, M1 or later"),
        ({"METAL_DOUBLE": "macos14"}, "Heddle needs macOS 15 or later for Metal"),
    ],
)
def test_a_system_that_will_not_do_is_told_why(program, environment, reason):
    result = program.run("shapes", env=environment)
    assert result.stdout.endswith("cudaErrorNoDevice\n")
    assert result.stderr == f"heddle: HEDDLE_DEVICE is 'metal', but {reason}; unset it to run on the CPU\n"


def test_a_recovered_gemm_takes_matmul2d(gemm):
    result = gemm.run(256, 384, 320, env={"HEDDLE_TENSOR_DIAG": "1"})
    assert f"256\t384\t320\t{result.stdout.split()[-1]}" in (GEMM / "expected.tsv").read_text()
    assert "recovered GEMM" in result.stderr


@pytest.mark.parametrize(
    ("scenario", "complaint"),
    [("macos15", None), ("miscalculates", "gives wrong sums"), ("changed-headers", "does not compile")],
)
def test_without_a_sound_matmul2d_the_exact_kernel_runs(gemm, scenario, complaint):
    size = 128, 128, 64
    result = gemm.run(*size, env={"HEDDLE_TENSOR_DIAG": "1", "METAL_DOUBLE": scenario})
    usual = gemm.run(*size, env={"HEDDLE_TENSOR_DIAG": "1"})
    assert result.stdout == usual.stdout
    assert "recovered GEMM" in usual.stderr and "recovered GEMM" not in result.stderr
    said = [line for line in result.stderr.splitlines() if "matmul2d" in line]
    line = f"heddle: Metal's matmul2d {complaint} here, so matrix products take slower kernels; please report it"
    assert said == ([line] if complaint else [])


@pytest.mark.parametrize("has_compiler", [True, False])
def test_kernels_are_precompiled_where_apples_compiler_is(cuda, has_compiler):
    tools = {"PATH": f"{FOLDER / 'tools'}:{os.environ['PATH']}", "METAL_DOUBLE": "" if has_compiler else "no-compiler"}
    # The two builds differ in their text, since the cache does not know which tools there are.
    source = f"""#include <stdio.h>
        __global__ void hello() {{ printf("{has_compiler}\\n"); }}
        int main() {{ hello<<<1, 1>>>(); return cudaDeviceSynchronize(); }}"""
    program = cuda.build(source, metal_target(), env=tools)
    for scenario, is_loaded in (("verbose", has_compiler), ("verbose,foreign-library", False)):
        result = program.run(env={"METAL_DOUBLE": scenario})
        assert result.stdout == f"{has_compiler}\n"
        assert result.stderr == f"metal double: {'loading' if is_loaded else 'compiling'}\n"


def test_python_kernels_run():
    result = execute([sys.executable, FOLDER / "scale.py"], env=metal_environment("verbose"))
    assert (result.stdout, result.stderr) == ("[0.0, 2.5, 5.0]\n", "metal double: compiling\n")
