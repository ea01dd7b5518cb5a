"""Finds the block shapes that a file launches each kernel with, in the host pass's unoptimised LLVM IR.

The CPU back end builds a kernel for these shapes rather than for all the usual ones. They are only advice: any
launch runs correctly on what was built. So this follows constants through locals, `dim3` and arguments in one
pass down each function, and says "unknown" for the rest.
"""

from __future__ import annotations

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import product

from heddle.launches import BlockShape

_Word = frozenset[int] | None
"""The values that 32 bits may hold."""

_LAUNCH = "@__cudaPushCallConfiguration("
_FUNCTION = re.compile(r"^define [^@\n]*(@[\w.$]+)\((.*?)\n(.*?)^}", re.MULTILINE | re.DOTALL)
_CALL = re.compile(r"(?:(%\d+) = )?(?:call|invoke) [^@%]*(@[\w.$]+)\((.*)\)")
_ARGUMENT = re.compile(r"(%\d+|-?\d+|[^\s,]+)(?:, |$)")
_FIELD = re.compile(r"(%\d+) = getelementptr [a-z ]*(%struct\.dim3|.*), ptr (%\d+), i32 0, i32 (\d)")
_LOAD = re.compile(r"(%\d+) = load i(32|64), ptr (%\d+)")
_STORE = re.compile(r"store i(32|64) (\S+), ptr (%\d+)")
_ARITHMETIC = re.compile(r"(%\d+) = (add|sub|mul|[su]div|trunc|[sz]ext) [a-z ]*i(?:32|64) ([^\s,]+)(?:, ([^\s,]+))?")
_OPERATORS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_MAX_CHOICES = 8
_MAX_CALL_DEPTH = 3


def find_launch_shapes(host_ir: str) -> dict[str, frozenset[BlockShape]]:
    """By kernel name. One that the file never launches is left out. One whose address it takes may have any shape."""
    names = dict(re.findall(r'^(@[\w.]+) = private .* c"([^"\\]+)\\00"', host_ir, re.MULTILINE))
    stubs = dict(re.findall(r"@__cudaRegisterFunction\(ptr %\d+, ptr (@[\w.$]+), ptr (@[\w.]+)", host_ir))
    if not stubs or _LAUNCH not in host_ir:
        return {}
    program = _Program(host_ir)
    shapes: dict[str, set[BlockShape]] = defaultdict(set)
    for name, (_, body) in program.functions.items():
        if _LAUNCH not in body:
            continue
        width, height = None, None
        for callee, args in program.calls_in(name, 0):
            if callee == _LAUNCH[:-1]:
                width, height = args[len(args) // 2 - 1]
            elif callee in stubs:
                shapes[callee].update(product(width or [None], height or [None]))
    # Every stub is a pointer twice: where it is registered, and in its own call of cudaLaunchKernel.
    counts = Counter(re.findall(r"ptr (@\w*__device_stub__[\w.$]*)", host_ir))
    for stub, found in shapes.items():
        found.update([(None, None)] if counts[stub] > 2 else ())
    return {names[stubs[stub]]: frozenset(found) for stub, found in shapes.items() if stubs[stub] in names}


def _either(first: _Word, second: _Word) -> _Word:
    return first | second if first and second and len(first | second) <= _MAX_CHOICES else None


_Value = tuple[_Word, _Word]
"""The low and high words of an integer."""

_UNKNOWN: _Value = (None, None)


class _Program:
    def __init__(self, host_ir: str) -> None:
        self.functions = {match[1]: (match[2], match[3]) for match in _FUNCTION.finditer(host_ir)}
        self._calls: dict[str, list[tuple[str, list[_Value]]]] = {}

    def calls_in(self, name: str, depth: int) -> list[tuple[str, list[_Value]]]:
        if name not in self._calls:
            self._calls[name] = []  # which ends a recursion
            self._calls[name] = _Frame(self._arguments_of(name, depth)).run(self.functions[name][1])
        return self._calls[name]

    def _arguments_of(self, name: str, depth: int) -> list[_Value]:
        if depth == _MAX_CALL_DEPTH or not re.search(r"\bi(32|64)\b", self.functions[name][0]):
            return []
        callers = [caller for caller, (_, body) in self.functions.items() if f"{name}(" in body]
        lists = [args for caller in callers for callee, args in self.calls_in(caller, depth + 1) if callee == name]
        return [
            (reduce(_either, (low for low, _ in column)), reduce(_either, (high for _, high in column)))
            for column in zip(*lists, strict=False)
        ]


class _Frame:
    def __init__(self, arguments: list[_Value]) -> None:
        self.values = {f"%{index}": value for index, value in enumerate(arguments)}
        self.places: dict[str, tuple[str, int]] = {}
        self.memory: dict[tuple[str, int], _Word] = {}
        self.written_in_block: set[tuple[str, int]] = set()

    def run(self, body: str) -> list[tuple[str, list[_Value]]]:
        calls = []
        for line in map(str.strip, body.split("\n")):
            if not line:
                self.written_in_block.clear()
            elif match := _FIELD.match(line):
                base, word = self._place(match[3])
                step = 1 if match[2] == "%struct.dim3" else 2 if match[2].startswith("{") else 1 << 10
                self.places[match[1]] = (base, word + step * int(match[4]))
            elif match := _LOAD.match(line):
                self.values[match[1]] = (
                    self._read(match[3], 0),
                    self._read(match[3], 1) if match[2] == "64" else None,
                )
            elif match := _STORE.match(line):
                self._write(match[3], self._value(match[2])[: int(match[1]) // 32])
            elif match := _ARITHMETIC.match(line):
                self.values[match[1]] = (self._compute(match[2], match[3], match[4]), None)
            elif match := _CALL.match(line):
                args = _ARGUMENT.findall(match[3])
                calls.append((match[2], [self._value(arg) for arg in args]))
                self._call(match[2], args)
        return calls

    def _value(self, operand: str) -> _Value:
        if re.fullmatch(r"\d+", operand):
            return frozenset([int(operand) % 2**32]), frozenset([int(operand) >> 32])
        return self.values.get(operand, _UNKNOWN)

    def _compute(self, op: str, left: str, right: str | None) -> _Word:
        first, second = self._value(left)[0], self._value(right or "1")[0]
        if not first or not second or 0 in second:
            return None
        results = frozenset(_OPERATORS.get(op, operator.floordiv)(a, b) for a in first for b in second)
        return _either(results, results)

    def _place(self, pointer: str, word: int = 0) -> tuple[str, int]:
        base, start = self.places.get(pointer, (pointer, 0))
        return base, start + word

    def _read(self, pointer: str, word: int) -> _Word:
        return self.memory.get(self._place(pointer, word))

    def _write(self, pointer: str, words: Sequence[_Word]) -> None:
        """A store in a later block may be conditional, or in a loop, so the earlier value stays possible."""
        for index, word in enumerate(words):
            place = self._place(pointer, index)
            replaces = place in self.written_in_block or place not in self.memory
            self.memory[place] = word if replaces else _either(self.memory[place], word)
            if replaces:
                self.written_in_block.add(place)

    def _call(self, callee: str, args: list[str]) -> None:
        if re.fullmatch(r"@_ZN4dim3C[12]Ejjj", callee):
            self._write(args[0], [self._value(arg)[0] for arg in args[1:]])
        elif callee.startswith("@llvm.memcpy") and args[2] == "12":
            self._write(args[0], [self._read(args[1], word) for word in range(3)])
        elif not callee.startswith("@llvm.lifetime"):
            for arg in args:
                if self._place(arg) in self.memory:
                    self._write(arg, [None])
