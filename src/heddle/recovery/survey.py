"""Guesses, from its first iterations, how the K loop repeats. Nothing here has to be right: the induction checks it."""

from __future__ import annotations

import zlib
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from heddle.ir.cfg import Loop
from heddle.recovery.ledger import SAMPLE_SIZE
from heddle.recovery.obligations import unsupported
from heddle.recovery.polynomials import Array, Atom, Poly
from heddle.recovery.symbols import OF_BLOCK
from heddle.recovery.walker import Walker

_MOST_ITERATIONS, _MOST_AHEAD, _LONG_CONSTANT = 20, 12, 4


class Rhythm(NamedTuple):
    loop: Loop
    parameter: Atom | None
    """None if its length is constant."""
    unit: int
    """How much of the parameter an iteration takes."""
    start: int
    """The iteration from which it repeats."""
    period: int
    """Iterations until the same stages are used again."""
    depth: int
    """The terms that each sum gets in a period."""
    least: int
    """Units that see it through its first period, with all that it fetches ahead."""


class Surveyed(Exception):
    """Ends the run."""

    def __init__(self, rhythm: Rhythm) -> None:
        self.rhythm = rhythm


class _Header(NamedTuple):
    exit_tests: int
    decisions: int
    terms: int


class Survey:
    def __init__(self, walker: Walker) -> None:
        self._machine, self._rounds = walker.machine, walker.rounds
        walker.at_header, walker.at_exit_test = self._at_header, self._at_exit_test
        self._machine.memory.observe = self._observe
        self._machine.ledger.is_survey = True
        self.loop: Loop | None = None
        self._exit_tests: list[Poly] = []
        self._headers: dict[int, _Header] = {}
        self._signatures: dict[int, int] = {}
        self._trace = 0

    @property
    def has_unknown_length(self) -> bool:
        return bool(self._exit_tests)

    def _observe(self, numbers: Array) -> None:
        self._trace = zlib.crc32(np.ascontiguousarray(numbers).data, self._trace)

    def _at_exit_test(self, loop: Loop, bounds: list[Poly]) -> None:
        if bounds and not (self._rounds and loop is self._rounds.loop):
            if self.loop not in (None, loop):
                raise unsupported("more than one of its loops has a length that is not constant")
            if any(bound.kinds & OF_BLOCK for bound in bounds):
                raise unsupported("the length of its K loop depends on the block")
            self.loop = loop
            self._exit_tests += bounds

    def _at_header(self, loop: Loop, iteration: int) -> None:
        if iteration == _LONG_CONSTANT and not self.loop and loop.parent is (self._rounds and self._rounds.loop):
            self.loop = loop
        if loop is not self.loop:
            return
        machine, last = self._machine, iteration - 1
        terms = machine.products.sums[-1].terms.bit_count() if machine.products.sums else 0
        self._headers[iteration] = _Header(len(self._exit_tests), len(machine.ledger.decisions), terms)
        if last in self._headers:
            if start := next((i for i, seen in self._signatures.items() if seen == self._trace), 0):
                raise Surveyed(self._rhythm(loop, start, last - start))
            self._signatures[last] = self._trace
        if self._exit_tests and (iteration > _MOST_ITERATIONS or not iteration):
            raise unsupported("its K loop does not settle into a cycle of stages")
        self._trace = 0
        self._observe(machine.memory.shared.order())

    def _rhythm(self, loop: Loop, start: int, period: int) -> Rhythm:
        earlier, later = self._headers[start + 1], self._headers[start + 1 + period]
        if not self._exit_tests:
            return Rhythm(loop, None, 0, start, period, later.terms - earlier.terms, 0)
        parameters = {each for bound in self._exit_tests for each in bound.atoms() if not each.operands}
        if [each.kind for each in parameters] != ["integer"]:
            raise unsupported("the length of its K loop is not given by one parameter")
        parameter, sample = parameters.pop(), self._machine.ledger.sample

        def threshold(bounds: list[Poly]) -> int:
            def suffices(size: int) -> bool:
                return all(bound.at(lambda each: size if each is parameter else sample(each)) >= 0 for bound in bounds)

            return bisect_left(range(SAMPLE_SIZE), True, key=suffices)

        grown = threshold(self._exit_tests[: later.exit_tests]) - threshold(self._exit_tests[: earlier.exit_tests])
        if grown <= 0 or grown % period or later.terms <= earlier.terms:
            raise unsupported("its K loop does not add to the same sums by a fixed step")
        unit, first, last = grown // period, self._headers[start], self._headers[start + period]
        needed = -(-threshold(self._machine.ledger.decisions[first.decisions : last.decisions]) // unit)
        return Rhythm(
            loop, parameter, unit, start, period, later.terms - earlier.terms, min(needed, start + period + _MOST_AHEAD)
        )
