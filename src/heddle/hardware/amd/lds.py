"""A work-group's shared memory: its values, and which waves may yet see each byte."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from heddle.hardware.amd.program import Instruction
from heddle.hardware.banks import bank_patterns, shared_conflicts
from heddle.hardware.launch import ONES, Mask, Words, require_aligned, require_inside
from heddle.hardware.source import SimulationError
from heddle.layout.banks import WORD

_NOBODY, _SEVERAL = -1, -2


class Reach(NamedTuple):
    """What one access touches, and what the banks make of that."""

    places: list[Words]
    """For each of its addresses, the bytes of every active lane."""
    cells: Words
    wavefronts: int
    conflicts: int


@lru_cache(1024)  # A loop comes back to the same places.
def _reach(
    is_store: bool, size: int, offsets: tuple[int, ...], base: bytes, lanes: bytes, limit: int, cell: int
) -> Reach:
    name, active = f"ds_{'write' if is_store else 'read'}_b{8 * max(size, WORD)}", np.frombuffer(lanes, bool)
    places, wavefronts, phases = [], 0, 0
    for offset in offsets:
        addresses = np.frombuffer(base, np.int64) + offset & ONES
        require_inside(addresses[active], size, limit, "the kernel's LDS")
        require_aligned(addresses[active], size)
        places.append(np.add.outer(addresses[active], np.arange(size)))
        cost = shared_conflicts(name, bank_patterns(addresses & -WORD, active).tobytes())
        wavefronts, phases = wavefronts + cost.wavefronts, phases + cost.phases
    return Reach(places, np.concatenate(places).ravel()[::cell] // cell, wavefronts, wavefronts - phases)


class Lds:
    def __init__(self, size: int, cell_bytes: int) -> None:
        """Accesses are followed by cells, of which none touches just a part."""
        self.memory, self._cell_bytes, cells = np.zeros(size, np.uint8), cell_bytes, size // cell_bytes
        self._reader, self._writer = np.full((2, cells), _NOBODY, np.int8)
        self._read_at, self._written_at = np.zeros((2, cells), np.int32)
        self._missed_barrier = np.zeros(cells, bool)

    def reach(self, instruction: Instruction, base: Words, active: Mask) -> Reach:
        operation = instruction.operation
        size, is_store = operation.size, not instruction.results
        unit = 1 if "offset" in operation.options else size * (64 if "st64" in instruction.opcode else 1)
        offsets = tuple(unit * instruction.options.get(option, 0) for option in operation.options)
        return _reach(is_store, size, offsets, base.tobytes(), active.tobytes(), len(self.memory), self._cell_bytes)

    def note(self, wave: int, instruction: Instruction, places: Words) -> None:
        """Refuses an access to those cells that races with another wave's."""
        writers, readers, line = self._writer.take(places), self._reader.take(places), instruction.line.number
        is_shared = (readers != _NOBODY) & (readers != wave)
        if np.count_nonzero(is_early := (writers != _NOBODY) & (writers != wave)):
            at = places[is_early][0]
            raise SimulationError(
                f"missing wait: wave {self._writer[at]} may still be writing byte {at * self._cell_bytes} of the LDS, "
                f"at line {self._written_at[at]}; {self._remedy(at)}"
            )
        if instruction.results:
            self._reader[places], self._read_at[places] = np.where(is_shared, _SEVERAL, np.int8(wave)), line
        elif np.count_nonzero(is_shared):
            at = places[is_shared][0]
            raise SimulationError(
                f"missing wait: another wave reads byte {at * self._cell_bytes} of the LDS "
                f"at line {self._read_at[at]}; {self._remedy(at)}"
            )
        else:
            self._writer[places], self._written_at[places] = wave, line

    def pass_barrier(self, reading: list[Words], writing: list[Words]) -> None:
        """The barrier itself waits for no access, so those that are unfinished still count after it."""
        self._missed_barrier[:] = False
        for users, unfinished in ((self._reader, reading), (self._writer, writing)):
            kept = [users[places] for places in unfinished]
            users[:] = _NOBODY
            for places, old in zip(unfinished, kept, strict=True):
                users[places], self._missed_barrier[places] = old, True

    def _remedy(self, at: int) -> str:
        return "add s_waitcnt lgkmcnt before its s_barrier" if self._missed_barrier[at] else "add s_barrier after it"
