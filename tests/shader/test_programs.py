"""Programs that check themselves, on each shader device, and on the CPU's fibers, which define their meaning."""

from pathlib import Path

import pytest
from support.metal import metal_target
from support.programs import FIBER, GPU, VULKAN, VULKAN_GPU

PROGRAMS = Path(__file__).with_name("programs")
CHECKS = {"waiting": 7, "values": 5}
BARE = "warps,float64,atomic_64,float_atomics,division_32,clock"


@pytest.mark.parametrize(("name", "checks"), CHECKS.items())
def test_all_devices_agree_with_the_host(cuda, name, checks):
    program = cuda.build(
        PROGRAMS / f"{name}.cu", FIBER, flags=["-std=c++17"], env={"HEDDLE_TARGETS": "cpu,metal,vulkan"}
    )
    assert program.run().stdout == f"{checks} checks\n"
    assert program.on(VULKAN).run().stdout == f"{checks} checks\n"
    assert program.on(VULKAN).run(env={"HEDDLE_SHADER_WITHOUT": BARE}).stdout == f"{checks} checks\n"
    assert program.on(metal_target()).run().stdout == f"{checks} checks\n"


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "checks"), CHECKS.items())
def test_a_card_agrees_through_both_its_drivers(cuda, name, checks):
    program = cuda.build(PROGRAMS / f"{name}.cu", GPU, flags=["-std=c++17"], env={"HEDDLE_TARGETS": "cuda,vulkan"})
    assert program.run().stdout == f"{checks} checks\n"
    assert program.on(VULKAN_GPU).run().stdout == f"{checks} checks\n"
    assert program.on(VULKAN_GPU).run(env={"HEDDLE_SHADER_WITHOUT": BARE}).stdout == f"{checks} checks\n"
