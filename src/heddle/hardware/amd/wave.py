"""One wave's registers, and the waits that a program must write for itself, for want of interlocks."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from heddle.hardware.amd.processors import LANES, SIMDS, Processor
from heddle.hardware.amd.program import Instruction, Operand
from heddle.hardware.floats import as_words, half_words, halves_in, with_signs
from heddle.hardware.launch import ONES, Mask, signed
from heddle.hardware.source import SimulationError

_NO_LANES = np.zeros(LANES, np.int64)
_COUNTER_LIMITS = {"vmcnt": 63, "lgkmcnt": 15}
_AFTER_MFMA, _BEFORE_MFMA = 3, 2
"""Wait states: beyond its passes until an MFMA's result may be used, and until it may use a vector instruction's."""


class Request(NamedTuple):
    """An access that has not been waited for."""

    instruction: Instruction
    done: float
    lds_cells: Any = None


@lru_cache(1024)
def _lanes_in(mask: int) -> Mask:
    return np.unpackbits(np.frombuffer(mask.to_bytes(8, "little"), np.uint8), bitorder="little").view(bool)


class Wave:
    def __init__(self, number: int, time: float, processor: Processor) -> None:
        self.processor, self.steps = processor, 0
        self.number, self.track, self.time = number, f"wave {number}", time
        self.next = 0
        self.own_units = {unit: f"{unit} {number % SIMDS}" for unit in ("vector", "matrix")}
        self.registers: dict[str, Any] = {}
        self.active: Mask = np.zeros(LANES, bool)
        self.is_whole = False
        self.requests: dict[str, list[Request]] = {"vmcnt": [], "lgkmcnt": []}
        self.awaited: dict[str, tuple[str, Request]] = {}
        self.states = 0
        """Instructions so far, with those that `s_nop` stands for."""
        self.drained = 0
        """The `states` from which every MFMA's result may be used."""
        self.writers: dict[str, tuple[Instruction, int, int]] = {}
        """For each register: the last vector or matrix instruction to write it, `states` after it, and its passes."""

    def read(self, operand: Operand, is_for_lanes: bool = True) -> Any:
        type, names, number, is_negative, is_absolute, _ = operand
        if type == "w":
            return self.registers.get(names[0], 0) if names else number & ONES
        words = [self.registers.get(name, 0) for name in names] or [number & ONES] * operand.words
        if type.isdigit():
            return words
        if type in "ifh":
            return (
                signed(words[0])
                if type == "i"
                else with_signs(words[0], is_negative, is_absolute)
                if type == "f"
                else halves_in(words[0])
            )
        if type == "m" or not is_for_lanes:
            pair = words[0] | words[1] << 32 if names else number % (1 << 64)
            return _lanes_in(pair) if type == "m" else pair
        return words[0] | signed(words[1]) << 32 if names else number

    def write(self, operand: Operand, value: Any) -> None:
        type, names, registers = operand.type, operand.names, self.registers
        if type == "w":
            words = [value]
        elif type == "m":
            value = int.from_bytes(np.packbits(self.active & value, bitorder="little").tobytes(), "little")
            words = [value, value >> 32]
        elif type in "fh":
            words = [as_words(value) if type == "f" else half_words(value)]
        else:
            words = [value, value >> 32] if type == "d" else value
        if operand.has_lanes:
            for n, name in enumerate(names):
                word = words[n] & ONES
                if not self.is_whole or isinstance(word, np.generic):
                    word = np.where(self.active, word, registers.get(name, _NO_LANES))
                registers[name] = word  # One that is the same in all lanes may stay a number.
            return
        for n, name in enumerate(names):
            registers[name] = int(words[n]) & ONES
        if names[0].startswith("exec"):
            lanes = registers["exec_lo"] | registers["exec_hi"] << 32
            self.active, self.is_whole = _lanes_in(lanes), lanes == (1 << LANES) - 1

    def write_words(self, operand: Operand, words: Any) -> None:
        """Rows of 32 bits, to every lane."""
        self.registers.update(zip(operand.names, words, strict=True))

    def issue(self, counter: str, request: Request) -> None:
        if len(self.requests[counter]) >= _COUNTER_LIMITS[counter]:  # The hardware then waits of itself.
            self.wait(counter, _COUNTER_LIMITS[counter] - 1)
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
        for name in () if self.awaited.keys().isdisjoint(instruction.used) else instruction.used:
            if name not in self.awaited:
                continue
            counter, (load, *_) = self.awaited[name]
            if name in instruction.reads or unit != load.operation.unit or unit == "constant":
                raise SimulationError(
                    f"missing wait: {name} is still being loaded by line {load.line.number}; add s_waitcnt {counter}"
                )
        if unit == "matrix" or self.states < self.drained:
            for name in instruction.reads if unit == "matrix" else instruction.used:
                if (entry := self.writers.get(name)) and (entry[2] or unit == "matrix"):
                    self._check_states(instruction, name, *entry)

    def _check_states(self, instruction: Instruction, name: str, writer: Instruction, then: int, passes: int) -> None:
        needed = passes + _AFTER_MFMA if passes else _BEFORE_MFMA
        if passes and instruction.operation.unit == "matrix":
            a, b, c = instruction.sources
            if name not in a.names + b.names:  # The same sums are passed straight on.
                needed = 0 if c.names == writer.writes else passes + self.processor.overlap_states
        if (lacking := needed - (self.states - then)) > 0:
            raise SimulationError(
                f"missing wait: {name} is not ready {self.states - then} instructions after line {writer.line.number};"
                f" it needs {lacking} more, which s_nop can stand for"
            )

    def note_results(self, instruction: Instruction, passes: int = 0) -> None:
        for name in instruction.writes:
            self.writers[name] = instruction, self.states, passes
        if passes:
            self.drained = max(self.drained, self.states + passes + _AFTER_MFMA)
