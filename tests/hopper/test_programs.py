"""Hopper's instructions. Each program checks itself against the host, so on a card it checks the CPU's model too."""

from pathlib import Path

import pytest
from support.programs import CPU, GPU, Program

PROGRAMS = Path(__file__).with_name("programs")
FLAGS = ["-std=c++17", "-arch=sm_90a", "-O1"]
ON_BOTH = [pytest.param(CPU, id="cpu"), pytest.param(GPU, id="gpu", marks=pytest.mark.gpu)]

CASES = {
    "copies": {
        **{"loads": 39, "stores": 39, "edges": 24, "narrow_boxes": 6, "inner_steps": 2, "reductions": 50},
        **{"bytes": 14, "encoding": 26, "library": 1},
        **dict.fromkeys(("misaligned_box", "misaligned_bytes", "misaligned_corner"), 1),
        **dict.fromkeys(("negative_store", "wrong_rank", "overrun"), 1),
    },
    "wgmma": {"descriptors": 26, "layouts": 56, "rounding": 11, "range": 11, "specials": 11},
    "clusters": {"launches": 9, "limits": 15, "sharing": 4, "messages": 1, "counted_waits": 1},
    "gemm": {"alone": 3, "in_pairs": 3},
}
# A card might hang on the first of these, and need not notice the second.
CPU_CASES = {"wgmma": {"half_a_warpgroup": 1, "overrun": 1}}


def check_groups(program: Program, groups: dict[str, int]) -> None:
    """A fault spoils its process, so each group has its own. All that differs is shown."""
    results = {group: program.run(group, check=False) for group in groups}
    failed = [group for group, result in results.items() if result.stdout != f"{group}: {groups[group]} cases\n"]
    if failed:
        pytest.fail("".join(results[group].stdout + results[group].stderr for group in failed), pytrace=False)


@pytest.mark.parametrize("where", ON_BOTH)
@pytest.mark.parametrize("name", CASES)
def test_results_are_the_cards(cuda, name, where):
    program = cuda.build(PROGRAMS / f"{name}.cu", where, flags=FLAGS)
    check_groups(program, CASES[name] | (CPU_CASES.get(name, {}) if where is CPU else {}))
