"""Tiles, coalesced groups and their collectives."""

from pathlib import Path

from support.programs import VECTOR

PROGRAMS = Path(__file__).parent / "programs"


def test_every_kind_of_group_agrees_with_a_model(cuda, target):
    wide = target != VECTOR
    assert cuda.run(PROGRAMS / "collectives.cu", target, flags=["-DWIDE"] * wide).stdout == f"{5 + 2 * wide} checks\n"
