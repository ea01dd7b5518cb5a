"""The arguments of a call. Those that a `...` takes are packed into a buffer, which is passed in their place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import I64
from heddle.llvm.leaves import Leaves, store_leaves
from heddle.llvm.syntax import LlvmType


class Argument(NamedTuple):
    type: LlvmType
    leaves: Leaves
    by_value: LlvmType | None = None
    """For a pointer that stands for a struct passed by value, the struct."""
    stated_align: int = 0


def pack_variable_arguments(builder: Builder, arguments: Sequence[Argument]) -> Value:
    """Each is at its own alignment, which is where clang's `va_arg` looks for it."""
    places, end = [], 0
    for argument in arguments:
        type = argument.by_value or argument.type
        align = argument.stated_align if argument.by_value and argument.stated_align else type.align
        places.append((end + -end % align, align))
        end = places[-1][0] + type.size
    buffer = builder.alloca(max(end, 1), max((align for _, align in places), default=1))
    for argument, (at, align) in zip(arguments, places, strict=True):
        if argument.by_value:
            size = Const(I64, argument.by_value.size)
            builder.op("copy", builder.offset(buffer, at), argument.leaves[0], size, align=align)
        else:
            store_leaves(builder, argument.type, builder.offset(buffer, at), argument.leaves, align, {})
    return buffer
