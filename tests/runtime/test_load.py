"""Many host threads at once, and long runs."""

import pytest
from support.programs import CPU, FIBER

SOURCE = "load.cu"


def test_load(build, case):
    assert build(SOURCE, CPU).run(case).stdout == "passed\n"


@pytest.mark.parametrize("sharing", ["make_use_and_destroy_everything", "share_streams_and_events"])
def test_sixteen_threads_on_more_workers_than_cores(build, sharing):
    result = build(SOURCE, FIBER).run(f"sixteen_threads_{sharing}", env={"HEDDLE_THREADS": "7"})
    assert result.stdout == "passed\n"
