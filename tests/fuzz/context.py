"""What a kernel has declared, and what may be done at one point in it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from random import Random
from typing import TypeVar

from fuzz.scalars import Type
from fuzz.tree import Body, Statement

T = TypeVar("T")

MAX_BLOCK = 256
MAX_THREADS = 1024
INPUT_ELEMENTS = 16384  # Of the widest type; `driver.cuh` has the same number.
MAX_NESTING = 4
FULL_MASK = "0xffffffffu"


class Level(IntEnum):
    """The threads that are sure to agree on a value, or on a path."""

    BLOCK = 0
    WARP = 1
    ROW = 2
    THREAD = 3

    def admits(self, other: Level) -> bool:
        # Rows and warps do not nest in an odd block.
        return other in (Level.BLOCK, self) or self == Level.THREAD


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    level: Level


@dataclass(frozen=True)
class Index:
    """An integer expression in [0, bound)."""

    text: str
    bound: int
    level: Level = Level.THREAD

    def below(self, size: int) -> str:
        return self.text if self.bound <= size else f"({self.text}) % {size}"


@dataclass(frozen=True)
class Array:
    name: str
    type: Type
    size: int


@dataclass(frozen=True)
class Region:
    """Global memory in which no two threads have the same element."""

    name: str
    type: Type
    index: str
    """A thread's element; it may have several, told apart by `{slot}`."""
    guard: str
    """Which threads have any."""


@dataclass(frozen=True)
class Jump:
    """A `break`, `continue` or `goto`, and who was together at the start of what it leaves."""

    text: str
    control: Level
    mask: str | None


@dataclass
class Scope:
    """One kernel's declarations. All are at its top, so that no `goto` skips one."""

    rng: Random
    rules: Mapping[Rule, int]
    budget: int
    variables: list[Variable] = field(default_factory=list)
    private: list[Array] = field(default_factory=list)
    exchanges: list[Array] = field(default_factory=list)
    """Arrays that a block shares. Anyone reads them, except between the two barriers of a write."""
    regions: list[Region] = field(default_factory=list)
    declarations: Body = field(default_factory=list)
    output_bytes: int = 0
    _serial: Iterator[int] = field(default_factory=itertools.count)

    def name(self, stem: str) -> str:
        return f"{stem}{next(self._serial)}"

    def allocate(self, kind: Type, count: int) -> str:
        """A pointer to a part of the output that nothing else uses."""
        offset = self.output_bytes
        self.output_bytes += -(-count * kind.bits // 128) * 16
        return f"(({kind}*)(output + {offset}))"


@dataclass(frozen=True)
class Context:
    scope: Scope
    mask: str | None
    """Names exactly the lanes that get here together. None where that is unknown."""
    control: Level = Level.BLOCK
    """Who gets here together, leaving aside threads that have returned."""
    may_return_alone: bool = False
    """False in a kernel with warp operations, whose masks would go stale."""
    counters: tuple[Index, ...] = ()
    jumps: tuple[Jump, ...] = ()
    writing: Array | None = None
    nesting: int = 0

    @property
    def rng(self) -> Random:
        return self.scope.rng

    def pick(self, *choices: T) -> T:
        return self.rng.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def level(self, within: Level = Level.THREAD) -> Level:
        return self.pick(*[level for level in (*Level, Level.BLOCK, Level.THREAD) if within.admits(level)])

    def under(self, level: Level) -> Context:
        """Inside a branch on a value of this level."""
        if level >= Level.ROW:
            return replace(self, control=Level.THREAD, mask=None)
        return replace(self, control=max(self.control, level))

    def leaving_by(self, *texts: str) -> Context:
        """Inside a construct that these jumps now refer to."""
        outer = [jump for jump in self.jumps if jump.text not in texts]
        return replace(self, jumps=(*outer, *(Jump(text, self.control, self.mask) for text in texts)))

    def counting(self, counter: Index) -> Context:
        return replace(self, counters=(*self.counters, counter))

    def statements(self, count: int) -> Body:
        rules: Sequence[Rule] = list(self.scope.rules)
        body: Body = []
        while len(body) < count:
            [rule] = self.rng.choices(rules, list(self.scope.rules.values()))
            if statement := rule(self):
                self.scope.budget -= 1
                body.append(statement)
        return body

    def body(self) -> Body:
        return replace(self, nesting=self.nesting + 1).statements(self.rng.randint(1, 3))

    @property
    def may_nest(self) -> bool:
        return self.nesting < MAX_NESTING and self.scope.budget > 3 * self.nesting


Rule = Callable[[Context], Statement | None]
"""Makes a statement of one kind, or None where that kind is not allowed."""
