"""A call of an intrinsic, or a piece of inline PTX, that is being turned into ops."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heddle.errors import CompileError
from heddle.ir.builder import Builder, Operand
from heddle.ir.nodes import Function, Value
from heddle.ir.types import VOID, Type


@dataclass
class CallSite:
    builder: Builder
    args: list[Value]
    result_types: list[Type]
    find_in_library: Callable[[str], Function | None]
    alignment: int = 1
    """The least that the call states for its pointers."""

    def library(self, name: str, *args: Operand, construct: str | None = None) -> Value:
        """Calls the device library. `construct` is what the user is told of, if it lacks the function."""
        if (function := self.find_in_library(name)) is None:
            raise unsupported(construct or f"`{name.removeprefix('__heddle_')}`")
        return self.builder.call(function, *args)

    def leave(self, op: str, **attrs: Any) -> None:
        """Ends the thread here. What follows goes to a block that nothing reaches."""
        self.builder.end(op, **attrs)
        self.builder.block = self.builder.function.new_block()


def unsupported(construct: str) -> CompileError:
    return CompileError(
        f"{construct} is not supported on the CPU or in shaders",
        remedy="HEDDLE_TARGETS=cuda builds for NVIDIA GPUs alone",
    )


def unpack(builder: Builder, result: Value) -> list[Value]:
    """The scalars that a call yields."""
    if result.type.members:
        return [builder.op("field", result, type=type, index=i) for i, type in enumerate(result.type.members)]
    return [] if result.type is VOID else [result]
