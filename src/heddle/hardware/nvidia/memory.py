"""Shared and global memory as the threads see them, and what each access will cost the timed multiprocessor."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from heddle.hardware.banks import bank_patterns, shared_conflicts
from heddle.hardware.launch import Launch, Mask, Words, require_aligned, require_inside, side_by_side
from heddle.hardware.nvidia.machine import Machine
from heddle.hardware.nvidia.operations.table import access_bytes, cell_type, matrix_count
from heddle.hardware.nvidia.operations.warps import MATRIX_ROWS
from heddle.hardware.nvidia.program import Instruction
from heddle.hardware.source import SimulationError
from heddle.layout.banks import WORD, Conflicts

SECTOR_BYTES, SECTORS_A_FILL, SECTORS_A_LINE = 32, 2, 4
"""L1 fetches sectors from L2, and L2 pairs of them from DRAM."""
LINE_BYTES = SECTOR_BYTES * SECTORS_A_LINE
Traffic: TypeAlias = Conflicts | list[int]
"""A shared access's conflicts, or a global one's sectors."""
_SHARED_MEMORY = "shared memory, with the driver's 1024 and what `.shared` or --shared gives,"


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
        if np.count_nonzero(is_missing):
            mine = set(fills[:own][is_missing[:own]].tolist())
            missing = list(mine) if own == len(fills) else np.unique(fills[is_missing])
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
        addresses = address if address.shape == active.shape else np.broadcast_to(address, active.shape)
        if instruction.opcode == "LDSM":
            return self._load_matrices(instruction, active, timed, addresses)
        size, type, traffic = access_bytes(instruction.modifiers), cell_type(instruction.modifiers), list[Any]()
        if instruction.operation.pipe == "shared":
            memory, offsets = self.shared, self._shared_offsets(addresses, active, size)
            name = f"{'ld' if stored is None else 'st'}.b{8 * max(size, WORD)}"
            traffic = _bank_traffic(name, addresses[:timed] & -WORD, active[:timed])
        else:
            memory, offsets = self.launch.memory, self.launch.offsets(addresses[active], size, size)
            sectors, ends = offsets // SECTOR_BYTES, active[:timed].sum(axis=1).cumsum().tolist()
            self.second_level.touch(sectors, ends[-1], stored is not None)
            own = sectors[: ends[-1]].tolist()
            traffic = [list(set(own[start:end])) for start, end in zip([0, *ends], ends, strict=False)]
        vectors = memory.view(type).reshape(-1, size // type.itemsize)
        if stored is not None:
            vectors[offsets // size] = side_by_side(stored if isinstance(stored, list) else [stored], active.shape)[
                active
            ]
            return None, traffic
        loaded = np.zeros((*active.shape, vectors.shape[1]), type)
        loaded[active] = vectors.take(offsets // size, axis=0)
        return list(loaded.transpose(2, 0, 1)), traffic

    def _shared_offsets(self, addresses: Words, active: Mask, size: int) -> Words:
        require_inside(used := addresses[active], size, self.shared_bytes, _SHARED_MEMORY)
        require_aligned(used, size)
        return (self.shared_starts + addresses)[active]

    def _load_matrices(
        self, instruction: Instruction, active: Mask, timed: int, addresses: Words
    ) -> tuple[Any, list[Any]]:
        count, is_present = matrix_count(instruction.modifiers), active[:, 0]
        if np.count_nonzero(active != active[:, :1]):
            raise SimulationError("LDSM needs all the lanes of a warp")
        addresses, giving = addresses[:, : 8 * count], active[:, : 8 * count]
        rows = self.shared.reshape(-1, 16).take(self._shared_offsets(addresses, giving, 16) // 16, axis=0)
        loaded = np.zeros((*active.shape, count), np.uint32)
        if len(rows):
            packing = MATRIX_ROWS[count, "MT88" in instruction.modifiers]
            loaded[is_present] = packing.registers(rows.view(np.uint16).reshape(-1, 64 * count))
        return list(loaded.transpose(2, 0, 1)), _bank_traffic(f"ldmatrix.x{count}", addresses[:timed], giving[:timed])


def _bank_traffic(name: str, addresses: Words, active: Mask) -> list[Conflicts]:
    return [shared_conflicts(name, pattern.tobytes()) for pattern in bank_patterns(addresses, active)]
