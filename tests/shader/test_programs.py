"""Programs that check themselves, on each shader device, and on the CPU's fibers, which define their meaning."""

from pathlib import Path

import pytest
from support.metal import metal_target
from support.programs import FIBER, GPU, VULKAN, VULKAN_GPU

PROGRAMS = Path(__file__).with_name("programs")
BARE = "warps,float64,atomic_64,float_atomics,division_32,clock"

each_program = pytest.mark.parametrize(("name", "common", "checks"), [("waiting", 10, 12), ("values", 8, 8)])


def build(cuda, name, target, targets):
    return cuda.build(PROGRAMS / f"{name}.cu", target, flags=["-std=c++17"], env={"HEDDLE_TARGETS": targets})


@each_program
def test_all_devices_agree_with_the_host(cuda, name, common, checks):
    program = build(cuda, name, FIBER, "cpu,metal,vulkan")
    assert program.run().stdout == f"{common} checks\n"
    for target in (VULKAN, VULKAN.with_variables(HEDDLE_SHADER_WITHOUT=BARE), metal_target()):
        assert program.on(target).run("all").stdout == f"{checks} checks\n"


@pytest.mark.gpu
@each_program
def test_a_card_agrees_through_both_its_drivers(cuda, name, common, checks):
    program = build(cuda, name, GPU, "cuda,vulkan")
    assert program.run().stdout == f"{common} checks\n"
    for target in (VULKAN_GPU, VULKAN_GPU.with_variables(HEDDLE_SHADER_WITHOUT=BARE)):
        assert program.on(target).run("all").stdout == f"{checks} checks\n"
