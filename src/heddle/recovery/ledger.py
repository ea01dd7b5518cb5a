"""What a run has assumed.

A run follows one path. Where the way depends on the launch, it goes as a sample launch would, and writes down a bound
that makes every launch go that way. The sample proves nothing: the bounds are proved afterwards, from the guards.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

import numpy as np

from heddle.errors import Location
from heddle.recovery.conditions import Condition
from heddle.recovery.obligations import unsupported
from heddle.recovery.polynomials import Array, Atom, Coefficient, Poly, known
from heddle.recovery.symbols import OF_LAUNCH

SAMPLE_SIZE = 1 << 15


class Bound(NamedTuple):
    """`value` is not negative."""

    value: Poly
    is_overflow: bool
    stage: int
    """How many of the tests by which a block leaves early come before it."""
    location: Location | None


class Trial(NamedTuple):
    """What one version of a kernel is proved for."""

    block: tuple[int, int, int]
    switches: frozenset[tuple[Atom, int]] = frozenset()
    """Parameters that the sample sets otherwise, such as a `beta` of 0, to go another way."""

    def with_switches(self, switches: Iterable[tuple[Atom, int]]) -> Trial:
        return Trial(self.block, frozenset((dict(self.switches) | dict(switches)).items()))

    def sample(self, each: Atom) -> int:
        """The first block of a large launch."""
        for switch, value in self.switches:
            if switch is each:
                return value
        if each.kind == "pointer":
            return int(1 + each.key[0] * 4096 + each.key[1]) << 32
        if each.kind == "integer":
            return SAMPLE_SIZE if each.high >= SAMPLE_SIZE else 1
        return {"grid": 32, "region": 1, "bits": 3}.get(each.kind, 0)


class Resample(Exception):
    """The sample makes no sense for some parameter, such as the amount of a shift. The arguments are a switch."""


def merged(old: Bound | None, new: Bound) -> Bound:
    """One that implies both."""
    if old is None:
        return new
    terms = {monomial: min(old.value.terms.get(monomial, 0), factor) for monomial, factor in new.value.terms.items()}
    return old._replace(value=Poly(terms).part(bool) + min(old.value.constant, new.value.constant))


def key_of(bound: Bound) -> object:
    """Bounds with one key lose little or nothing by being merged."""
    unknown = bound.value.part(bool)
    is_upper = bound.is_overflow and unknown.high <= 0
    return bound.stage, (frozenset(unknown.terms), bound.value.constant.bit_length()) if is_upper else unknown


class Ledger:
    def __init__(self, trial: Trial, periods: int = 0) -> None:
        self.active: Array = np.ones(prod(trial.block), bool)
        """The threads that run the current instruction. What the others hold means nothing."""
        self.location: Location | None = None
        self.stage = 0
        self.bounds: dict[object, Bound] = {}
        self.sized: set[Atom] = set()
        """The parameters whose range has been relied on."""
        self.decisions: list[Poly] = []
        self.is_survey = False
        """Then even a choice between two numbers goes the sample's way, since any parameter may be the loop's."""
        self.switches: dict[tuple[Atom, int], None] = {}
        """Each would have sent the run another way."""
        self._trial, self._periods = trial, periods

    def sample(self, each: Atom) -> int:
        return self._periods if each.kind == "periods" else self._trial.sample(each)

    def decide(self, condition: Condition) -> Array:
        """The active threads in which it holds."""
        holding: Array = self.active & condition.at(self.sample)
        if not condition.is_known:
            self._assume(condition, holding)
            self._assume(~condition, self.active & ~holding)
            if condition.kinds <= OF_LAUNCH and condition.is_alike_in(self.active):
                self._note_switch(condition, bool(holding.any()))
        return holding

    def _note_switch(self, condition: Condition, holds: bool) -> None:
        bounds = [bound.of_thread(int(self.active.argmax())) for bound in condition.bounds()]
        atoms = {each for bound in bounds for each in bound.atoms() if not each.operands}
        near = [abs(bound.constant) + step for bound in bounds for step in (0, -1, 1)]
        for value in (0, *near) if len(atoms) == 1 else ():
            if value >= 0 and (self.active & condition.at(lambda _, value=value: value)).any() != holds:  # type: ignore[misc]
                self.switches[atoms.pop(), value] = None
                return

    def pinned(self, value: Poly) -> Coefficient:
        """For what must be a known number."""
        number = value.at(self.sample)
        if not value.is_known:
            self.rely_on_ranges(value)
            self.assume(value - known(number))
            self.assume(known(number) - value)
        return number

    def rely_on_ranges(self, value: Poly) -> None:
        self.sized.update(each for each in value.atoms() if each.kind in ("integer", "pointer"))

    def assume(self, value: Poly) -> None:
        """That it is not negative in any active thread."""
        self._assume(Condition(value), self.active)

    def exact(self, value: Poly, bits: int, is_signed: bool) -> Poly:
        """Arithmetic wraps, so a polynomial is right only modulo `2**bits`. This gives the integer itself."""
        value = value.mapped(lambda factor: wrapped(factor, bits)).among(self.active)
        low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << min(bits, 63)) - 1)
        self.rely_on_ranges(value)
        if value.low < low or value.high > high:
            seen = value.at(self.sample)
            if bits < 64:
                value = (value - known((seen - low) >> bits << bits)).among(self.active)
            elif np.min(seen) < low:
                raise unsupported("a 64-bit index wraps around")
            self._note(value.least() - low, is_overflow=True)
            self._note((-value).least() + high, is_overflow=True)
        return value

    def assume_below(self, value: Poly, limit: int) -> bool:
        """Unless the sample shows that it is not."""
        seen = value.at(self.sample)
        if is_within := bool(np.min(seen) >= 0 and np.max(seen) < limit):
            self._note(value.least(), is_overflow=True)
            self._note((-value).least() + (limit - 1), is_overflow=True)
        return is_within

    def _assume(self, condition: Condition, threads: Array) -> None:
        if not threads.any():
            return
        if (value := condition.bound) is not None:
            for unknown, alike in value.part(bool).groups(threads):
                self._note(unknown + known(value.constant).among(alike).least(), is_overflow=False)
        elif condition.needs_all:
            for part in condition.parts:
                self._assume(part, threads)
        elif condition.kinds <= OF_LAUNCH and condition.is_alike_in(threads) and not self.is_survey:
            self._note(condition.in_all(threads) - 1, is_overflow=False)
        else:
            for part in sorted(condition.parts, key=lambda part: len(part.kinds)):
                holding = threads & part.at(self.sample)
                self._assume(part, holding)
                threads = threads & ~holding

    def _note(self, value: Poly, is_overflow: bool) -> None:
        if value.low < 0:
            bound = Bound(value, is_overflow, self.stage, self.location)
            key = key_of(bound)
            self.bounds[key] = merged(self.bounds.get(key), bound)
            self.decisions += [value] * (not is_overflow)


def wrapped(number: Coefficient, bits: int) -> Coefficient:
    """As a signed integer of that width."""
    if bits == 64 and isinstance(number, np.ndarray):
        return number
    half = 1 << bits - 1
    return ((number + half) & (2 * half - 1)) - half
