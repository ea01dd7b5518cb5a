"""Bank conflicts in shared memory, which has 32 banks of 4 bytes on NVIDIA's cards and on AMD's gfx90a and gfx942.

An instruction's lanes go in *phases*. A phase takes one *wavefront*, or pass, for each different word that it needs
from its busiest bank. That number is its *ways*, and 1 means no conflict.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from heddle.layout.instructions import MATRIX_MOVES, canonical, unknown
from heddle.layout.layout import LayoutError

BANKS, WORD = 32, 4
Lanes = tuple[int, ...]


class MemoryInstruction(NamedTuple):
    name: str
    size: int
    """The bytes at each lane's address."""
    phases: tuple[Lanes, ...]
    joins_phases: bool = False
    """If neighbouring lanes all share addresses in pairs, twice as many lanes go at once."""

    @property
    def lanes(self) -> int:
        return sum(map(len, self.phases))

    def phases_for(self, addresses: Sequence[object]) -> tuple[Lanes, ...]:
        if self.joins_phases and any(all(at == addresses[n ^ bit] for n, at in enumerate(addresses)) for bit in (1, 2)):
            return _runs(self.lanes, 2 * len(self.phases[0]))
        return self.phases


class Conflicts(NamedTuple):
    ways: int
    """Of the worst phase."""
    wavefronts: int
    phases: int
    """The wavefronts that it would take with no conflict."""


def _runs(lanes: int, length: int) -> tuple[Lanes, ...]:
    return tuple(tuple(range(start, start + length)) for start in range(0, lanes, length))


def _instructions() -> list[MemoryInstruction]:
    found = [MemoryInstruction(name, 16, _runs(8 * count, 8)) for name, (count, _) in MATRIX_MOVES.items()]
    # Four lanes of a wide read go with four that are 16 further on and in the other half of their eight.
    crossed = tuple((*four, *(lane ^ 20 for lane in four)) for four in _runs(64, 4) if not four[0] & 16)
    for size in (4, 8, 16):
        bits, length = 8 * size, BANKS * WORD // size
        found += [
            MemoryInstruction(f"ld.b{bits}", size, _runs(32, length), joins_phases=size > WORD),
            MemoryInstruction(f"st.b{bits}", size, _runs(32, length)),
            MemoryInstruction(f"ds_read_b{bits}", size, crossed if size == 16 else _runs(64, length)),
            MemoryInstruction(f"ds_write_b{bits}", size, _runs(64, length)),
        ]
    return found


INSTRUCTIONS = {instruction.name: instruction for instruction in _instructions()}


def memory_instruction(name: str) -> MemoryInstruction:
    if found := INSTRUCTIONS.get(canonical(name)):
        return found
    raise unknown(name, INSTRUCTIONS)


def conflicts(instruction: str, addresses: Sequence[int | None]) -> Conflicts:
    """For one instruction, given each lane's address in bytes, or None for one that is idle."""
    found = memory_instruction(instruction)
    if len(addresses) != found.lanes:
        raise LayoutError(f"{found.name} takes {found.lanes} addresses, not {len(addresses)}")
    for lane, address in enumerate(addresses):
        if address is not None and (address < 0 or address % found.size):
            raise LayoutError(f"{found.name} needs multiples of {found.size} bytes, but lane {lane} has {address}")
    ways = []
    for lanes in found.phases_for(addresses):
        starts = (start for lane in lanes if (start := addresses[lane]) is not None)
        if words := {start // WORD + n for start in starts for n in range(found.size // WORD)}:
            ways.append(max(Counter(word % BANKS for word in words).values()))
    return Conflicts(max(ways, default=0), sum(ways), len(ways))
