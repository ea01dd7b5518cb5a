"""Streams, events and host functions order work alike on every device."""

import pytest
from support.programs import CPU

SOURCE = "streams.cu"


def test_streams(build, device, case):
    assert build(SOURCE, device).run(case).stdout == "passed\n"


@pytest.mark.parametrize("threads", ["1", "5"])
def test_streams_with_any_number_of_workers(build, case, threads):
    assert build(SOURCE, CPU).run(case, env={"HEDDLE_THREADS": threads}).stdout == "passed\n"


def test_streams_on_a_logical_device(build, device, case):
    assert build(SOURCE, device).run(case, env={"HEDDLE_LOGICAL_DEVICES": "2"}).stdout == "passed\n"
