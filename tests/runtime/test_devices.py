"""Several logical devices on one real one."""

import pytest
from support.programs import VECTOR

SOURCE = "devices.cu"
THREE = {"HEDDLE_LOGICAL_DEVICES": "3"}


def test_logical_devices(build, target, case):
    assert build(SOURCE, target).run(case, env=THREE).stdout == "passed\n"


@pytest.mark.parametrize("case_name", ["managed_variables_are_shared", "a_fault_stops_every_device_until_one_is_reset"])
def test_logical_devices_on_the_cpu(build, cpu_target, case_name):
    assert build(SOURCE, cpu_target).run(case_name, env=THREE).stdout == "passed\n"


@pytest.mark.parametrize(
    ("logical", "visible", "found"),
    [
        ("16", None, "cudaSuccess, 16"),
        ("4", "3,1", "cudaSuccess, 2"),
        ("4", "0,7,1", "cudaSuccess, 1"),
        ("4", "", "cudaErrorNoDevice, 0"),
        ("", "1", "cudaSuccess, 1"),
        ("17", None, "cudaErrorInitializationError, 0"),
        ("two", None, "cudaErrorInitializationError, 0"),
    ],
)
def test_the_environment_decides_how_many(build, logical, visible, found):
    env = {"HEDDLE_LOGICAL_DEVICES": logical} | ({} if visible is None else {"CUDA_VISIBLE_DEVICES": visible})
    result = build(SOURCE, VECTOR).run("describe", env=env)
    assert result.stdout == f"{found} devices\npassed\n"
    assert result.stderr.count("heddle: ") == ("Error" in found)
