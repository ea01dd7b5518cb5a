"""What the tests of the device library share."""

import pytest

from support.programs import CPU, GPU, REPOSITORY

PROGRAMS = REPOSITORY / "tests" / "device" / "programs"

# For programs that use one thread for each value and no feature of an engine, so that the default stands for both.
ON_EACH_DEVICE = pytest.mark.parametrize(
    "device", [pytest.param(CPU, id="cpu"), pytest.param(GPU, id="gpu", marks=pytest.mark.gpu)]
)


def assert_all_ok(report: str) -> None:
    failures = [line for line in report.splitlines() if not line.startswith("ok ")]
    assert report and not failures, "\n".join(failures) or "the program printed nothing"
