"""Launch plans: how a library operation turns its arguments into launches, as data that the runtime interprets.

A plan is a list of steps with no jumps. Each gives a 64-bit integer, and takes those of earlier steps.
docs/fat-binary.md gives the format; native/runtime/plans.cpp is the interpreter.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from heddle.fatbin.container import Cursor, FatBinaryError, text, words

PLAN_VERSION = 1

SHADERS_WITH_MATRICES = 2
"""The `ARCHITECTURE` of a Vulkan or Metal device that has a matrix unit. Without one, it is 1."""

Op = IntEnum(
    "Op",
    "CONSTANT ARGUMENT IS_CPU ARCHITECTURE MULTIPROCESSORS ADD SUBTRACT MULTIPLY DIVIDE REMAINDER LESS EQUAL AND OR "
    "SELECT REQUIRE SCRATCH TENSOR_MAP LAUNCH YIELD",
    start=0,
)


class Step(NamedTuple):
    op: int
    operands: tuple[int, ...] = ()
    number: int = 0
    """A constant, or which argument."""
    name: str = ""
    """A kernel's, or what a failed requirement says."""


class Plan(NamedTuple):
    name: str
    arguments: int
    steps: tuple[Step, ...]


def write_plan(plan: Plan) -> bytes:
    steps = (
        words(step.op, step.number % 2**32, step.number % 2**64 >> 32, len(step.operands), *step.operands)
        + text(step.name)
        for step in plan.steps
    )
    return words(PLAN_VERSION) + text(plan.name) + words(plan.arguments, len(plan.steps)) + b"".join(steps)


def read_plan(cursor: Cursor) -> Plan:
    if (version := cursor.word()) > PLAN_VERSION:
        raise FatBinaryError.newer("plan", version, PLAN_VERSION)

    def step() -> Step:
        op, number = cursor.word(), int.from_bytes(cursor.take(8), "little", signed=True)
        return Step(op, tuple(cursor.word() for _ in range(cursor.word())), number, cursor.text())

    return Plan(cursor.text(), cursor.word(), tuple(step() for _ in range(cursor.word())))


class Term:
    """What a step will give. Comparisons give 0 or 1, and division truncates."""

    def __init__(self, plan: PlanBuilder, position: int) -> None:
        self.plan, self.position = plan, position

    def __add__(self, other: Operand) -> Term:
        return self.plan.step(Op.ADD, self, other)

    def __sub__(self, other: Operand) -> Term:
        return self.plan.step(Op.SUBTRACT, self, other)

    def __mul__(self, other: Operand) -> Term:
        return self.plan.step(Op.MULTIPLY, self, other)

    def __floordiv__(self, other: Operand) -> Term:
        return self.plan.step(Op.DIVIDE, self, other)

    def __mod__(self, other: Operand) -> Term:
        return self.plan.step(Op.REMAINDER, self, other)

    def __lt__(self, other: Operand) -> Term:
        return self.plan.step(Op.LESS, self, other)

    def __gt__(self, other: Operand) -> Term:
        return self.plan.step(Op.LESS, other, self)

    def __and__(self, other: Operand) -> Term:
        return self.plan.step(Op.AND, self, other)

    def __or__(self, other: Operand) -> Term:
        return self.plan.step(Op.OR, self, other)

    def __invert__(self) -> Term:
        return self.equals(0)

    def __bool__(self) -> bool:
        raise TypeError("a plan's value is not known until it runs; use `choose`")

    def equals(self, other: Operand) -> Term:
        return self.plan.step(Op.EQUAL, self, other)

    def choose(self, chosen: Operand, otherwise: Operand) -> Term:
        return self.plan.step(Op.SELECT, self, chosen, otherwise)

    def at_most(self, limit: Operand) -> Term:
        return (self < limit).choose(self, limit)

    def at_least(self, limit: Operand) -> Term:
        return (self > limit).choose(self, limit)

    def pieces(self, size: Operand) -> Term:
        """How many of that size cover it."""
        return (self + size - 1) // size

    def rounded_up(self, unit: Operand) -> Term:
        return self.pieces(unit) * unit


Operand: TypeAlias = Term | int


class PlanBuilder:
    def __init__(self, name: str) -> None:
        self._name, self._arguments = name, 0
        self._steps: list[Step] = []
        self._known: dict[Step, int] = {}

    def step(self, op: int, *operands: Operand, number: int = 0, name: str = "") -> Term:
        step = Step(int(op), tuple(self.term(operand).position for operand in operands), number, name)
        if step not in self._known or op in (Op.SCRATCH, Op.LAUNCH):
            self._known[step] = len(self._steps)
            self._steps.append(step)
        return Term(self, self._known[step])

    def term(self, operand: Operand) -> Term:
        return operand if isinstance(operand, Term) else self.step(Op.CONSTANT, number=int(operand))

    def argument(self) -> Term:
        self._arguments += 1
        return self.step(Op.ARGUMENT, number=self._arguments - 1)

    def require(self, condition: Term, message: str) -> None:
        self.step(Op.REQUIRE, condition, name=message)

    def scratch(self, when: Term, size: Operand) -> Term:
        """The address of so many bytes, which last until the plan's launches are done."""
        return self.step(Op.SCRATCH, when.choose(size, 0))

    def tensor_map(
        self,
        when: Term,
        type: int,
        swizzle: int,
        address: Operand,
        sizes: Sequence[Operand],
        strides: Sequence[Operand],
        box: Sequence[Operand],
    ) -> Term:
        """As `cuTensorMapEncodeTiled` takes them, innermost first. The result can only be a launch's parameter."""
        return self.step(Op.TENSOR_MAP, when, type, swizzle, address, *sizes, *strides, *box)

    def launch(
        self,
        when: Term,
        kernel: str,
        blocks: Operand,
        threads: int,
        shared_bytes: int,
        parameters: Sequence[Operand],
        may_start_early: bool = False,
    ) -> None:
        """A parameter of under eight bytes is the low bytes of its value."""
        shape = blocks, 1, 1, threads, 1, 1, shared_bytes
        self.step(Op.LAUNCH, when, *shape, *parameters, number=int(may_start_early), name=kernel)

    def yielding(self, *results: Operand) -> Plan:
        """For a plan that only computes."""
        self.step(Op.YIELD, *results)
        return self.finished()

    def finished(self) -> Plan:
        return Plan(self._name, self._arguments, tuple(self._steps))
