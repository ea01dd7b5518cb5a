"""No false alarms. The conformance programs are run under the checker too."""

from pathlib import Path

import pytest
from support.programs import CPU, REPOSITORY


def test_locks_flags_and_reductions_are_clean(cuda):
    result = cuda.run(Path(__file__).with_name("programs") / "sound.cu", CPU, flags=["--check"])
    assert (set(result.stdout.split()), result.stderr) == ({"right"}, "")


@pytest.mark.parametrize("name", ["shared_memory", "warp_reduction", "hopper_gemm"])
def test_the_python_examples_are_clean(heddle, name):
    result = heddle("check", REPOSITORY / "examples" / "python" / f"{name}.py")
    assert ": error" not in result.stderr
    assert result.stdout.split()[0].isdigit()


def test_a_pipelined_gemm_is_clean(cuda):
    gemm = REPOSITORY / "tests" / "conformance" / "gemm"
    result = cuda.run(gemm / "pipelined.cu", CPU, flags=["--check"], arguments=[128, 128, 64])
    assert ": error" not in result.stderr
