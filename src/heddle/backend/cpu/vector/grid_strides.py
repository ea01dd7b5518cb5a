"""Recognises grid-stride loops."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from heddle.ir.builder import Builder
from heddle.ir.cfg import Loop, Loops
from heddle.ir.nodes import Block, Const, Instr, Value, is_op, signed
from heddle.ir.types import I32, I64

_MOST_TERMS = 16
_WIDEST_BLOCK = 1024
_MIRRORED = {"sgt": "slt", "ugt": "ult", "sge": "sle", "uge": "ule"}
_NEGATED = {"sgt": "sle", "ugt": "ule", "sge": "slt", "uge": "ult"}
_NEGATED |= {negation: predicate for predicate, negation in _NEGATED.items()}

_Polynomial = Counter[tuple[str, ...]]
"""Maps the sorted names of the special registers in each term to its coefficient."""


class Bound(NamedTuple):
    """A branch's test that `value` is under `limit`, or at most that."""

    value: Value
    predicate: str
    limit: Value

    def is_fixed_in(self, loop: Loop) -> bool:
        return not (isinstance(self.limit, Instr) and self.limit.block in loop.blocks)


@dataclass(frozen=True)
class GridStride:
    """`for (counter = blockIdx.x * width + threadIdx.x; counter < limit; counter += gridDim.x * width)`"""

    loop: Loop
    counter: Instr
    start: Value
    bound: Bound
    width: int | None
    """None for `blockDim.x`."""

    def block_width(self, builder: Builder) -> Value:
        return Const(I32, self.width) if self.width else builder.special("ntid.x")

    def step(self, builder: Builder) -> Value:
        factors = self.block_width(builder), builder.special("nctaid.x")
        return builder.op("mul", *(builder.resize(factor, I64) for factor in factors))

    def items(self, builder: Builder) -> Value:
        return builder.resize(self.bound.limit, I64, signed=self.bound.predicate.startswith("s"))

    @property
    def before(self) -> Block:
        return next(block for block in self.counter.targets if block not in self.loop.blocks)


def find_grid_strides(loops: Loops) -> Iterator[GridStride]:
    for loop in loops.all:
        latch = loop.latches[0]
        bound = bound_on_way(latch, loop.header)
        step = bound and is_op(bound.value, "add")
        if not bound or not step or not bound.is_fixed_in(loop):
            continue
        for counter in loop.header.phis:
            if len(counter.args) != 2 or counter.incoming(latch) is not step or step.args.count(counter) != 1:
                continue
            start = counter.args[1 - counter.targets.index(latch)]
            first, amount = _polynomial(start), _polynomial(step.args[1 - step.args.index(counter)])
            width = amount[("nctaid.x",)]
            factor, size = ((), width) if width else (("ntid.x",), 1)
            is_index = first == {("ctaid.x", *factor): size, ("tid.x",): 1}
            if is_index and amount == {("nctaid.x", *factor): size} and size <= _WIDEST_BLOCK:
                yield GridStride(loop, counter, start, bound, width or None)


def bound_on_way(block: Block, inside: Block) -> Bound | None:
    """What holds on the way from `block` to `inside`."""
    branch = block.terminator
    test = is_op(branch.args[0], "icmp") if branch.op == "branch" else None
    if not test or test.attrs["predicate"] not in _NEGATED or branch.targets.count(inside) != 1:
        return None
    predicate = test.attrs["predicate"] if branch.targets[0] is inside else _NEGATED[test.attrs["predicate"]]
    left, right = test.args
    return Bound(right, _MIRRORED[predicate], left) if predicate in _MIRRORED else Bound(left, predicate, right)


def _polynomial(value: Value, budget: int = _MOST_TERMS) -> _Polynomial:
    """Right as long as nothing exceeds 31 bits. What is not understood becomes a register of no name."""
    if isinstance(value, Instr) and value.type.bits >= 32 and budget:
        if value.op == "special":
            return Counter({(value.attrs["name"],): 1})
        if value.op in ("sext", "zext"):
            return _polynomial(value.args[0], budget)
        if value.op in ("add", "mul") or (value.op == "shl" and 0 < (signed(value.args[1]) or 0) < 31):
            left, right = (_polynomial(arg, budget // 2) for arg in value.args)
            right = Counter({(): 1 << right[()]}) if value.op == "shl" else right
            return left + right if value.op == "add" else _product(left, right)
    number = signed(value) or 0
    return Counter({(): number} if number > 0 else {("",): 1})


def _product(left: _Polynomial, right: _Polynomial) -> _Polynomial:
    terms = (Counter({tuple(sorted(a + b)): left[a] * right[b]}) for a in left for b in right)
    return sum(terms, Counter())
