"""Cooperative launches and the grid's barrier."""

import pytest

SOURCE = "grid.cu"


def test_cooperative_launch(build, target, case):
    assert build(SOURCE, target).run(case).stdout == "passed\n"


@pytest.mark.parametrize("threads", ["1", "5"])
def test_any_number_of_workers_will_do(build, case, threads):
    assert build(SOURCE).run(case, env={"HEDDLE_THREADS": threads}).stdout == "passed\n"


def test_the_barrier_keeps_a_kernel_on_the_vector_engine(engines):
    assert set(engines(SOURCE).values()) == {"vector"}


def test_a_plain_launch_fails_instead_of_hanging(build, target):
    result = build(SOURCE, target).run("a_plain_launch_cannot_synchronise_its_grid")
    assert result.stdout == "passed\n"
    assert target.device != "cpu" or "was not launched with cudaLaunchCooperativeKernel" in result.stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a_block_that_never_arrives", "waits at the grid's barrier for a block that has ended"),
        ("a_fault_ends_the_blocks_that_wait", "in block [17,0,0], used an illegal address"),
    ],
)
def test_a_barrier_that_cannot_open_is_explained(build, name, message):
    result = build(SOURCE).run(name)
    assert result.stdout == "passed\n"
    assert message in result.stderr
