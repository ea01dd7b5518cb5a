"""Each program's `.out` is what it printed when built by nvcc and run on an NVIDIA card."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.programs import VECTOR

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.cu"))
CORE_PROGRAMS = [program for program in PROGRAMS if program.name.startswith("core_")]


def flags_for(program: Path) -> list[str]:
    _, _, own_flags = program.read_text().partition("\n")[0].partition("// flags:")
    return ["-std=c++17", "-O2", "-arch=sm_80", *own_flags.split()]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_prints_what_it_does_under_nvcc(cuda, target, program):
    if target == VECTOR and program not in CORE_PROGRAMS:
        target = replace(target, engine="auto")  # Some of their kernels cannot run in lockstep.
    result = cuda.run(program, target, flags=flags_for(program))
    assert result.stdout == program.with_suffix(".out").read_text()


@pytest.mark.parametrize("program", CORE_PROGRAMS, ids=lambda path: path.stem)
def test_core_kernels_take_the_vector_engine_unasked(heddle, program):
    kernels = json.loads(heddle("explain", program, *flags_for(program), "--json").stdout)["kernels"]
    assert kernels
    assert {kernel["name"]: kernel["reason"] for kernel in kernels if kernel["engine"] != "vector"} == {}
