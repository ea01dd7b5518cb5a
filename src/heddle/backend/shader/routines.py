"""The functions that lowered code calls: some are built here as IR, and the rest come from a library in CUDA C++."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from heddle.backend.shader.abi import Feature
from heddle.errors import InternalError
from heddle.ir.builder import Builder
from heddle.ir.nodes import Function, Module, Param, Value
from heddle.ir.types import VOID, Type

Body = Callable[..., Value | None]
"""Takes a builder and the parameters, and gives the result."""


class Routines:
    def __init__(self, module: Module, library: Callable[[str], Function | None]) -> None:
        self._module = module
        self._library = library

    def library(self, builder: Builder, name: str, *args: Value) -> Value:
        """Calls the device library's `__heddle_` + name. Like all code, that function is lowered in its turn."""
        function = self._library(f"__heddle_{name}")
        if function is None:
            raise InternalError(f"the device library has no {name}")
        return builder.call(function, *args)

    def call(self, builder: Builder, name: str, result: Type, args: Sequence[Value], body: Body, **attrs: Any) -> Value:
        """Calls the routine of that name, which `body` builds at its first use."""
        name = f"heddle.shader.{name}"
        if name not in self._module.functions:
            function = self._module.functions[name] = Function(name, [Param(arg.type) for arg in args], result, **attrs)
            inner = Builder(function)
            value = body(inner, *function.params)
            inner.end("return", *([] if result is VOID or value is None else [value]))
        return builder.call(self._module.functions[name], *args)


def by_feature(
    builder: Builder, feature: Feature, having: Callable[[], Value | None], lacking: Callable[[], Value | None]
) -> Value | None:
    """Builds two alternatives, of which a driver is given only one. Each gives a value, or neither does."""

    def arm(build: Callable[[], Value | None]) -> Callable[[], list[Value]]:
        return lambda: [value] if (value := build()) is not None and value.type is not VOID else []

    merged = builder.either(builder.op("feature", bit=int(feature)), arm(having), arm(lacking))
    return merged[0] if merged else None
