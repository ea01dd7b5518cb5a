"""One wave's registers, and the waits that a program must write for itself, for want of interlocks."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from heddle.hardware.amd.operations import float_source
from heddle.hardware.amd.processors import LANES
from heddle.hardware.amd.program import Instruction, Operand, is_vector
from heddle.hardware.launch import ONES, Mask, as_words, signed
from heddle.hardware.source import SimulationError

_NO_LANES = np.zeros(LANES, np.int64)
_LANE_BITS = np.arange(LANES)
_AFTER_MFMA, _BEFORE_MFMA = 3, 2
"""Wait states: beyond its passes until an MFMA's result may be used, and until it may use a vector instruction's."""


class Request(NamedTuple):
    """An access that has not been waited for."""

    instruction: Instruction
    done: float
    lds_bytes: Any = None


class Wave:
    def __init__(self, number: int, time: float) -> None:
        self.number, self.track, self.time = number, f"wave {number}", time
        self.next = 0
        self.registers: dict[str, Any] = {}
        self.active: Mask = np.zeros(LANES, bool)
        self.is_whole = False
        self.requests: dict[str, list[Request]] = {"vmcnt": [], "lgkmcnt": []}
        self.awaited: dict[str, tuple[str, Request]] = {}
        self.states = 0
        """Instructions so far, with those that `s_nop` stands for."""
        self.writers: dict[str, tuple[Instruction, int, int]] = {}
        """For each register: the last vector or matrix instruction to write it, `states` after it, and its passes."""

    def read(self, operand: Operand, is_for_lanes: bool = True) -> Any:
        type, names = operand.type, operand.names
        words = [self.registers.get(name, 0) for name in names] or [operand.number & ONES] * operand.words
        if type == "w":
            return words[0]
        if type == "i":
            return signed(words[0])
        if type == "f":
            return float_source(words[0], operand.is_negative, operand.is_absolute)
        if type.isdigit():
            return words
        if not is_for_lanes:
            return words[0] | words[1] << 32 if names else operand.number % (1 << 64)
        pair = words[0] | signed(words[1]) << 32 if names else operand.number
        return pair >> _LANE_BITS & 1 == 1 if type == "m" else pair

    def write(self, operand: Operand, value: Any) -> None:
        type, names = operand.type, operand.names
        if type == "m":
            value = int.from_bytes(np.packbits(self.active & value, bitorder="little").tobytes(), "little")
        words = [value, value >> 32] if type in "dm" else value if type.isdigit() else [value]
        if not is_vector(names[0]):
            self.registers.update((name, int(word) & ONES) for name, word in zip(names, words, strict=True))
            if names[0].startswith("exec"):
                self.active = self.read(Operand("m", ("exec_lo", "exec_hi")))
                self.is_whole = bool(self.active.all())
            return
        for name, word in zip(names, [as_words(value)] if type == "f" else words, strict=True):
            new = word & ONES
            if not self.is_whole or not np.ndim(new):
                new = np.where(self.active, new, self.registers.get(name, _NO_LANES))
            self.registers[name] = new

    def issue(self, counter: str, request: Request) -> None:
        self.requests[counter].append(request)
        self.awaited |= dict.fromkeys(request.instruction.writes, (counter, request))

    def wait(self, counter: str, left: int) -> list[Request]:
        """Gives those that are now surely done. Scalar loads return in any order, so only 0 says that of them."""
        pending = self.requests[counter]
        ordered = [each for each in pending if not left or each.instruction.operation.unit != "constant"]
        done = ordered[: max(len(ordered) - left, 0)]
        identities = set(map(id, done))
        self.requests[counter] = [each for each in pending if id(each) not in identities]
        self.awaited = {name: entry for name, entry in self.awaited.items() if id(entry[1]) not in identities}
        return done

    def check_waits(self, instruction: Instruction) -> None:
        unit = instruction.operation.unit
        for name in self.awaited.keys() & (*instruction.reads, *instruction.writes):
            counter, (load, *_) = self.awaited[name]
            if name in instruction.reads or unit != load.operation.unit or unit == "constant":
                raise SimulationError(
                    f"missing wait: {name} is still being loaded by line {load.line.number}; add s_waitcnt {counter}"
                )
        if unit in ("vector", "matrix", "global", "LDS"):
            for name in instruction.reads if unit == "matrix" else instruction.reads + instruction.writes:
                if (entry := self.writers.get(name)) and (entry[2] or unit == "matrix"):
                    self._check_states(instruction, name, *entry)

    def _check_states(self, instruction: Instruction, name: str, writer: Instruction, then: int, passes: int) -> None:
        needed = passes + _AFTER_MFMA if passes else _BEFORE_MFMA
        if passes and instruction.operation.unit == "matrix":
            a, b, c = instruction.sources
            if name not in a.names + b.names:  # The same sums are passed straight on.
                needed = 0 if c.names == writer.writes else passes
        if (lacking := needed - (self.states - then)) > 0:
            raise SimulationError(
                f"missing wait: {name} is not ready {self.states - then} instructions after line {writer.line.number};"
                f" it needs {lacking} more, which s_nop can stand for"
            )

    def note_results(self, instruction: Instruction, passes: int = 0) -> None:
        self.writers |= dict.fromkeys(instruction.writes, (instruction, self.states, passes))
