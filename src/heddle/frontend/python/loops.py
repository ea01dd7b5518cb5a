"""Lowers loops.

What a variable is at the top of a loop depends on what the body makes of it. So the body is lowered on trial, and taken
back, until the forms of the variables, and the level at which threads stay together, no longer change.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from heddle.frontend.python.context import Context, Edge, Loop, Unreachable
from heddle.frontend.python.conversions import as_number
from heddle.frontend.python.hoisting import Guard
from heddle.frontend.python.iteration import constant_counts, counter_bounds
from heddle.frontend.python.merging import Junction, follow, merge, unify
from heddle.frontend.python.values import NONE, Group, Items, Number, Static, Unusable, Value, View, llvm_type
from heddle.language.marks import Level
from heddle.language.scalars import BOOL, I32, I64

Body = Callable[[], Value]
Test = Callable[[], Static | Number]
_MAX_TRIALS = 12
_STALE_ARRAY = Unusable("is a local array from an earlier round of the loop", "make the arrays before the loop")


@dataclass
class Exits:
    ended: list[Edge] = field(default_factory=list)
    broken: list[Edge] = field(default_factory=list)


def while_loop(context: Context, tests: Sequence[Test], body: Body) -> Exits:
    """Each test has its own exit, so that LLVM does not work out the later ones early."""
    return _Cycle(context, tests, body, lambda: None).lower()


def for_loop(context: Context, items: Items, body: Callable[[Value], Value]) -> Exits:
    if items.is_unrolled:
        return _unrolled(context, items, body)
    out, name = context.out, f"<count {len(context.frame.loops)}>"
    start, stop = counter_bounds(context, items)
    type, sign = llvm_type(start.type), start.type.kind[0]
    step = as_number(context, items.stride).ref if items.stride else "1"

    def counter() -> Number:
        return as_number(context, context.frame.variables[name])

    def test() -> Number:
        if context.guard:
            context.guard.counter = counter().ref
        is_inside = out.integer(f"icmp {sign}lt", type, counter().ref, stop.ref)
        return Number(is_inside, BOOL, max(counter().level, stop.level))

    def advance() -> None:
        context.frame.variables[name] = replace(
            counter(), ref=out.integer("add", type, counter().ref, step, f"n{sign}w")
        )

    context.frame.variables[name] = start
    cycle = _Cycle(context, [test], lambda: items.visit(counter(), body), advance)
    cycle.expect(name, replace(start, ref=out.new_name()))
    exits = cycle.lower((start, stop))
    for edge in exits.ended + exits.broken:
        del edge.variables[name]
    return exits


def _unrolled(context: Context, items: Items, body: Callable[[Value], Value]) -> Exits:
    exits, outer = Exits(), context.level
    try:
        for count in constant_counts(context, items):
            _round(context, lambda count=count: items.visit(count, body), exits.broken)  # type: ignore[misc]
        exits.ended.append(context.edge())
    except Unreachable:
        context.level = outer
    return exits


def _round(context: Context, body: Body, breaks: list[Edge]) -> None:
    """Goes on from the end of the body, where the paths that `continue` come in."""
    loop, level, guard = Loop(breaks), context.level, context.guard
    context.frame.loops.append(loop)
    try:
        ends = follow(context, body)
    finally:
        context.frame.loops.pop()
    merge(context, ends + loop.continues)
    context.guard = guard
    context.settle_level(max([level, *(edge.level for edge in breaks)]))


class _Cycle:
    def __init__(self, context: Context, tests: Sequence[Test], body: Body, advance: Callable[[], None]) -> None:
        self._context = context
        self._tests, self._body, self._advance = tests, body, advance
        self._entry = context.edge()
        self._level = context.level
        self._seen = {name: [value] for name, value in self._entry.variables.items()}

    def expect(self, name: str, value: Value) -> None:
        self._seen[name].append(value)

    def lower(self, bounds: tuple[Number, Number] | None = None) -> Exits:
        """With the counter's `bounds`, checks may be hoisted."""
        context, out, outer = self._context, self._context.out, self._context.guard
        may_hoist, before = context.may_hoist, self._entry.block
        try:
            quick = out.new_block()
            exits, guard = self._settle(bounds if may_hoist else None)
            out.block = before
            if not (guard and guard.tests and bounds):
                out.jump(quick)
                return exits
            is_safe = reduce(lambda left, right: out.integer("and", "i1", left, right), guard.tests)
            careful = out.new_block()
            out.branch(is_safe, quick, careful, is_likely=True)
            context.may_hoist = False  # Or each level of a nest would double its code.
            others, _ = self._settle(None)
            return Exits(exits.ended + others.ended, exits.broken + others.broken)
        finally:
            context.guard, context.may_hoist = outer, may_hoist

    def _settle(self, bounds: tuple[Number, Number] | None) -> tuple[Exits, Guard | None]:
        """Starts in the newest block."""
        context, out, frame = self._context, self._context.out, self._context.frame
        out.block = self._entry.block
        first = out.blocks[-1]
        last = out.integer("sub", llvm_type(bounds[1].type), bounds[1].ref, 1) if bounds else ""
        mark, failures, returns = out.checkpoint(), len(context.failures), len(frame.returns)
        for _ in range(_MAX_TRIALS):
            guard = context.guard = Guard(out, self._entry.block, bounds[0], last) if bounds else None
            meetings, forms, level = context.meetings, self._forms(), self._level
            junction = Junction(context, forms)
            junction.arrive(first, self._entry.variables)
            frame.variables, context.level = junction.enter(), level
            exits, latch = self._trial()
            if guard and guard.tests and context.meetings != meetings:
                bounds = None
            elif (self._forms(), self._level) == (forms, level):
                if latch:
                    junction.arrive(latch.block, latch.variables)
                junction.close()
                return exits, guard
            out.roll_back(mark)
            del first.lines[:], context.failures[failures:], frame.returns[returns:]
        raise context.error("the types of this loop's variables do not settle", "annotate them before the loop")

    def _forms(self) -> dict[str, Value]:
        return {name: _unify_rounds(values, self._level) for name, values in self._seen.items()}

    def _trial(self) -> tuple[Exits, Edge | None]:
        context, out, exits, arrays = self._context, self._context.out, Exits(), self._context.local_arrays
        try:
            for test in (evaluate() for evaluate in self._tests):
                if isinstance(test, Number):
                    inside, outside = out.new_block(), out.new_block()
                    out.branch(test.ref, inside, outside)
                    out.block, context.level = outside, max(context.level, test.level)
                    exits.ended.append(context.edge())
                    out.block = inside
                elif not test.value:
                    exits.ended.append(context.edge())
                    return exits, None
            _round(context, self._body, exits.broken)
        except Unreachable:
            return exits, None
        self._advance()
        self._level = max(self._level, context.level)
        latch = context.edge(NONE)
        for name, values in self._seen.items():
            value = latch.variables[name]
            is_stale = context.local_arrays != arrays and value != values[0] and _has_local_array(value)
            values.append(_STALE_ARRAY if is_stale else value)
        return exits, latch


def _unify_rounds(values: list[Value], level: Level) -> Value:
    """As in Python, a sum that starts from a literal does not overflow just because its terms have 32 bits."""
    form = unify(values, level)
    if isinstance(form, Number) and form.type is I32 and isinstance(values[0], Static):
        return replace(form, type=I64, is_plain=True)
    return form


def _has_local_array(value: Value) -> bool:
    if isinstance(value, Group):
        return any(map(_has_local_array, value.items))
    return isinstance(value, View) and value.access == "local"
