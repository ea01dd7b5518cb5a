"""Graphs, stream capture and stream-ordered allocation."""

from support.programs import CPU

SOURCE = "graphs.cu"


def test_graphs(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"


def test_graphs_on_a_logical_device(build, case):
    assert build(SOURCE, CPU).run(case, env={"HEDDLE_LOGICAL_DEVICES": "2"}).stdout == "passed\n"
