"""Finds the smallest padding or XOR swizzle of a row-major tile with which all its accesses are free of conflicts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heddle.layout.banks import BANKS, WORD, memory_instruction
from heddle.layout.layout import Layout, LayoutError
from heddle.layout.swizzle import Swizzle, Swizzled
from heddle.layout.tiles import Access, Tile

MOST_ACCESSES = 8


class _Phases(NamedTuple):
    """The different vectors that each phase moves. They are aligned, so two share all their banks or none."""

    phase: NDArray[np.int64]
    row: NDArray[np.int64]
    column: NDArray[np.int64]
    width: int
    slots: int
    """How many vectors lie across the banks."""


def search(tile: Tile, accesses: Sequence[Access], *, padding: bool = True, swizzles: bool = True) -> Layout | Swizzled:
    """The layout with the fewest wavefronts, which may still have conflicts. Of equals, the smallest and simplest."""
    if not 0 < len(accesses) <= MOST_ACCESSES:
        raise LayoutError(f"a search takes from 1 to {MOST_ACCESSES} accesses, not {len(accesses)}")
    phases = [_phases(tile, access) for access in accesses]
    ideal, best, least = sum(int(each.phase[-1]) + 1 for each in phases), None, 0
    for extra, swizzle in _candidates(tile, max(each.width for each in phases), padding, swizzles):
        cost = sum(_wavefronts(each, tile.columns + extra, swizzle) for each in phases)
        if best is None or cost < least:
            best, least = (extra, swizzle), cost
        if cost == ideal:
            break
    assert best
    return Swizzled(best[1], tile.padded(best[0])) if best[1] else tile.padded(best[0])


def _candidates(tile: Tile, width: int, padding: bool, swizzles: bool) -> Iterator[tuple[int, Swizzle | None]]:
    yield 0, None
    across = BANKS * WORD // tile.element_bytes
    # Lower bits would part a vector or move a byte within its word, and higher ones change no bank.
    low, high, top = width.bit_length() - 1, across.bit_length() - 1, (tile.size - 1).bit_length()
    for bits in range(1, high - low + 1 if swizzles else 0):
        for base in range(low, high - bits + 1):
            if tile.size % (1 << base + bits) == 0:  # Or it would move elements past the end.
                yield from ((0, Swizzle(bits, base, shift)) for shift in range(bits, top - base))
    if padding:
        yield from ((extra, None) for extra in range(width, across, width))


def _phases(tile: Tile, access: Access) -> _Phases:
    instruction = memory_instruction(access.instruction)
    places: dict[str, list[int]] = defaultdict(list)
    sets = (
        {request[lane] for lane in lanes}
        for request in tile.requests(access)
        for lanes in instruction.phases_for(request)
    )
    for number, vectors in enumerate(sets):
        rows, columns = zip(*vectors, strict=True)
        places["phase"] += [number] * len(vectors)
        places["row"] += rows
        places["column"] += columns
    phase, row, column = (np.array(numbers, np.int64) for numbers in places.values())
    return _Phases(phase, row, column, tile.width(access), BANKS * WORD // instruction.size)


def _wavefronts(phases: _Phases, pitch: int, swizzle: Swizzle | None) -> int:
    index = phases.row * pitch + phases.column
    if swizzle:
        index ^= index >> swizzle.shift & swizzle.mask
    slot = index >> phases.width.bit_length() - 1 & phases.slots - 1
    counts = np.bincount(phases.phase * phases.slots + slot, minlength=(int(phases.phase[-1]) + 1) * phases.slots)
    return int(counts.reshape(-1, phases.slots).max(axis=1).sum())
