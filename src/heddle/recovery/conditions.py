"""Truth values that depend on the launch: bounds on polynomials, joined by `and` and `or`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from heddle.recovery.polynomials import ONE, Array, Atom, Coefficient, Poly, flag, known


@dataclass(frozen=True, eq=False)
class Condition:
    """That `bound` is not negative; or else that all of `parts` hold, or any."""

    bound: Poly | None = None
    parts: tuple[Condition, ...] = ()
    needs_all: bool = True

    def __invert__(self) -> Condition:
        if self.bound is not None:
            return Condition(-self.bound - 1)
        return Condition(None, tuple(~part for part in self.parts), not self.needs_all)

    def __and__(self, other: Condition) -> Condition:
        if self.is_known and other.is_known:
            return truth(self.at(_nothing) & other.at(_nothing))
        return Condition(None, (self, other))

    def __or__(self, other: Condition) -> Condition:
        return ~(~self & ~other)

    @property
    def is_known(self) -> bool:
        return self.bound is not None and self.bound.is_known

    def bounds(self) -> Iterator[Poly]:
        if self.bound is not None:
            yield self.bound
        for part in self.parts:
            yield from part.bounds()

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for bound in self.bounds() for kind in bound.kinds)

    def is_alike_in(self, threads: Array) -> bool:
        return all(bound.among(threads).is_uniform for bound in self.bounds())

    def at(self, values: Callable[[Atom], int]) -> Coefficient:
        if self.bound is not None:
            return self.bound.at(values) >= 0
        return reduce(np.logical_and if self.needs_all else np.logical_or, (part.at(values) for part in self.parts))

    def in_all(self, threads: Array) -> Poly:
        """0 or 1, and 1 only if it holds in each of those threads. It is exact if they are alike."""
        if self.bound is not None:
            return flag(self.bound.among(threads).least())
        first, second = (part.in_all(threads) for part in self.parts)
        return first * second if self.needs_all else ONE - (ONE - first) * (ONE - second)


def _nothing(_: Atom) -> int:
    raise AssertionError


def truth(holds: Coefficient) -> Condition:
    return Condition(known(holds.astype(np.int64) - 1 if isinstance(holds, np.ndarray) else int(holds) - 1))


def is_zero(value: Poly) -> Condition:
    return Condition(value) & Condition(-value)
