"""Blocks, warps and lanes that spin until another lets them go on."""

import pytest

SOURCE = "waiting.cu"


def test_waits_end(build, target, case):
    assert build(SOURCE, target).run(case).stdout == "passed\n"


@pytest.mark.parametrize("threads", ["1", "5"])
def test_any_number_of_workers_will_do(build, case, threads):
    assert build(SOURCE).run(case, env={"HEDDLE_THREADS": threads}).stdout == "passed\n"


def test_only_lanes_that_wait_for_their_own_warp_need_fibers(engines):
    chosen = engines(SOURCE)
    assert len(chosen) == 11
    assert chosen == {name: name.partition("_")[0] for name in chosen}
