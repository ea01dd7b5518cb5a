"""Runs statements. A path that jumps away raises `Unreachable`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from heddle.frontend.python import loops, memory
from heddle.frontend.python.checks import fail
from heddle.frontend.python.context import Context, Edge, Unreachable
from heddle.frontend.python.conversions import conform
from heddle.frontend.python.expressions import (
    SYMBOLS,
    annotation,
    at,
    condition,
    define,
    evaluate,
    index_of,
    operate,
    refuse,
)
from heddle.frontend.python.iteration import items_of, unpackable
from heddle.frontend.python.merging import choose, follow, merge
from heddle.frontend.python.printing import fault_message
from heddle.frontend.python.scopes import bind, look_up, unpack
from heddle.frontend.python.values import NONE, Static, Value, View, describe
from heddle.language.marks import Level, device, unsafe
from heddle.language.types import Plain, StructType


def run(context: Context, body: Sequence[ast.stmt]) -> Value:
    for node in body:
        with at(context, node):
            _RULES.get(type(node), refuse)(context, node)
    return NONE


def _assign(context: Context, target: ast.expr, value: Value) -> None:
    with at(context, target):
        if isinstance(target, ast.Name):
            bind(context, target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            for pair in unpack(context, target, unpackable(context, value)):
                _assign(context, *pair)
        else:
            memory.store(context, _place(context, target), lambda: value)


def _place(context: Context, target: ast.expr) -> memory.Place:
    """An element, or a field of one."""
    if isinstance(target, ast.Attribute):
        whole = _place(context, target.value)
        if not isinstance(whole.element, StructType) or target.attr not in whole.element.names:
            raise context.error(f"this element has no field `{target.attr}`", "check its spelling")
        return memory.field_of(context, whole, whole.element.names.index(target.attr))
    value = evaluate(context, target.value if isinstance(target, ast.Subscript) else target)
    if isinstance(target, ast.Subscript) and isinstance(value, View):
        return memory.locate(context, value, index_of(context, target), "write")
    remedy = "make a new value, as with `dataclasses.replace`, or use `hd.local_array`"
    raise context.error(f"{describe(value)} cannot be changed", remedy)


def _assignment(context: Context, node: ast.Assign) -> None:
    value = evaluate(context, node.value)
    for target in node.targets:
        _assign(context, target, value)


def _declaration(context: Context, node: ast.AnnAssign) -> None:
    if isinstance(node.target, ast.Name):
        hint = annotation(context, node.annotation)
        context.frame.declared[node.target.id] = hint.scalar if isinstance(hint, Plain) else hint
    if node.value:
        _assign(context, node.target, evaluate(context, node.value))


def _update(context: Context, node: ast.AugAssign) -> None:
    symbol, target = SYMBOLS[type(node.op)], node.target
    if isinstance(target, ast.Name):
        bind(
            context,
            target.id,
            operate(context, symbol, look_up(context, target.id), evaluate(context, node.value), True),
        )
        return
    place = _place(context, target)
    old = memory.load(context, place) if place.holder is Level.THREAD else None
    operand = evaluate(context, node.value)
    memory.store(context, place, lambda: operate(context, symbol, old or memory.load(context, place), operand, True))


def _if(context: Context, node: ast.If) -> None:
    choose(context, condition(context, node.test), lambda: run(context, node.body), lambda: run(context, node.orelse))


def _loop(context: Context, node: ast.For | ast.While) -> None:
    outer = context.level
    if isinstance(node, ast.While):
        parts = (
            node.test.values if isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And) else [node.test]
        )
        exits = loops.while_loop(
            context, [partial(condition, context, part) for part in parts], lambda: run(context, node.body)
        )
    else:

        def body(item: Value) -> Value:
            _assign(context, node.target, item)
            return run(context, node.body)

        with at(context, node.iter):
            exits = loops.for_loop(context, items_of(context, evaluate(context, node.iter)), body)

    def otherwise() -> Value:
        merge(context, exits.ended)
        context.settle_level(max([outer, *(edge.level for edge in exits.broken)]))
        return run(context, node.orelse)

    merge(context, (follow(context, otherwise) if node.orelse else exits.ended) + exits.broken)
    context.settle_level(outer)


def _jump(edges: list[Edge], edge: Edge) -> None:
    edges.append(edge)
    raise Unreachable


def _return(context: Context, node: ast.Return) -> None:
    frame, value = context.frame, evaluate(context, node.value) if node.value else NONE
    if len(context.frames) == 1 and value != NONE:
        raise context.error("a kernel cannot return a value", "write it to an `hd.DisjointSlice`")
    _jump(frame.returns, context.edge(conform(context, value, frame.declared.get("return"), "the result")))


def _assert(context: Context, node: ast.Assert) -> None:
    def failure() -> Value:
        if node.msg is None:
            fail(context, *fault_message(context, Static(f"assertion failed: {ast.unparse(node.test)}")))
        text, numbers = fault_message(context, evaluate(context, node.msg))
        fail(context, text if context.frame.function.is_trusted else f"assertion failed: {text}", numbers)

    guard = context.guard
    choose(context, condition(context, node.test), lambda: NONE, failure)
    context.guard = guard


def _raise(context: Context, node: ast.Raise) -> None:
    error = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    arguments = node.exc.args if isinstance(node.exc, ast.Call) else []
    if not isinstance(error, ast.Name | ast.Attribute) or len(arguments) > 1:
        raise context.error("`raise` in a kernel takes an exception with at most a message", 'as `ValueError("...")`')
    text, numbers = fault_message(context, evaluate(context, arguments[0])) if arguments else ("", [])
    fail(context, (error.id if isinstance(error, ast.Name) else error.attr) + f": {text}" * bool(text), numbers)


def _with(context: Context, node: ast.With) -> None:
    for item in node.items:
        call = item.context_expr
        if not isinstance(call, ast.Call) or item.optional_vars or evaluate(context, call.func) != Static(unsafe):
            raise context.error("this `with` is not supported in a kernel", "the only one is `with hd.unsafe():`")
    frame, outer = context.frame, context.frame.is_unsafe
    frame.is_unsafe = True
    try:
        run(context, node.body)
    finally:
        frame.is_unsafe = outer


def _definition(context: Context, node: ast.FunctionDef) -> None:
    function: Value = define(context, node)
    for decorator in reversed(node.decorator_list):
        if (wrapper := evaluate(context, decorator)) != Static(device):
            function = context.call(wrapper, [function])
    bind(context, node.name, function)


_RULES: dict[type, Callable[[Context, Any], object]] = {
    ast.Expr: lambda context, node: evaluate(context, node.value),
    ast.Pass: lambda context, node: None,
    ast.Break: lambda context, node: _jump(context.frame.loops[-1].breaks, context.edge()),
    ast.Continue: lambda context, node: _jump(context.frame.loops[-1].continues, context.edge()),
    ast.Assign: _assignment,
    ast.AnnAssign: _declaration,
    ast.AugAssign: _update,
    ast.If: _if,
    ast.For: _loop,
    ast.While: _loop,
    ast.Return: _return,
    ast.Assert: _assert,
    ast.Raise: _raise,
    ast.With: _with,
    ast.FunctionDef: _definition,
}
