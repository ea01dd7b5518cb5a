"""A work-group's shared memory: its values, its conflicts, and which waves may yet see each byte."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.amd.program import Instruction
from heddle.hardware.launch import Mask, Words, require_aligned, require_inside
from heddle.hardware.source import SimulationError
from heddle.layout.banks import WORD, Conflicts, conflicts

_NOBODY, _SEVERAL, _IDLE = -1, -2, -1


class Lds:
    def __init__(self, size: int) -> None:
        self.memory = np.zeros(size, np.uint8)
        self._reader, self._writer = np.full((2, size), _NOBODY, np.int8)
        self._read_at, self._written_at = np.zeros((2, size), np.int32)
        self._missed_barrier = np.zeros(size, bool)

    def bytes_of(self, addresses: Words, size: int) -> Words:
        require_inside(addresses, size, len(self.memory), "the kernel's LDS")
        require_aligned(addresses, size)
        return addresses[:, None] + np.arange(size)

    def note(self, wave: int, instruction: Instruction, places: Words) -> None:
        """Refuses an access that races with another wave's."""
        writers, readers, line = self._writer[places], self._reader[places], instruction.line.number
        if (is_early := (writers != _NOBODY) & (writers != wave)).any():
            at = places[is_early][0]
            remedy = "s_waitcnt lgkmcnt before its s_barrier" if self._missed_barrier[at] else "s_barrier after it"
            raise SimulationError(
                f"missing wait: wave {self._writer[at]} may still be writing byte {at} of the LDS, "
                f"at line {self._written_at[at]}; add {remedy}"
            )
        is_shared = (readers != _NOBODY) & (readers != wave)
        if instruction.results:
            self._reader[places], self._read_at[places] = np.where(is_shared, _SEVERAL, wave), line
        elif is_shared.any():
            at = places[is_shared][0]
            raise SimulationError(
                f"missing wait: another wave reads byte {at} of the LDS at line {self._read_at[at]}; "
                "add s_barrier between the two"
            )
        else:
            self._writer[places], self._written_at[places], self._missed_barrier[places] = wave, line, False

    def pass_barrier(self, unfinished: list[Any]) -> None:
        """The barrier itself waits for no write."""
        self._missed_barrier[:] = False
        for places in unfinished:
            self._missed_barrier[places] = True
        self._reader[:], self._writer[~self._missed_barrier] = _NOBODY, _NOBODY


def bank_conflicts(is_read: bool, size: int, addresses: Words, active: Mask) -> Conflicts:
    pattern: NDArray[np.int32] = np.where(active, addresses & -WORD, _IDLE).astype(np.int32)
    return _conflicts(f"ds_{'read' if is_read else 'write'}_b{8 * max(size, WORD)}", pattern.tobytes())


@lru_cache(1 << 12)
def _conflicts(name: str, pattern: bytes) -> Conflicts:
    return conflicts(name, [None if at == _IDLE else at for at in np.frombuffer(pattern, np.int32).tolist()])
