"""Spells out all that a Python kernel's code depends on, in words that are the same in every process."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from types import CodeType, ModuleType
from types import FunctionType as PythonFunction
from typing import TypeVar

from heddle.compiler.cache import digest
from heddle.language.annotations import OrNone, declared
from heddle.language.captures import describe_method, is_fixed, is_of_layouts
from heddle.language.marks import builtin_of
from heddle.language.scalars import Scalar
from heddle.language.source import own_text
from heddle.language.types import Constant

_LIBRARIES = ("builtins", "typing", "abc", "enum", "numpy")


def spell(description: object) -> str:
    """Of types, tuples of them, and anything that a `Constant` holds."""
    return _Speller().spell(description)


def is_users_class(cls: type) -> bool:
    return cls.__module__.partition(".")[0] not in (*_LIBRARIES, "heddle")


def class_members(cls: type) -> Iterator[tuple[type, str, object]]:
    """The methods and constants that a kernel can reach through a struct, each with the base class that has it."""
    for base in filter(is_users_class, cls.__mro__):
        for name, member in vars(base).items():
            value = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if isinstance(value, PythonFunction):
                is_generated = value.__code__.co_filename.startswith("<string>")
                if not is_generated and value.__globals__.get("__name__") == base.__module__:
                    yield base, name, value
            elif not name.startswith("__") and (isinstance(value, int | float | tuple) or is_fixed(value)):
                yield base, name, value


class _Speller:
    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}

    def spell(self, item: object) -> str:
        if isinstance(item, Scalar):
            return item.name
        if isinstance(item, Constant):
            return f"Constant({item.cls.__name__} {self.spell(item.value)})"
        if isinstance(item, OrNone):
            return f"{self.spell(item.type)}?"
        if isinstance(item, tuple):
            return f"{type(item).__name__}({' '.join(map(self.spell, item))})"
        if isinstance(item, Enum):
            return f"{type(item).__qualname__}.{item.name}={self.spell(item.value)}"
        if (
            item is None
            or isinstance(item, str | int | float)
            or (is_of_layouts(item) and dataclasses.is_dataclass(type(item)))
        ):
            return repr(item)
        if isinstance(item, CodeType):
            return _code_digest(item, item.co_filename)
        if isinstance(item, ModuleType):
            return item.__name__
        if isinstance(item, TypeVar) or (isinstance(item, type) and is_users_class(item)):
            # Numbered, since two of them may be alike, and a class's methods may name it.
            if item in self._numbers:
                return f"#{self._numbers[item]}"
            self._numbers[item] = len(self._numbers)
            return self._class(item) if isinstance(item, type) else f"{item}{self.spell(item.__constraints__)}"
        if isinstance(item, PythonFunction) and not builtin_of(item) and not is_fixed(item):
            return self.spell(describe_method(item))
        named = item if hasattr(item, "__qualname__") else type(item)
        return f"{getattr(named, '__module__', '')}.{getattr(named, '__qualname__', '')}"

    def _class(self, cls: type) -> str:
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        defaults = (
            *((field.default, field.default_factory, field.init, field.kw_only) for field in fields),
            *getattr(cls, "_field_defaults", {}).items(),
        )
        members = tuple((name, type(vars(base)[name]), value) for base, name, value in class_members(cls))
        is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", None)
        return f"class {cls.__qualname__}{self.spell((declared(cls), defaults, members, is_frozen))}"


@lru_cache(maxsize=4096)
def _code_digest(code: CodeType, file: str) -> str:
    """Code objects of different files may be equal, so `file` is part of the memo's key."""
    return digest(own_text(code).encode(errors="backslashreplace"), code.co_code)
