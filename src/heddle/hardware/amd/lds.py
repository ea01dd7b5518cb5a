"""A work-group's shared memory: its values, and which waves may yet see each byte."""

from __future__ import annotations

import numpy as np

from heddle.hardware.amd.program import Instruction
from heddle.hardware.launch import Words, require_aligned, require_inside
from heddle.hardware.source import SimulationError

_NOBODY, _SEVERAL = -1, -2


class Lds:
    def __init__(self, size: int, cell_bytes: int) -> None:
        """Accesses are followed by cells, of which none touches just a part."""
        self.memory, self._cell_bytes, cells = np.zeros(size, np.uint8), cell_bytes, size // cell_bytes
        self._reader, self._writer = np.full((2, cells), _NOBODY, np.int8)
        self._read_at, self._written_at = np.zeros((2, cells), np.int32)
        self._missed_barrier = np.zeros(cells, bool)

    def bytes_of(self, addresses: Words, size: int) -> Words:
        require_inside(addresses, size, len(self.memory), "the kernel's LDS")
        require_aligned(addresses, size)
        return np.add.outer(addresses, np.arange(size))

    def note(self, wave: int, instruction: Instruction, byte_places: Words) -> Words:
        """Refuses an access that races with another wave's, and gives its cells."""
        places = byte_places.ravel()[:: self._cell_bytes] // self._cell_bytes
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
        return places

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
