import os
import subprocess
import sys
from pathlib import Path

from fuzz.compare import differences
from fuzz.kernel import Kernel, generate
from fuzz.program import program
from fuzz.shrink import shrink, statements


def test_a_seed_gives_the_same_kernel_in_another_process() -> None:
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONHASHSEED": "1"}
    shown = subprocess.check_output([sys.executable, "-m", "fuzz", "show", "7", "8"], env=variables, text=True)
    assert shown == program([generate(7), generate(8)])


def test_shrinking_keeps_only_what_the_failure_needs() -> None:
    def fails(kernel: Kernel) -> bool:
        return "continue;" in kernel.source()

    original = next(filter(fails, map(generate, range(100))))
    *_, smallest = shrink(original, fails)
    assert smallest.source().count("continue;") == 1
    assert all(sum(map(len, it.bodies)) for it in statements(smallest))


def test_a_changed_or_missing_hash_is_a_finding() -> None:
    first = {(1, "8x8x1"): "aa", (2, "8x8x1"): "bb", (2, "7x1x1"): "cc", (3, "7x1x1"): "dd"}
    second = {(1, "8x8x1"): "aa", (2, "8x8x1"): "bb", (2, "7x1x1"): "00"}
    found = [(finding.seed, finding.blocks) for finding in differences(first, second, "differ")]
    assert found == [(2, ("7x1x1",)), (3, ("7x1x1",))]
