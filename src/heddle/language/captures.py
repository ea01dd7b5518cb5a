"""What a function takes from outside: the globals and closed-over variables that it names, and their attributes."""

from __future__ import annotations

import builtins
import dis
import re
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from types import BuiltinFunctionType, CodeType, ModuleType
from types import FunctionType as PythonFunction
from typing import Any, TypeVar

from heddle.language.annotations import field_names, function_annotations
from heddle.language.marks import ConstFloat, ConstInt, builtin_of
from heddle.language.scalars import Scalar
from heddle.language.source import own_lines
from heddle.language.types import FunctionType, Opaque, Path, Type, constant

MISSING = object()
MAX_CALL_DEPTH = 32
RECURSION = Opaque("calls itself, and kernels cannot recurse")
_FIXED_MODULES = ("heddle", "math", "builtins", "dataclasses", "operator")
_ANNOTATION = re.compile(r"""(?:(?<=\w):|->) *([\w.\[\], "'|]+)""")
_DOTTED_NAME = re.compile(r"[A-Za-z_][\w.]*")


@cache
def named_paths(code: CodeType) -> tuple[Path, ...]:
    """Each outside name with the attributes that follow it, in the code and in functions that it defines."""
    paths: list[Path] = []
    is_open = False
    for instr in dis.get_instructions(code):
        if instr.opname == "LOAD_GLOBAL" or (instr.opname == "LOAD_DEREF" and instr.argval in code.co_freevars):
            paths.append((instr.argval,))
            is_open = True
        elif is_open and instr.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1] += (instr.argval,)
        elif instr.opname != "EXTENDED_ARG":
            is_open = False
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            paths += (path for path in named_paths(inner) if path[0] not in code.co_cellvars)
    return tuple(path for path in dict.fromkeys(paths) if path[0].isidentifier())  # pytest adds names of its own


@cache
def _annotation_paths(code: CodeType) -> tuple[Path, ...]:
    """Annotations inside a function leave no trace in its code. This finds them, and perhaps a few other names."""
    names = _DOTTED_NAME.findall(" ".join(_ANNOTATION.findall("".join(own_lines(code)))))
    return tuple(dict.fromkeys(tuple(name.split(".")) for name in names))


def look_up(function: PythonFunction, name: str) -> object:
    if name in function.__code__.co_freevars and function.__closure__:
        try:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        except ValueError:
            return MISSING
    return function.__globals__.get(name, vars(builtins).get(name, MISSING))


def is_fixed(value: object) -> bool:
    """Whether it is known when compiling, and has nothing in it that may change."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _FIXED_MODULES
    if is_of_layouts(value):
        return True
    if isinstance(value, PythonFunction):
        return builtin_of(value) is not None or value.__module__ == "dataclasses"
    return value is None or isinstance(
        value, str | type | Scalar | TypeVar | Enum | ConstInt | ConstFloat | BuiltinFunctionType
    )


def is_of_layouts(value: object) -> bool:
    """A layout, a swizzle or a fragment, or a function of theirs, which runs when compiling."""
    return not isinstance(value, tuple) and str(getattr(value, "__module__", "")).startswith("heddle.layout.")


def _is_namespace(value: object) -> bool:
    """Whether a kernel can use only its attributes."""
    if isinstance(value, type):
        return not field_names(value) and value.__module__.partition(".")[0] not in _FIXED_MODULES
    is_array = any(hasattr(type(value), name) for name in ("__array_interface__", "__dlpack__"))
    is_value = isinstance(value, int | float | tuple | PythonFunction) or is_array or field_names(type(value))
    return not (is_value or is_fixed(value) or value is MISSING)


def captured_values(function: PythonFunction) -> Iterator[tuple[Path, object]]:
    """Each path is followed as far as a value that a kernel can hold."""
    seen: set[Path] = set()
    for path in named_paths(function.__code__):
        value, length = look_up(function, path[0]), 1
        while length < len(path) and (_is_namespace(value) or isinstance(value, Enum)):
            value, length = getattr(value, path[length], MISSING), length + 1
        if path[:length] not in seen:
            seen.add(path[:length])
            yield path[:length], value
    for path in _annotation_paths(function.__code__):
        value = look_up(function, path[0])
        for name in path[1:]:
            value = getattr(value, name, MISSING) if isinstance(value, ModuleType) else MISSING
        if isinstance(value, Scalar | TypeVar | type) and not any(path[: len(known)] == known for known in seen):
            yield path, value


def default_values(function: PythonFunction) -> dict[str, object]:
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False)
    return dict(defaults) | (function.__kwdefaults__ or {})


def describe_function(
    function: PythonFunction, describe: Callable[[str, object], Type], with_defaults: bool = True
) -> FunctionType:
    """`describe` is given each captured value and its name, in the order of the type's leaves."""
    captures = tuple(
        (path, Opaque("is not defined") if value is MISSING else describe(".".join(path), value))
        for path, value in captured_values(function)
    )
    defaults = default_values(function) if with_defaults else {}
    described = tuple((name, describe(name, value)) for name, value in defaults.items())
    return FunctionType(function.__code__, tuple(function_annotations(function).items()), captures, described)


def describe_method(function: Any, callers: tuple[object, ...] = ()) -> FunctionType:
    """A struct's methods are not arguments of the launch, so they can capture only what is constant."""

    def describe(_: str, value: object) -> Type:
        if is_fixed(value):
            return constant(value)
        if not isinstance(value, PythonFunction):
            return Opaque("is not a constant, and a struct's method captures only those")
        if value is function or value in callers or len(callers) > MAX_CALL_DEPTH:
            return RECURSION
        return describe_method(value, (*callers, function))

    return describe_function(function, describe)
