"""Moves bounds checks out of counted loops.

A check inside a loop is an exit from it, which keeps a GPU from overlapping the loop's loads and makes a CPU carry a
mask. If an index is linear in the loop's counter, it is in range throughout when it is at both ends. So the loop is
lowered twice: without such checks, for threads that pass a test of the ends, and with them, for the rest, which thus
fail at the very access where they would have.
"""

from __future__ import annotations

from heddle.frontend.python.emitter import Block, Emitter
from heddle.frontend.python.values import Number

_NONLINEAR = 2
_MAX_DEPTH = 24


class Guard:
    """Gathers the test in `block`, which comes before the loop. The counter goes from `first` to at most `last`."""

    def __init__(self, out: Emitter, block: Block, first: Number, last: str) -> None:
        self.counter = ""
        self.tests: list[str] = []
        self._out = out
        self._block = block
        self._first, self._last = first, last
        self._type = f"i{first.type.bits}"
        self._loop_start = len(out.blocks)
        self._degrees: dict[str, int] = {}
        self._copies: dict[tuple[str, str], str] = {}

    def covers(self, index: Number, extent: str) -> bool:
        """If so, the test now ensures that `0 <= index < extent` in every round."""
        if self._degree(index.ref) > 1 or self._degree(extent):
            return False
        out, here = self._out, self._out.block
        out.block = self._block
        type, limit = f"i{index.type.bits}", self._copy(extent, "")
        bound = limit if type == "i32" else self._wide(limit, "zext")
        if index.ref == self.counter:
            # Without a sign, the start needs no test, and that of the end is often the same for every thread.
            ends = (self._last, self._first.ref)[: 1 + (self._first.type.kind == "signed")]
            self.tests += [out.integer("icmp ult", type, end, bound) for end in ends]
        else:
            first = self._copy(index.ref, self._first.ref)
            self.tests.append(out.integer("icmp ult", type, first, bound))
            if self._degree(index.ref):
                self._test_last(index, first, self._wide(limit, "zext"))
        out.block = here
        return True

    def _test_last(self, index: Number, first: str, limit: str) -> None:
        """The index wraps, but agrees in its low bits with a line through the integers. That line is what is tested."""
        out, type = self._out, f"i{index.type.bits}"
        second = self._copy(index.ref, out.integer("add", self._type, self._first.ref, 1))
        slope = out.integer("sub", type, second, first)
        span = out.integer("sub", self._type, self._last, self._first.ref)
        if type == "i32":
            first, slope = self._wide(first, "sext"), self._wide(slope, "sext")
        else:
            self.tests.append(out.integer("icmp ult", "i64", out.integer("add", "i64", slope, 1 << 31), 1 << 32))
        self.tests.append(out.integer("icmp ult", self._type, span, (1 << 31) - 1))
        if self._first.type.kind == "unsigned":  # Then it widens alike with a sign and without.
            self.tests.append(out.integer("icmp ult", self._type, self._last, (1 << 31) - 1))
        span = self._wide(span, "sext") if self._type == "i32" else span
        last = out.integer("add", "i64", first, out.integer("mul", "i64", slope, span))
        self.tests.append(out.integer("icmp ult", "i64", last, limit))

    def _wide(self, ref: str, opcode: str) -> str:
        return self._out.value(f"{opcode} i32 {ref} to i64")

    def _is_outside(self, ref: str) -> bool:
        return ref not in self._out.homes or self._out.homes[ref].number < self._loop_start

    def _degree(self, ref: str, depth: int = 0) -> int:
        """As a polynomial in the counter."""
        if ref == self.counter:
            return 1
        if self._is_outside(ref):
            return 0
        if ref not in self._out.formulas or depth > _MAX_DEPTH:
            return _NONLINEAR
        if ref not in self._degrees:
            opcode, _, operands = self._out.formulas[ref]
            degrees = [self._degree(operand, depth + 1) for operand in operands]
            if opcode in ("add", "sub", "trunc") or not any(degrees):
                degree = max(degrees, default=0)
            elif opcode == "mul" or (opcode == "shl" and not degrees[1]):
                degree = sum(degrees)
            else:
                widenings = ("sext",) if self._first.type.kind == "signed" else ("sext", "zext")
                degree = 1 if opcode in widenings and operands[0] == self.counter else _NONLINEAR
            self._degrees[ref] = degree
        return self._degrees[ref]

    def _copy(self, ref: str, count: str) -> str:
        """Its value when the counter is `count`."""
        if ref == self.counter:
            return count
        if self._is_outside(ref):
            return ref
        key = ref, count if self._degree(ref) else ""
        if key not in self._copies:
            opcode, template, operands = self._out.formulas[ref]
            self._copies[key] = self._out.formula(opcode, template, *(self._copy(part, count) for part in operands))
        return self._copies[key]
