"""Shared and global memory as the threads see them, and what each access will cost the timed multiprocessor."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.fragments import to_registers
from heddle.hardware.launch import Launch, Mask, Words, require_aligned, require_inside
from heddle.hardware.nvidia.machine import Machine
from heddle.hardware.nvidia.operations import LANES, access_bytes, matrix_count
from heddle.hardware.nvidia.program import Instruction
from heddle.hardware.source import SimulationError
from heddle.layout.banks import BANKS, WORD, Conflicts, conflicts
from heddle.layout.fragments import matrix_rows

SECTOR_BYTES, SECTORS_A_FILL, SECTORS_A_LINE = 32, 2, 4
"""L1 fetches sectors from L2, and L2 pairs of them from DRAM."""
LINE_BYTES = SECTOR_BYTES * SECTORS_A_LINE
Traffic: TypeAlias = Conflicts | list[int]
"""A shared access's conflicts, or a global one's sectors."""
_IDLE = -1


class SecondLevel:
    """L2 is the whole card's, so it follows every block's accesses. What was filled first leaves first."""

    def __init__(self, machine: Machine, launch: Launch, is_warm: bool) -> None:
        self.capacity, count = (
            size // (SECTOR_BYTES * SECTORS_A_FILL) for size in (machine.l2_bytes, len(launch.memory))
        )
        self.fills = count if is_warm else 0
        self.filled_at = np.arange(count) if is_warm else np.full(count, -self.capacity - 1)
        self.sharers = min(machine.multiprocessors, launch.blocks)
        self.owed: dict[int, float] = {}
        """For each fill that the timed multiprocessor needs: how many of the card's fills it stands for."""

    def touch(self, sectors: Words, own: int, is_store: bool) -> None:
        """The first `own` are the timed multiprocessor's. A store costs DRAM nothing until the cache is full."""
        fills = sectors // SECTORS_A_FILL
        is_missing = self.filled_at[fills] < self.fills - self.capacity
        if is_missing.any():
            missing, mine = np.unique(fills[is_missing]), set(fills[:own][is_missing[:own]].tolist())
            if mine and (not is_store or self.fills > self.capacity):
                self.owed |= dict.fromkeys(mine, len(missing) / (self.sharers * len(mine)))
            self.filled_at[missing] = self.fills + np.arange(len(missing))
            self.fills += len(missing)


class Memories:
    def __init__(self, launch: Launch, second_level: SecondLevel, blocks: int, shared_bytes: int) -> None:
        self.launch, self.second_level, self.shared_bytes = launch, second_level, shared_bytes
        pitch = shared_bytes + -shared_bytes % LINE_BYTES
        self.shared = np.zeros(blocks * pitch, np.uint8)
        self.shared_starts = np.repeat(np.arange(blocks) * pitch, -(-launch.threads // 32))[:, None]

    def access(
        self, instruction: Instruction, active: Mask, timed: int, address: Any, stored: Any = None
    ) -> tuple[Any, list[Any]]:
        """Gives the words that were loaded, and the traffic of the first `timed` warps."""
        addresses = np.broadcast_to(address, active.shape)
        if instruction.opcode == "LDSM":
            return self._load_matrices(instruction, active, timed, addresses)
        size, traffic = access_bytes(instruction.modifiers), list[Any]()
        if instruction.operation.pipe == "shared":
            memory, offsets = self.shared, self._shared_offsets(addresses, active, size)
            name = f"{'ld' if stored is None else 'st'}.b{8 * max(size, WORD)}"
            traffic = _bank_traffic(name, addresses[:timed] & -WORD, active[:timed])
        else:
            memory, offsets = self.launch.memory, self.launch.offsets(addresses[active], size, size)
            sectors, ends = offsets // SECTOR_BYTES, np.cumsum(active[:timed].sum(axis=1)).tolist()
            self.second_level.touch(sectors, ends[-1], stored is not None)
            own = sectors[: ends[-1]].tolist()
            traffic = [list(set(own[start:end])) for start, end in zip([0, *ends], ends, strict=False)]
        unit = min(size, WORD)
        cells = memory.view(f"{'i' if {'S8', 'S16'} & set(instruction.modifiers) else 'u'}{unit}")
        if stored is not None:
            for n, word in enumerate(stored if isinstance(stored, list) else [stored]):
                cells[offsets // unit + n] = np.broadcast_to(word, active.shape)[active]
            return None, traffic
        loaded = np.zeros((size // unit, *active.shape), np.int64)
        for n, word in enumerate(loaded):
            word[active] = cells[offsets // unit + n]
        return list(loaded), traffic

    def _shared_offsets(self, addresses: Words, active: Mask, size: int) -> Words:
        require_inside(used := addresses[active], size, self.shared_bytes, "shared memory, with the driver's 1024,")
        require_aligned(used, size)
        return (self.shared_starts + addresses)[active]

    def _load_matrices(
        self, instruction: Instruction, active: Mask, timed: int, addresses: Words
    ) -> tuple[Any, list[Any]]:
        count, is_present = matrix_count(instruction.modifiers), active.any(axis=1)
        if not active[is_present].all():
            raise SimulationError("LDSM needs all the lanes of a warp")
        giving = active & (8 * count > LANES)
        rows = self.shared.reshape(-1, 16)[self._shared_offsets(addresses, giving, 16) // 16]
        loaded = np.zeros((*active.shape, count), np.int64)
        if len(rows):
            fragment = matrix_rows(count, "MT88" in instruction.modifiers)
            loaded[is_present] = to_registers(fragment, rows.view(np.uint16).reshape(-1, 64 * count))
        traffic = _bank_traffic(f"ldmatrix.x{count}", addresses[:timed, : 8 * count], giving[:timed, : 8 * count])
        return list(np.moveaxis(loaded, -1, 0)), traffic


def _bank_traffic(name: str, addresses: Words, active: Mask) -> list[Conflicts]:
    """Moving all of a warp's addresses by whole rows of banks changes nothing, so few patterns are ever new."""
    lowest = np.where(active, addresses, 1 << 32).min(axis=1, keepdims=True) & -BANKS * WORD
    patterns: NDArray[np.int32] = np.where(active, addresses - lowest, _IDLE).astype(np.int32)
    return [_conflicts(name, pattern.tobytes()) for pattern in patterns]


@lru_cache(1 << 14)
def _conflicts(name: str, pattern: bytes) -> Conflicts:
    return conflicts(name, [None if at == _IDLE else at for at in np.frombuffer(pattern, np.int32).tolist()])
