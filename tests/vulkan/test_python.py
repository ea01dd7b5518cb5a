"""Python kernels and buffers on Vulkan."""

import sys
from pathlib import Path

import pytest
from support.programs import REPOSITORY, VULKAN, execute

SCRIPT = Path(__file__).parent / "programs" / "from_python.py"


@pytest.mark.parametrize(("chosen", "default"), [("vulkan", "vulkan:0"), ("cpu", "cpu")])
def test_vulkan_is_the_default_or_lives_beside_it(chosen, default):
    result = execute([sys.executable, SCRIPT], env={**dict(VULKAN.variables), "HEDDLE_DEVICE": chosen})
    assert (result.stdout, result.stderr) == (f"{default} vulkan:0 cpu\n", "")


@pytest.mark.parametrize("example", ["quantum/grover.py", "fsl/regime.py", "waveform/chirp.py"])
def test_a_small_language_s_example_checks_itself(example):
    variables = {**dict(VULKAN.variables), "HEDDLE_DEVICE": "vulkan"}
    result = execute([sys.executable, REPOSITORY / "examples" / example], env=variables)
    assert result.stdout and not result.stderr
