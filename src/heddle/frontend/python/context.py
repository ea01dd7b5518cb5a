"""The state of lowering one kernel: where it is, what is true there, and what it has learned."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from heddle.errors import CompileError, Location
from heddle.frontend.python.emitter import Block, Emitter
from heddle.frontend.python.values import NONE, Closure, Static, Value
from heddle.language.annotations import Declared
from heddle.language.faults import FaultSite
from heddle.language.marks import Level, Requirement

if TYPE_CHECKING:
    from heddle.frontend.python.hoisting import Guard


class Unreachable(Exception):
    """The path being lowered has ended, by a jump or a fault."""


class Edge(NamedTuple):
    """A path whose block is left open, until it meets the others that go to the same place."""

    block: Block
    variables: dict[str, Value]
    value: Value
    level: Level


class Failure(NamedTuple):
    block: Block
    location: Location
    site: str
    """Its number."""
    numbers: tuple[str, str]


@dataclass
class Loop:
    breaks: list[Edge] = field(default_factory=list)
    continues: list[Edge] = field(default_factory=list)


@dataclass(eq=False)
class Frame:
    """One inlined call."""

    function: Closure
    local_names: frozenset[str]
    variables: dict[str, Value]
    is_unsafe: bool
    declared: dict[str, Declared] = field(default_factory=dict)
    type_arguments: dict[TypeVar, Value] = field(default_factory=dict)
    loops: list[Loop] = field(default_factory=list)
    returns: list[Edge] = field(default_factory=list)
    is_captured: bool = False


Caller = Callable[["Context", Value, Sequence[Value], Mapping[str, Value]], Value]


class Context:
    def __init__(self, out: Emitter, caller: Caller) -> None:
        self.out = out
        self.frames: list[Frame] = []
        self.level = Level.BLOCK
        """All these threads are sure to be here together."""
        self.failures: list[Failure] = []
        self.sites: dict[FaultSite, int] = {}
        self.deferred = ""
        """Holds the site and the numbers of a failure after which the thread went on."""
        self.defers = False
        self.requirements: dict[Requirement, str] = {}
        self.owners: dict[str, tuple[str, Location]] = {}
        """For each disjoint slice, how its elements are shared out, and the access that settled it."""
        self.guard: Guard | None = None
        """Takes over the checks that each round of the innermost loop makes."""
        self.may_hoist = True
        self.may_fuse = True
        self.local_arrays = 0
        self.meetings = 0
        """Counts what threads must do at one place in the code, which therefore cannot be copied."""
        self._caller = caller

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def call(self, function: Value, arguments: Sequence[Value], keywords: Mapping[str, Value] | None = None) -> Value:
        return self._caller(self, function, arguments, keywords or {})

    def call_builtin(self, function: object, *arguments: Value) -> Value:
        return self.call(Static(function), arguments)

    def edge(self, value: Value = NONE) -> Edge:
        return Edge(self.out.block, dict(self.frame.variables), value, self.level)

    def settle_level(self, outer: Level) -> None:
        """Paths have met again, but for those that jumped away."""
        gone = [*self.frame.returns, *(edge for loop in self.frame.loops for edge in loop.breaks + loop.continues)]
        self.level = max([outer, *(edge.level for edge in gone)])

    def error(self, message: str, remedy: str | None = None) -> CompileError:
        return CompileError(message, self.out.location, remedy)

    def need_unsafe(self, what: str) -> None:
        if not self.frame.is_unsafe:
            raise self.error(f"{what} is unsafe", "put it inside `with hd.unsafe():`")

    def require(self, requirements: Sequence[Requirement], reason: str) -> None:
        for requirement in requirements:
            self.requirements.setdefault(requirement, f"{reason} at {self.out.location}")
