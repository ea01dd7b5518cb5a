"""Rewrites addresses so that what differs between neighbouring threads is one narrow, late term.

`a[row * n + column + 1]` becomes `a + row * n`, then `+ column`, then `+ 4` bytes. The first part is then scalar
in a gang, the second keeps its stride or is a 32-bit gather index, and the third lets neighbours share a load.
An index is taken apart below its widening to 64 bits only where a no-wrap flag allows.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from heddle.ir.builder import Builder, rewrite
from heddle.ir.cfg import Dominators, Loops
from heddle.ir.nodes import Const, Function, Instr, Value, is_op, signed, unsigned
from heddle.ir.types import I32, I64, PTR
from heddle.passes.pointers import Spaces

Widening = Literal["signed", "unsigned", "either", "small"]
"""How an index reaches 64 bits. A `small` one is right modulo 2^32, and so may be taken apart freely."""

_MAX_DEPTH = 8


def lane_dependent_values(function: Function) -> set[Value]:
    """The values computed from a thread's place in its row. A guide only: it ignores control flow."""
    sources = (
        instr
        for instr in function.instructions()
        if instr.op in ("atomic", "cas", "alloca") or instr.attrs.get("name") in ("tid.x", "laneid", "lane")
    )
    return values_computed_from(function, sources)


def values_computed_from(function: Function, sources: Iterable[Instr]) -> set[Value]:
    users, work = function.users(), list(sources)
    found: set[Value] = set(work)
    while work:
        for user in users[work.pop()]:
            if user not in found:
                found.add(user)
                work.append(user)
    return found


def split_inductions(function: Function) -> None:
    """A pointer or 64-bit counter with a start for each thread and a common step becomes start + common count."""
    dependent = lane_dependent_values(function)
    replacements: dict[Value, Value] = {}
    for loop in Loops(Dominators(function.blocks[0])).all:
        for phi in list(loop.header.phis):
            if phi.type not in (PTR, I64) or phi not in dependent or len(phi.args) != 2 or len(loop.latches) != 1:
                continue
            latch = loop.latches[0]
            step = is_op(phi.incoming(latch), "offset", "add")
            if not step or step.args.count(phi) != 1:
                continue
            amount = step.args[1 - step.args.index(phi)]
            if amount in dependent:
                continue
            before = next(source for source in phi.targets if source is not latch)
            count = Builder(function, loop.header).phi(I64, [(before, Const(I64, 0))])
            at_latch = Builder(function, latch)
            stride = at_latch.op("mul", at_latch.resize(amount, I64, signed=True), step.attrs.get("scale", 1))
            count.add_incoming(latch, at_latch.op("add", count, stride))
            attrs = {"scale": 1} if phi.type is PTR else {}
            current = Instr(step.op, phi.type, [phi.incoming(before), count], attrs, (), phi.location)
            current.block = loop.header
            loop.header.body.insert(0, current)
            replacements[phi] = current
    function.replace(replacements)


@dataclass
class _Sum:
    constant: int = 0
    terms: list[tuple[Value, int, Widening]] = field(default_factory=list)


def split_addresses(function: Function) -> None:
    dependent = lane_dependent_values(function)
    spaces = Spaces(function)
    small = {i for i in function.instructions() if i.op == "offset" and spaces[i] in ("shared", "local")}
    parts: dict[Value, tuple[Value, _Sum]] = {}

    def split(builder: Builder, instr: Instr) -> Value | None:
        if instr.op != "offset":
            return None
        root, earlier = parts.get(instr.args[0], (instr.args[0], _Sum()))
        total = _Sum(earlier.constant, list(earlier.terms))
        _expand(instr.args[1], instr.attrs["scale"], "small" if instr in small else "signed", total, dependent, 0)
        pointer = root
        if instr in small:
            pointer = _add_small_terms(builder, root, total, dependent)
        else:
            for index, scale, widening in sorted(total.terms, key=lambda term: term[0] in dependent):
                wide = builder.resize(index, I64) if widening == "unsigned" else index
                pointer = builder.offset(pointer, *_with_positive_scale(builder, wide, scale))
        pointer = builder.offset(pointer, total.constant)
        if len(total.terms) <= _MAX_DEPTH and pointer is not root:
            parts[pointer] = (root, total)
        return pointer

    rewrite(function, split)


def _with_positive_scale(builder: Builder, index: Value, scale: int) -> tuple[Value, int]:
    if 0 < scale < 1 << 31:
        return index, scale
    return builder.op("mul", builder.resize(index, I64, signed=True), scale), 1


def _add_small_terms(builder: Builder, pointer: Value, total: _Sum, dependent: set[Value]) -> Value:
    """The terms may each wrap, so they are summed in 32 bits before the pointer sees them."""
    index: Value = Const(I32, 0)
    for term, scale, _ in sorted(total.terms, key=lambda term: term[0] in dependent):
        index = builder.op("add", index, builder.op("mul", builder.resize(term, I32, signed=True), scale))
    total.constant = signed(Const(I32, total.constant)) or 0
    if abs(total.constant) >= 1 << 24:
        index, total.constant = builder.op("add", index, total.constant), 0
    return builder.offset(pointer, index, small=True)


def _expand(value: Value, scale: int, widening: Widening, total: _Sum, dependent: set[Value], depth: int) -> None:
    if isinstance(value, Const):
        total.constant += scale * ((unsigned if widening == "unsigned" else signed)(value) or 0)
        return
    if isinstance(value, Instr) and depth < _MAX_DEPTH:
        if inner := _inside_widening(value, widening):
            return _expand(value.args[0], scale, inner, total, dependent, depth + 1)
        if (inner := _distributes(value, widening)) and (operands := _linear_operands(value, inner, dependent)):
            for operand, factor in operands:
                _expand(operand, scale * factor, inner, total, dependent, depth + 1)
            return None
    total.terms.append((value, scale, widening))
    return None


def _inside_widening(instr: Instr, widening: Widening) -> Widening | None:
    if instr.op not in ("sext", "zext") or instr.args[0].type.bits < 32:
        return None
    if widening == "small":
        return "small"
    if instr.op == "zext":
        return "either" if "nneg" in instr.attrs else "unsigned"
    return "signed" if widening != "unsigned" or instr.type is I64 else None


def _distributes(instr: Instr, widening: Widening) -> Widening | None:
    """How the operands of `instr` widen, if widening them instead gives the same."""
    if instr.type is I64 or (widening == "small" and instr.type is I32):
        return widening
    if widening != "unsigned" and "nsw" in instr.attrs:
        return "signed" if widening != "small" else None
    return "unsigned" if widening in ("unsigned", "either") and "nuw" in instr.attrs else None


def _linear_operands(instr: Instr, widening: Widening, dependent: set[Value]) -> list[tuple[Value, int]]:
    if instr.op in ("add", "sub"):
        left, right = instr.args
        # A sum of two terms that both vary is best left as one 32-bit index.
        if left in dependent and right in dependent:
            return []
        return [(left, 1), (right, 1 if instr.op == "add" else -1)]
    if instr.op in ("mul", "shl") and isinstance(instr.args[1], Const):
        factor = (unsigned if widening == "unsigned" else signed)(instr.args[1]) or 0
        if instr.op == "mul" or 0 <= factor < instr.type.bits - 1:
            return [(instr.args[0], factor if instr.op == "mul" else 1 << factor)]
    return []
