"""Reads the annotations of kernels, device functions and structs."""

from __future__ import annotations

import dataclasses
import re
import sys
from collections.abc import Callable, Mapping
from types import UnionType
from typing import Annotated, Any, Final, TypeAlias, TypeVar, Union, get_args, get_origin

from heddle.language import memory
from heddle.language.marks import CONST_MARK
from heddle.language.scalars import PYTHON_SCALARS, SCALARS, Scalar
from heddle.language.types import Access, Plain, SliceType, StructType


@dataclasses.dataclass(frozen=True)
class OrNone:
    type: Declared


Declared: TypeAlias = Scalar | Plain | OrNone | SliceType | StructType | TypeVar | str | None
"""`CONST_MARK` for `Const[...]`, and None where any type will do. A struct's fields are `Declared` too."""

_SLICES: dict[object, tuple[Access, int]] = {
    memory.Slice: ("read", 1),
    memory.Slice2D: ("read", 2),
    memory.DisjointSlice: ("disjoint", 1),
    memory.DisjointSlice2D: ("disjoint", 2),
    memory.AtomicSlice: ("atomic", 1),
    memory.Pointer: ("raw", 0),
    memory.TensorMap: ("tensor_map", 0),
}


def declared(annotation: object, seen: tuple[type, ...] = ()) -> Declared:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if isinstance(annotation, Scalar | TypeVar):
        return annotation
    if origin is Annotated:
        return CONST_MARK if CONST_MARK in arguments[1:] else declared(arguments[0], seen)
    if origin is Final and arguments:
        return declared(arguments[0], seen)
    if origin in (Union, UnionType):
        others = [argument for argument in arguments if argument is not type(None)]
        return OrNone(declared_variable(others[0])) if len(others) == 1 else None
    if not isinstance(origin, type) or origin in seen:
        return None
    if origin.__module__ in ("numpy", "ml_dtypes"):
        return next((scalar for scalar in SCALARS if scalar.numpy == origin.__name__), None)
    if origin in _SLICES:
        element = declared(arguments[0], seen) if arguments else None
        return SliceType(element if isinstance(element, Scalar | StructType | TypeVar) else None, *_SLICES[origin])
    fields: Any
    if origin is tuple and arguments and ... not in arguments:
        fields = tuple(declared(argument, seen) for argument in arguments)
        return StructType(tuple, ("",) * len(fields), fields)
    if names := field_names(origin):
        hints = {name: hint for base in origin.__mro__[::-1] for name, hint in _class_annotations(base).items()}
        fields = tuple(declared(hints.get(name), (*seen, origin)) for name in names)
        return StructType(origin, names, fields)
    return PYTHON_SCALARS.get(origin)


def field_names(cls: type) -> tuple[str, ...]:
    """Empty unless the class is a dataclass or a named tuple."""
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    return tuple(getattr(cls, "_fields", ())) if issubclass(cls, tuple) else ()


def function_annotations(function: Callable[..., Any], scope: Mapping[str, Any] | None = None) -> dict[str, Declared]:
    """By parameter, and "return". `scope` has the local names that were in view where the function was defined."""
    hints = _evaluated(function.__annotations__, function.__globals__, scope)
    return {name: declared_variable(hint) for name, hint in hints}


def names_in_annotations(function: Callable[..., Any]) -> set[str]:
    """Those that are left to be looked up."""
    return {
        name for hint in function.__annotations__.values() if isinstance(hint, str) for name in re.findall(r"\w+", hint)
    }


def declared_variable(annotation: object) -> Declared:
    """Outside memory, `int` and `float` do not fix a width."""
    return Plain(annotation is float) if annotation is int or annotation is float else declared(annotation)


def _class_annotations(cls: type) -> dict[str, object]:
    module = sys.modules.get(cls.__module__)
    return dict(_evaluated(vars(cls).get("__annotations__", {}), vars(module) if module else {}, None))


def _evaluated(
    hints: Mapping[str, object], names: dict[str, Any], scope: Mapping[str, Any] | None
) -> list[tuple[str, object]]:
    def evaluate(hint: object) -> object:
        hint = getattr(hint, "__forward_arg__", hint)
        try:
            return eval(hint, names, dict(scope or {})) if isinstance(hint, str) else hint
        except NameError:  # A local class, or a name that is imported for type checkers alone.
            return None

    return [(name, evaluate(hint)) for name, hint in hints.items()]
