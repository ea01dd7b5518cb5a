"""The atoms that a launch gives, and the proof's own counters."""

from __future__ import annotations

from heddle.recovery.polynomials import Atom, atom

LARGEST = 2**31 - 1
MOST_ROUNDS = 2**22

BLOCK = tuple(atom("block", axis, high=65534 if axis else LARGEST - 1) for axis in range(3))
GRID = tuple(atom("grid", axis, high=65535 if axis else LARGEST) for axis in range(3))
ROUND = atom("round", high=MOST_ROUNDS)
"""How many tiles a persistent block has finished."""
PERIODS = atom("periods", high=LARGEST)
"""How many periods of the K loop the induction spans."""
PERIOD = atom("period", high=LARGEST)
"""Which of those is running."""

OF_LAUNCH = frozenset({"integer", "pointer", "bits"})
OF_BLOCK = frozenset({"block", "round"})
OF_LOOP = frozenset({"period", "periods"})


def integer_parameter(index: int, offset: int, size: int) -> Atom:
    """Its `high` holds only by a guard. So it is noted when anything but wrapping arithmetic is done with it."""
    return atom("integer", index, offset, size, high=min(LARGEST, 2 ** (8 * size - 1) - 1))


def bits_of(parameter: Atom) -> Atom:
    """The same bytes, with no promise of their range."""
    return atom("bits", *parameter.key, high=2 ** (8 * parameter.key[2]) - 1)


def pointer_parameter(index: int, offset: int) -> Atom:
    return atom("pointer", index, offset, 8, high=2**57)


def region(space: str, number: int, align: int) -> Atom:
    """The address of a variable, over its alignment. Nothing else is known of where it lies."""
    return atom("region", space, number, align, high=(2**24 if space == "shared" else 2**57) // align)
