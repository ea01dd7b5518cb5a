"""The attributes and methods of each kind of value."""

from __future__ import annotations

import inspect
from dataclasses import replace
from functools import partial, reduce
from types import FunctionType, ModuleType

from heddle.frontend.python import atomics
from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import is_integer, meet, truth
from heddle.frontend.python.operators import binary
from heddle.frontend.python.outside import method_closure
from heddle.frontend.python.scopes import captured, usable
from heddle.frontend.python.values import (
    Closure,
    Group,
    Method,
    Namespace,
    Number,
    Static,
    Value,
    View,
    describe,
    llvm_type,
    static,
)
from heddle.language.annotations import field_names
from heddle.language.captures import is_of_layouts
from heddle.language.memory import Position
from heddle.language.scalars import U32, U64, Scalar


def attribute(context: Context, value: Value, name: str) -> Value:
    found: Value | None = None
    match value:
        case Namespace():
            return captured(context, value.captures, (*value.path, name))
        case Group() if name in value.names:
            return value.items[value.names.index(name)]
        case Group():
            found = member(context, value.cls, name, value)
        case View():
            found = _of_view(context, value, name)
        case Static(ModuleType() | str() | Scalar()) if not name.startswith("_") and hasattr(value.value, name):
            return static(getattr(value.value, name))
        case Static(known) if is_of_layouts(known) and not name.startswith("_") and hasattr(known, name):
            return static(getattr(known, name))
        case Static(type()):
            found = member(context, value.value, name, None)
        case _ if is_integer(value) and name in ("bit_count", "bit_length"):
            return Method(_bit_count if name == "bit_count" else _bit_length, value)
    if found is None:
        raise context.error(
            f"{describe(value)} has no attribute `{name}` in a kernel",
            "check its spelling, or work it out on the host and pass it",
        )
    return found


def member(context: Context, cls: type, name: str, instance: Group | None) -> Value | None:
    """A function of a struct's class, bound; or the value of a property or a constant."""
    found = inspect.getattr_static(cls, name, None)
    if isinstance(found, int | float | tuple) and name not in field_names(cls) and not name.startswith("_"):
        return static(found)
    function = found.fget if isinstance(found, property) else getattr(found, "__func__", found)
    is_generated = isinstance(function, FunctionType) and function.__code__.co_filename == "<string>"  # by dataclasses
    if not isinstance(function, FunctionType) or is_generated or cls is Position:
        return None
    closure = usable(context, method_closure(function), name)
    assert isinstance(closure, Closure)
    if isinstance(found, classmethod):
        return Method(closure, Static(cls))
    if isinstance(found, staticmethod) or instance is None:
        return closure
    return context.call(closure, [instance]) if isinstance(found, property) else Method(closure, instance)


def special_method(context: Context, value: Value, name: str) -> Value | None:
    """The result of a struct's method such as `__len__`, if it has that."""
    method = member(context, value.cls, name, value) if isinstance(value, Group) else None
    return method and context.call(method, [])


def truth_of(context: Context, value: Value) -> Static | Number:
    return truth(
        context, special_method(context, value, "__bool__") or special_method(context, value, "__len__") or value
    )


def _of_view(context: Context, view: View, name: str) -> Value | None:
    out, pointer = context.out, view.pointer
    match name, len(view.extents):
        case "dtype", _:
            return Static(view.element if isinstance(view.element, Scalar) else view.element.cls)
        case "shape", rank if rank:
            return Group(view.extents)
        case "ndim", rank if rank:
            return Static(rank)
        case "size", rank if rank:
            return reduce(partial(binary, context, "*"), view.extents)
        case "rows" | "columns", 2:
            return view.extents[name == "columns"]
        case "pointer" | "unchecked", rank if rank:
            context.need_unsafe(f"`.{name}`")
            return replace(view, is_checked=False, extents=() if name == "pointer" else view.extents)
        case "address", 0:
            return Number(out.value(f"ptrtoint {pointer.typed} to i64"), U64, pointer.level)
        case "shared_address", 0:
            shared = out.value(f"addrspacecast {pointer.typed} to ptr addrspace(3)")
            wide = out.value(f"ptrtoint ptr addrspace(3) {shared} to i64")
            return Number(out.value(f"trunc i64 {wide} to i32"), U32, pointer.level)
    if view.access == "read" and name in ("min", "max", "sum", "mean"):
        raise context.error(f"a slice has no method `{name}`", "use Python's `min`, `max` and `sum`")
    return Method(atomics.METHODS[name], view) if name in atomics.METHODS else None


def _magnitude(context: Context, value: Value) -> Number:
    return meet(context, [context.call_builtin(abs, value)], "this")[0]


def _bit_count(context: Context, value: Value) -> Value:
    if isinstance(value, Static):
        return Static(value.value.bit_count())
    number = _magnitude(context, value)
    type = llvm_type(number.type)
    return replace(number, ref=context.out.call(f"llvm.ctpop.{type}", type, [(type, number.ref)]))


def _bit_length(context: Context, value: Value) -> Value:
    if isinstance(value, Static):
        return Static(value.value.bit_length())
    number = _magnitude(context, value)
    type = llvm_type(number.type)
    zeros = context.out.call(f"llvm.ctlz.{type}", type, [(type, number.ref), ("i1", "false")])
    return replace(number, ref=context.out.integer("sub", type, number.type.bits, zeros))
