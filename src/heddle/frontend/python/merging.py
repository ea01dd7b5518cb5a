"""Joins paths: finds the form that a variable has on all of them, and gives it phis."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from heddle.frontend.python.context import Context, Edge, Unreachable
from heddle.frontend.python.conversions import common_type, convert, is_bool
from heddle.frontend.python.emitter import Block
from heddle.frontend.python.values import (
    Group,
    Number,
    Static,
    Unusable,
    Value,
    View,
    describe,
    is_number,
    level_of,
    llvm_type,
    map_numbers,
    numbers_in,
)
from heddle.language.marks import Level
from heddle.language.scalars import BOOL

UNASSIGNED = Unusable("may not have been assigned", "give it a value before the branch or loop")
_OPEN = ""
_RESULT = "<result>"


def unify(values: Sequence[Value], level: Level) -> Value:
    """A *form*: a value whose numbers are open where the values differ. `level` is that of the choice among them."""
    first = values[0]
    if all(value is first or value == first for value in values):
        return first
    if unusable := next((value for value in values if isinstance(value, Unusable)), None):
        return unusable
    if all(map(is_number, values)):
        return _unify_numbers(values, max(level, level_of(*values)))
    groups = [value for value in values if isinstance(value, Group)]
    if len(groups) == len(values) and len({(group.cls, len(group.items)) for group in groups}) == 1:
        items = tuple(unify(column, level) for column in zip(*(group.items for group in groups), strict=True))
        return next((i for i in items if isinstance(i, Unusable)), None) or replace(groups[0], items=items)
    views = [value for value in values if isinstance(value, View)]
    if len(views) == len(values) and len({(v.element, v.access, len(v.extents), v.is_checked) for v in views}) == 1:
        pointer = unify([view.pointer for view in views], level)
        assert isinstance(pointer, Number)
        extents = tuple(unify(column, level) for column in zip(*(view.extents for view in views), strict=True))
        return replace(views[0], pointer=pointer, extents=extents, names=frozenset().union(*(v.names for v in views)))
    return _clash(values)


def _unify_numbers(values: Sequence[Value], level: Level) -> Value:
    kinds = {(value.type, value.is_plain) if isinstance(value, Number) else None for value in values}
    common = (BOOL, False) if all(map(is_bool, values)) else kinds.pop() if len(kinds) == 1 else None
    if (common := common or common_type(values)) is None:
        return _clash(values)
    owners = {getattr(value, "owner", None) for value in values}
    return Number(_OPEN, common[0], level, common[1], owners.pop() if len(owners) == 1 else None)


def _clash(values: Sequence[Value]) -> Unusable:
    first = describe(values[0])
    other = next((text for text in map(describe, values) if text != first), "a different one")
    return Unusable(f"is {first} on one path and {other} on another", "give it one type, or use it inside each branch")


class Junction:
    """A block where paths meet, with a phi for each open number of `forms`."""

    def __init__(self, context: Context, forms: Mapping[str, Value]) -> None:
        self._context = context
        self._forms = forms
        self._inputs: list[tuple[Block, list[str]]] = []
        self._phis: list[Number] = []
        self.block = context.out.new_block()

    def enter(self) -> dict[str, Value]:
        out = self._context.out
        out.block = self.block

        def name(number: Number) -> Number:
            if number.ref != _OPEN:
                return number
            self._phis.append(replace(number, ref=out.new_name()))
            return self._phis[-1]

        return {variable: map_numbers(form, name) for variable, form in self._forms.items()}

    def arrive(self, block: Block, variables: Mapping[str, Value]) -> None:
        out = self._context.out
        out.block = block
        given = [
            ref for name, form in self._forms.items() if name in variables for ref in self._fill(form, variables[name])
        ]
        self._inputs.append((out.block, given))
        out.jump(self.block)

    def close(self) -> None:
        for column, phi in enumerate(self._phis):
            inputs = [(given[column], block) for block, given in self._inputs]
            self._context.out.phi(self.block, phi.ref, llvm_type(phi.type), inputs)

    def _fill(self, form: Value, value: Value) -> Iterator[str]:
        if form is value or not any(number.ref == _OPEN for number in numbers_in(form)):
            return
        if isinstance(form, Number):
            yield convert(self._context, value, form.type).ref
        else:
            for part, given in zip(_parts(form), _parts(value), strict=True):
                yield from self._fill(part, given)


def _parts(value: Value) -> tuple[Value, ...]:
    assert isinstance(value, Group | View)
    return value.items if isinstance(value, Group) else (value.pointer, *value.extents)


def merge(context: Context, edges: Sequence[Edge]) -> Value:
    """Goes on from where the edges meet, and gives their value. The caller settles the level."""
    if not edges:
        raise Unreachable
    if len(edges) == 1:
        context.out.block, context.frame.variables = edges[0].block, dict(edges[0].variables)
        return edges[0].value
    states = [{**edge.variables, _RESULT: edge.value} for edge in edges]
    level = max(edge.level for edge in edges)
    names = dict.fromkeys(name for state in states for name in state)
    junction = Junction(
        context, {name: unify([state.get(name, UNASSIGNED) for state in states], level) for name in names}
    )
    for edge, state in zip(edges, states, strict=True):
        junction.arrive(edge.block, state)
    context.frame.variables = junction.enter()
    junction.close()
    return context.frame.variables.pop(_RESULT)


def follow(context: Context, path: Callable[[], Value]) -> list[Edge]:
    """Lowers a path, and gives its end if it has one."""
    try:
        return [context.edge(path())]
    except Unreachable:
        return []


def choose(
    context: Context, condition: Static | Number, then: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    """Only the arm that a constant condition takes is looked at."""
    if isinstance(condition, Static):
        return then() if condition.value else otherwise()
    out, before, guard = context.out, context.edge(), context.guard
    blocks = out.new_block(), out.new_block()
    out.branch(condition.ref, *blocks)
    context.guard = None
    edges: list[Edge] = []
    for block, arm in zip(blocks, (then, otherwise), strict=True):
        out.block, context.frame.variables = block, dict(before.variables)
        context.level = max(before.level, condition.level)
        edges += follow(context, arm)
    context.guard = guard if len(edges) == 2 else None  # What follows a jump is conditional too.
    result = merge(context, edges)
    context.settle_level(before.level)
    return result
