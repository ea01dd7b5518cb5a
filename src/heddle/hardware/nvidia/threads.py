"""Computes a launch's values. All the blocks that are resident at once go in step, as rows of NumPy arrays.

Lanes that differ in where they are form groups, and the group that is earliest in the program goes first. Lanes at a
barrier wait until no others can go on.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from heddle.hardware.floats import with_signs
from heddle.hardware.launch import ONES, Launch, Mask, coordinates, never_ends, require_aligned, require_inside
from heddle.hardware.nvidia.memory import Memories, Traffic
from heddle.hardware.nvidia.operands import Operand
from heddle.hardware.nvidia.operations.table import LANES, access_bytes, cell_type
from heddle.hardware.nvidia.operations.warps import matrix_products
from heddle.hardware.nvidia.program import INSTRUCTION_BYTES, Instruction, Program
from heddle.hardware.source import SimulationError

Trace = list[tuple[int, Traffic | None]]
"""The number of each instruction that a warp ran, and what that asked of memory."""
_PARAMETERS_START = 0x210
_ZERO = np.int64(0)
_CONSTANTS = {"RZ": _ZERO, "URZ": _ZERO, "PT": np.True_, "UPT": np.True_}
_LANE_MASKS = {"SR_EQMASK": 1 << LANES, "SR_LTMASK": (1 << LANES) - 1, "SR_LEMASK": (2 << LANES) - 1}
_TURN = 1000
"""After so many steps, the warps that are running let the others go first, for which they may be waiting."""


class Threads:
    """A register is any array that broadcasts to [warp][lane], so a uniform one costs little."""

    def __init__(self, program: Program, launch: Launch, memories: Memories, blocks: list[int], timed: int) -> None:
        """The first `timed` of the blocks leave traces."""
        self.program, self.memories = program, memories
        warps = -(-launch.threads // 32)
        thread = np.tile(np.arange(32 * warps).reshape(warps, 32), (len(blocks), 1))
        self.traces: list[Trace] = [[] for _ in range(timed * warps)]
        self.live = thread < launch.threads
        self.groups, self.parked = {0: self.live}, dict[int, Mask]()
        self.products: list[Any] = []
        self.convergences: dict[str, Mask] = {}
        self.registers: dict[str, Any] = {"SR_LANEID": LANES, **_LANE_MASKS, **_CONSTANTS}
        for name, number, shape in (
            ("TID", thread, launch.block),
            ("CTAID", np.repeat(blocks, warps)[:, None], launch.grid),
        ):
            self.registers |= {
                f"SR_{name}.{axis}": n for axis, n in zip("XYZ", coordinates(number, shape), strict=True)
            }
        sizes = np.array([*launch.block, *launch.grid], np.uint32).tobytes()
        self.constants = sizes.ljust(_PARAMETERS_START, b"\0") + launch.parameters + bytes(-len(launch.parameters) % 4)

    def run(self, limit: int) -> int:
        """Gives the instructions of all warps."""
        instructions, counts, turn = self.program.instructions, np.zeros(len(self.live), np.int64), 0
        resting: Any = None
        while self.groups or self._release():
            others = [] if resting is None else [n for n, mask in self.groups.items() if mask[~resting].any()]
            resting = resting if others else None
            start = number = min(others or self.groups)
            mask, self.products = self.groups.pop(start), []
            is_whole, is_present = bool(mask.all()), np.asarray(mask.any(axis=1))
            present = [(n, self.traces[n]) for n in is_present[: len(self.traces)].nonzero()[0].tolist()]
            try:
                while self._step(number, mask, is_whole, present):
                    if number + 1 in self.groups:
                        _join(self.groups, number + 1, mask)
                        break
                    number += 1
                counts += is_present * (number + 1 - start)
                if (turn := turn + number + 1 - start) > _TURN:
                    turn, resting = 0, is_present if resting is None else resting | is_present
                    if counts.max() > limit:
                        raise never_ends(limit)
            except SimulationError as error:
                raise SimulationError(error.message, instructions[min(number, len(instructions) - 1)].line) from None
        return int(counts.sum())

    def _step(self, number: int, mask: Mask, is_whole: bool, present: list[tuple[int, Trace]]) -> bool:
        """Says whether the group goes on as it is."""
        if number == len(self.program.instructions):
            raise SimulationError("the program runs past its end; it needs an EXIT")
        instruction = self.program.instructions[number]
        operation, active = instruction.operation, mask
        if instruction.guard:
            active, is_whole = mask & self._read(instruction.guard), False
        if operation.pipe in ("global", "shared"):
            sources = (self._read(each) for each in instruction.sources)
            loaded, traffic = self.memories.access(instruction, active, len(self.traces), *sources)
            self._write(instruction, (loaded,), None if is_whole else active)
            for warp, trace in present:
                trace.append((number, traffic[warp]))
            return True
        entry = number, None
        for _, trace in present:
            trace.append(entry)
        if operation.compute is None:
            _join(self.groups, number + 1, mask & ~self._steer(number, instruction, active))
            return False
        if operation.pipe == "tensor":
            self._write(instruction, self._product(number), None if is_whole else active)
            return True
        if instruction.opcode.endswith("LDC") and access_bytes(instruction.modifiers) < 4:
            values = [self._constant(instruction.sources[0], cell_type(instruction.modifiers))[0]]
        else:
            values = [self._read(each, operation.is_float) for each in instruction.sources]
        if instruction.opcode.startswith("VOTE"):
            values.append(active)
        self._write(instruction, operation.compute(instruction.modifiers, *values), None if is_whole else active)
        return True

    def _product(self, number: int) -> Any:
        """Those that follow it, and need none of each other's results, are computed with it."""
        if not self.products:
            instructions = self.program.instructions[number : number + self.program.independent_products[number]]
            sources = [[self._read(operand) for operand in each.sources] for each in instructions]
            self.products = matrix_products(instructions[0].modifiers, sources)
        return self.products.pop(0)

    def _read(self, operand: Operand, is_float: bool = False) -> Any:
        if operand.kind == "p":
            truth = self.registers.get(operand.names[0], np.False_)
            return ~truth if operand.sign else truth
        words = [self.registers.get(name, _ZERO) for name in operand.names]
        if operand.kind == "m":
            return self._address(operand, words)
        if operand.kind == "c":
            words = self._constant(operand, cell_type(()))
        elif operand.kind != "r":
            words = [*(words or [np.int64(operand.number)]), _ZERO]
        if operand.words > 1:
            return words[: operand.words]
        if is_float:
            return with_signs(words[0], bool(operand.sign), operand.is_absolute)
        # The negative of 0 has 33 bits, since that is how a subtraction carries.
        return (words[0] ^ ONES) + (operand.sign == "-") if operand.sign else words[0]

    def _constant(self, operand: Operand, type: np.dtype[Any]) -> list[Any]:
        address = np.asarray(self._address(operand, [self.registers.get(name, _ZERO) for name in operand.names]))
        size, cells = type.itemsize * operand.words, np.frombuffer(self.constants, type)
        require_inside(address, size, len(self.constants), "the constant bank, with the arguments,")
        require_aligned(address, size)
        return [cells[address // type.itemsize + n].astype(np.int64) for n in range(operand.words)]

    def _address(self, operand: Operand, words: list[Any]) -> Any:
        if operand.is_wide:
            return (words[0] | words[1] << 32) + operand.number
        return (sum(words[1:], words[0] * operand.scale) if words else _ZERO) + operand.number & ONES

    def _write(self, instruction: Instruction, values: Any, mask: Mask | None) -> None:
        for result, value in zip(instruction.results, values, strict=False):
            for name, word in zip(result.names, value if isinstance(value, list) else [value], strict=True):
                if name not in _CONSTANTS:
                    is_truth, new = result.kind == "p", np.asarray(word)
                    if not is_truth:
                        new = (
                            new.astype(np.int64) if new.dtype == np.uint32 else new.astype(np.int64, copy=False) & ONES
                        )
                    if mask is not None:  # A uniform register is the whole warp's.
                        written = mask.any(axis=1, keepdims=True) if name[0] == "U" else mask
                        new = np.where(written, new, self.registers.get(name, np.False_ if is_truth else _ZERO))
                    self.registers[name] = new

    def _steer(self, number: int, instruction: Instruction, active: Mask) -> Any:
        """Gives the lanes that do not go on to the next instruction now."""
        opcode, sources = instruction.opcode, instruction.sources
        if opcode == "RET":
            targets = np.broadcast_to(self._read(sources[0]), active.shape)
            for target in np.unique(targets[active]).tolist():
                if target not in range(0, INSTRUCTION_BYTES * len(self.program.instructions), INSTRUCTION_BYTES):
                    raise SimulationError(f"no instruction starts at {target:#x}")
                _join(self.groups, target // INSTRUCTION_BYTES, active & (targets == target))
        elif opcode in ("BRA", "CALL"):
            active = active & self._read(sources[0]) if sources[0].kind == "p" else active
            _join(self.groups, sources[-1].number, active)
        elif opcode == "EXIT":
            self.live = self.live & ~active
        elif opcode in ("BAR", "BSYNC"):
            _join(self.parked, number, active)
        else:
            members = self.convergences.get(name := sources[0].names[0], np.False_)
            entering = np.where(active.any(axis=1, keepdims=True), active, members)
            self.convergences[name] = entering if opcode == "BSSY" else members & ~active
            return np.False_
        return active

    def _release(self) -> bool:
        """Warps that have converged go first. Failing that, every thread is at a block's barrier."""
        instructions = self.program.instructions
        converging = [number for number in self.parked if instructions[number].opcode == "BSYNC"]
        for number in converging:
            waiting = self.parked.pop(number)
            absent = self.live & ~waiting & self.convergences.get(instructions[number].sources[0].names[0], False)
            is_late = absent.any(axis=1, keepdims=True)
            _join(self.groups, number + 1, waiting & ~is_late)
            _join(self.parked, number, waiting & is_late)
        if converging and not self.groups:
            raise SimulationError(
                "the program never ends: lanes wait here for others", instructions[converging[0]].line
            )
        if not converging:
            self.groups, self.parked = {number + 1: mask for number, mask in self.parked.items()}, {}
        return bool(self.groups)


def _join(groups: dict[int, Mask], number: int, mask: Mask) -> None:
    if mask.any():
        groups[number] = groups[number] | mask if number in groups else mask
