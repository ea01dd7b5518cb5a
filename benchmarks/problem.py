"""What a benchmark is, whatever runs it: a launch, its arguments and the result to expect."""

from __future__ import annotations

from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Output:
    """The buffer that a kernel writes. It is checked after the first run."""

    count: int
    dtype: DTypeLike
    expected: Array
    at: Array | EllipsisType = ...
    """The elements that `expected` describes, where computing them all would take too long."""
    tolerance: float = 0.0
    """The error allowed, as a fraction of the largest expected magnitude."""
    outliers: float = 0.0
    """The fraction of elements that may miss it, for a computation that is chaotic."""
    initial: Array | None = None
    """What it starts as, if not zeros."""

    @property
    def nbytes(self) -> int:
        return self.count * np.dtype(self.dtype).itemsize

    def mismatch(self, result: Array) -> str | None:
        """How `result` is wrong, if it is."""
        actual, expected = result[self.at].ravel(), self.expected.ravel()
        if self.tolerance:
            right = np.abs(actual - expected) <= self.tolerance * np.abs(expected).max()
        else:
            right = actual == expected
        wrong = np.flatnonzero(~right)
        if wrong.size <= self.outliers * expected.size:
            return None
        first = wrong[0]
        return f"{wrong.size} of {expected.size} values are wrong, first {actual[first]} for {expected[first]}"


Argument = Array | Output | np.generic


@dataclass(frozen=True)
class Problem:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: list[Argument]
    launches: int = 1
    """In a run. Where there are several, the last argument is an `int` that counts them from 0."""

    @classmethod
    def linear(cls, threads: int, *arguments: Argument) -> Problem:
        """One thread an element, in blocks of 256."""
        return cls((-(-threads // 256), 1), (256, 1), list(arguments))

    @classmethod
    def square(cls, side: int, block: tuple[int, int], *arguments: Argument) -> Problem:
        """One thread a cell of a square."""
        return cls((-(-side // block[0]), -(-side // block[1])), block, list(arguments))

    @property
    def output(self) -> tuple[int, Output]:
        """The output and its position among the arguments."""
        [found] = [(position, it) for position, it in enumerate(self.arguments) if isinstance(it, Output)]
        return found
