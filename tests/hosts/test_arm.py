"""Programs built for AArch64 Linux, run under QEMU. docs/hosts.md says how to run many more so."""

from pathlib import Path

import pytest
from hosts.emulated import APPLES_PAGES, ARM, QEMU
from support.programs import CPU, FIBER, REPOSITORY, VECTOR, execute

CONFORMANCE = REPOSITORY / "tests/conformance/programs"
PROGRAMS = Path(__file__).with_name("programs")
ON_FIBERS_TOO = ("core_barrier_votes", "core_warp_primitives")
BUILDS = [(path.stem, VECTOR) for path in sorted(CONFORMANCE.glob("core_*.cu"))]
BUILDS += [(name, FIBER) for name in ON_FIBERS_TOO]


def run(program, *arguments):
    return execute([*QEMU, program.path, *arguments], env={"HEDDLE_DEVICE": "cpu", **APPLES_PAGES}, timeout=120)


@pytest.mark.parametrize(("name", "engine"), BUILDS, ids=lambda value: getattr(value, "engine", value))
def test_core_programs_print_what_they_do_under_nvcc(cuda, name, engine):
    source = CONFORMANCE / f"{name}.cu"
    _, _, flags = source.read_text().partition("\n")[0].partition("// flags:")
    program = cuda.build(source, engine, flags=["-std=c++17", *flags.split()], env={**ARM, "HEDDLE_VERIFY": ""})
    assert run(program).stdout == source.with_suffix(".out").read_text()


def test_kernels_follow_the_hosts_types_but_not_its_rounding_and_their_faults_are_caught(cuda):
    program = cuda.build(PROGRAMS / "host_abi.cu", FIBER, flags=["-std=c++17", "-ccbin", "aarch64-linux-gnu-g++"])
    assert run(program).stdout.splitlines() == [
        "host still rounds up: 1",
        *["char 200 from 0, 24 bytes, sum 948, long -5"] * 2,
        "rounded 0x1p+0, tiny 0x1p-127, least 1",
        "kept 277 1789",
    ]
    for fault, message in [("address", "used an illegal address (0x10)"), ("overflow", "overflowed its stack")]:
        result = run(program, fault)
        assert result.stdout == "cudaErrorIllegalAddress\n" and message in result.stderr


LOADER = r"""
#include <cuda.h>
#include <stdio.h>
int main(int, char** arguments) {
  CUcontext context; CUmodule module; CUfunction function;
  float least_normal = 0x1p-126f;
  void* parameters[] = {&least_normal};
  return cuInit(0) || cuCtxCreate(&context, 0, 0) || cuModuleLoad(&module, arguments[1]) ||
         cuModuleGetFunction(&function, module, "halve") ||
         cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, 0) || cuCtxSynchronize();
}
"""


def test_a_loaded_module_calls_the_runtime_and_flushes_denormals_if_asked(cuda, heddle, tmp_path):
    (tmp_path / "loader.cpp").write_text(LOADER)
    (tmp_path / "k.cu").write_text('extern "C" __global__ void halve(float x) { printf("%a %a\\n", x, x * 0.5f); }')
    heddle("cc", "-std=c++17", "-fatbin", "-ftz=true", "k.cu", env={**ARM, "HEDDLE_TARGETS": "cpu"})
    loader = cuda.build(tmp_path / "loader.cpp", CPU, flags=["-lcuda"], env=ARM)
    assert run(loader, tmp_path / "k.fatbin").stdout == "0x1p-126 0x0p+0\n"
