"""Code that differs with the device's features, and which functions each device needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heddle.backend.shader.structure import Alternatives, Node, Structured, arms, structure
from heddle.fatbin.shaders import Piece
from heddle.ir.cfg import clone_function
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.types import I1
from heddle.passes.call_graph import callee_of
from heddle.passes.loop_form import lower_switches
from heddle.passes.simplify import simplify


class Condition(NamedTuple):
    needs: int = 0
    lacks: int = 0

    def having(self, feature: int) -> Condition:
        return Condition(self.needs | feature, self.lacks)

    def lacking(self, feature: int) -> Condition:
        return Condition(self.needs, self.lacks | feature)


ALWAYS = Condition()


def joined(parts: Iterable[tuple[Condition, bytes]]) -> tuple[Piece, ...]:
    runs: list[tuple[Condition, list[bytes]]] = []
    for condition, code in parts:
        if not runs or runs[-1][0] != condition:
            runs.append((condition, []))
        runs[-1][1].append(code)
    return tuple(Piece(*condition, b"".join(codes)) for condition, codes in runs)


class Programs:
    """Structures functions for a target, of whose features some are `known`."""

    def __init__(self, known: Condition = ALWAYS) -> None:
        self._known = known
        self._structured: dict[Function, Structured] = {}

    def of(self, kernel: Function) -> list[tuple[Condition, Structured]]:
        """Each function with what holds wherever it is called. Callees come first, and so the kernel last."""
        order: dict[Function, None] = {}
        self._visit(kernel, order)
        conditions = {kernel: ALWAYS}
        for function in reversed(order):
            for callee, (needs, lacks) in _calls(self._structured[function].body, conditions[function]):
                before = conditions.get(callee, Condition(needs, lacks))
                conditions[callee] = Condition(before.needs & needs, before.lacks & lacks)
        return [(conditions[function], self._structured[function]) for function in order]

    def _visit(self, function: Function, order: dict[Function, None]) -> None:
        if function not in self._structured:
            self._structured[function] = structure(self._specialised(function))
        for callee, _ in _calls(self._structured[function].body, ALWAYS):
            if callee not in order:
                self._visit(callee, order)
        order[function] = None

    def _specialised(self, function: Function) -> Function:
        copy, (needs, lacks) = clone_function(function), self._known
        features = (instr for instr in copy.instructions() if instr.op == "feature")
        known: dict[Value, Value] = {
            each: Const(I1, bool(each.attrs["bit"] & needs)) for each in features if each.attrs["bit"] & (needs | lacks)
        }
        if known:
            copy.replace(known)
            simplify(copy)
        lower_switches(copy)
        return copy


def _calls(nodes: list[Node], condition: Condition) -> Iterator[tuple[Function, Condition]]:
    for node in nodes:
        if isinstance(node, Instr):
            if callee := callee_of(node):
                yield callee, condition
        elif isinstance(node, Alternatives):
            yield from _calls(node.having, condition.having(node.feature))
            yield from _calls(node.lacking, condition.lacking(node.feature))
        else:
            for arm in arms(node):
                yield from _calls(arm, condition)
