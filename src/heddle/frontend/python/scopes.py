"""Reads and binds names."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import TypeVar

from heddle.frontend.python.context import Context, Frame
from heddle.frontend.python.conversions import conform
from heddle.frontend.python.merging import UNASSIGNED
from heddle.frontend.python.values import Group, Namespace, Number, Static, Unusable, Value, describe
from heddle.frontend.python.variables import describe_variable
from heddle.language.scalars import I64
from heddle.language.types import Path


def look_up(context: Context, name: str) -> Value:
    scope: Frame | Mapping[Path, Value] | Callable[[str], Value | None] = context.frame
    while isinstance(scope, Frame) and name not in scope.local_names:
        scope = scope.function.outside
    if isinstance(scope, Frame):
        return usable(context, scope.variables.get(name, UNASSIGNED), name)
    if isinstance(scope, Mapping):
        return captured(context, scope, (name,))
    return usable(context, scope(name), name)


def captured(context: Context, captures: Mapping[Path, Value], path: Path) -> Value:
    if path not in captures and any(other[: len(path)] == path for other in captures):
        return Namespace(path, captures)
    return usable(context, captures.get(path), ".".join(path))


def usable(context: Context, value: Value | None, name: str) -> Value:
    if value is None:
        raise context.error(f"`{name}` is not defined", "define it before the launch")
    if isinstance(value, Unusable):
        raise context.error(f"`{name}` {value.reason}", value.remedy)
    if isinstance(value, Static) and isinstance(value.value, TypeVar):
        bindings = (frame.type_arguments.get(value.value) for frame in reversed(context.frames))
        return next(filter(None, bindings), value)
    return value


def bind(context: Context, name: str, value: Value) -> None:
    """A variable with an annotation keeps that type."""
    declared = context.frame.declared.get(name)
    is_index = declared is I64 and isinstance(value, Number) and value.owner
    context.frame.variables[name] = value if is_index else conform(context, value, declared, f"`{name}`")
    describe_variable(context, name, context.frame.variables[name])


def unpack(context: Context, target: ast.Tuple | ast.List, value: Value) -> list[tuple[ast.expr, Value]]:
    if not isinstance(value, Group):
        raise context.error(f"{describe(value)} cannot be unpacked", "only a tuple, a struct or a position can")
    targets, items = list(target.elts), list(value.items)
    for at, part in enumerate(targets):
        if isinstance(part, ast.Starred) and (end := at + len(items) - len(targets) + 1) >= at:
            targets[at], items[at:end] = part.value, [Group(tuple(items[at:end]))]
    if len(targets) != len(items):
        raise context.error(f"{len(value.items)} values cannot be unpacked into {len(targets)}", "match their numbers")
    return list(zip(targets, items, strict=True))
