"""Each program's `.out` is what it printed when built by nvcc and run on an NVIDIA card."""

import json
import re
from pathlib import Path

import pytest
from support.metal import metal_target
from support.programs import CPU, FIBER, GPU, VECTOR, VULKAN, VULKAN_GPU

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.cu"))
CORE_PROGRAMS = [program for program in PROGRAMS if program.name.startswith("core_")]
REFUSED_AS_SHADERS = {
    "lang_dispatch_shapes": "a virtual call or a call through a pointer",
    "lang_groups_tiles": "a barrier across the grid",
    "lang_recursion_heap": "recursion",
}

each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)


def flags_for(program: Path) -> list[str]:
    _, _, own_flags = program.read_text().partition("\n")[0].partition("// flags:")
    return ["-std=c++17", "-O2", "-arch=sm_80", *own_flags.split()]


def check_shaders(built, program, target):
    result = built.on(target).run(check=program.stem not in REFUSED_AS_SHADERS)
    if construct := REFUSED_AS_SHADERS.get(program.stem):
        assert re.search(rf"cannot run on {target.device}: it has {construct} at .*{program.name}:\d+\n", result.stderr)
        assert "cudaErrorNotSupported" in result.stdout
    else:
        assert result.stdout == program.with_suffix(".out").read_text()


@each_program
def test_on_the_vector_engine(cuda, program):
    target = VECTOR if program in CORE_PROGRAMS else CPU  # Some kernels of the others cannot run in lockstep.
    assert cuda.run(program, target, flags=flags_for(program)).stdout == program.with_suffix(".out").read_text()


@each_program
def test_on_fibers_lavapipe_and_the_model_of_metal(cuda, program):
    built = cuda.build(program, FIBER, flags=flags_for(program), env={"HEDDLE_TARGETS": "cpu,metal,vulkan"})
    assert built.run().stdout == program.with_suffix(".out").read_text()
    check_shaders(built, program, VULKAN)
    check_shaders(built, program, metal_target())


@each_program
def test_the_checker_raises_no_false_alarm(cuda, program):
    result = cuda.run(program, CPU, flags=[*flags_for(program), "--check"], check=False)
    errors = re.findall(r"(\w+\.cu:\d+): error: .*\[(.*)\]", result.stderr)
    assert errors == ([("habit_volatile_warp.cu:13", "race")] if program.stem == "habit_volatile_warp" else [])
    assert (result.returncode, result.stdout) == (len(errors), program.with_suffix(".out").read_text())


@pytest.mark.gpu
@each_program
def test_on_a_card_through_both_its_drivers(cuda, program):
    built = cuda.build(program, GPU, flags=flags_for(program), env={"HEDDLE_TARGETS": "cuda,vulkan"})
    assert built.run().stdout == program.with_suffix(".out").read_text()
    check_shaders(built, program, VULKAN_GPU)


@pytest.mark.parametrize("program", CORE_PROGRAMS, ids=lambda path: path.stem)
def test_core_kernels_take_the_vector_engine_unasked(heddle, program):
    kernels = json.loads(heddle("explain", program, *flags_for(program), "--json").stdout)["kernels"]
    assert kernels
    assert {kernel["name"]: kernel["reason"] for kernel in kernels if kernel["engine"] != "vector"} == {}
