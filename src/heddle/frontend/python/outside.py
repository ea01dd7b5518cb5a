"""Makes values of what comes from outside a kernel: arguments, captures, builtins and the methods of structs."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from functools import cache
from typing import Any

from heddle.errors import CompileError
from heddle.frontend.python.syntax import definition_of
from heddle.frontend.python.values import Closure, Group, Number, Unusable, Value, View, static
from heddle.language.captures import default_values, describe_method
from heddle.language.scalars import I32, POINTER, Scalar
from heddle.language.types import Constant, FunctionType, Opaque, Plain, SliceType, StructType, Type

Parameter = Callable[[Scalar, SliceType | None], Number]
"""Adds a parameter to the kernel; with a slice's type, for its address or an extent."""


def receive(type: Type, name: str, parameter: Parameter) -> Value:
    """Asks for parameters in the order of the type's leaves."""
    match type:
        case Scalar():
            return parameter(type, None)
        case Plain():
            number = parameter(type.scalar, None)
            return Number(number.ref, number.type, number.level, is_plain=True)
        case SliceType():
            assert isinstance(type.element, Scalar | StructType)
            pointer, extents = parameter(POINTER, type), tuple(parameter(I32, type) for _ in range(type.rank))
            return View(pointer, type.element, type.access, extents, frozenset([name]), is_checked=type.rank > 0)
        case StructType():
            names = (f"{name}.{field}" if field else f"{name}[{n}]" for n, field in enumerate(type.names))
            items = tuple(receive(field, own, parameter) for field, own in zip(type.fields, names, strict=True))
            return Group(items, type.cls, type.names if any(type.names) else ())
        case Constant():
            return static(type.value)
        case Opaque():
            return Unusable(type.reason, type.remedy)
    try:
        return receive_function(type, parameter)
    except CompileError as error:  # It has its parameters by then, and matters only if it is called.
        return Unusable(f"cannot be compiled: {error.message}", error.remedy)


def receive_function(type: FunctionType, parameter: Parameter) -> Closure:
    captures = {path: receive(part, ".".join(path), parameter) for path, part in type.captures}
    defaults = {name: receive(part, name, parameter) for name, part in type.defaults}
    return Closure(definition_of(type.code), type.code.co_filename, captures, dict(type.annotations), defaults)


def method_closure(function: Callable[..., Any]) -> Value:
    def no_parameter(*_: object) -> Number:
        raise AssertionError("a method captures only constants")

    return receive(describe_method(function), function.__name__, no_parameter)


@cache
def builtin_closure(body: Any) -> Closure:
    """Its annotations are for type checkers alone, and all that it names is constant."""

    def find(name: str) -> Value:
        return static(body.__globals__[name] if name in body.__globals__ else getattr(builtins, name))

    defaults = {name: static(value) for name, value in default_values(body).items()}
    return Closure(definition_of(body.__code__), body.__code__.co_filename, find, {}, defaults, True, True)
