"""Many host threads at once, and long runs."""

import pytest
from support.programs import CPU, FIBER, GPU, VULKAN_GPU

SOURCE = "load.cu"


def test_load(build, case):
    assert build(SOURCE, CPU).run(case).stdout == "passed\n"


CROWDED = {
    "fibers": FIBER.with_variables(HEDDLE_THREADS="7"),
    "gpu": pytest.param(GPU, marks=pytest.mark.gpu),
    "vulkan-gpu": pytest.param(VULKAN_GPU, marks=pytest.mark.gpu),
}


@pytest.mark.parametrize("place", CROWDED.values(), ids=CROWDED)
@pytest.mark.parametrize("sharing", ["make_use_and_destroy_everything", "share_streams_and_events"])
def test_sixteen_threads(build, place, sharing):
    assert build(SOURCE, place).run(f"sixteen_threads_{sharing}").stdout == "passed\n"
