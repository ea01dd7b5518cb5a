"""Makes each asynchronous copy and product finish as it starts, which is one of the schedules that PTX allows."""

from __future__ import annotations

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.types import I32, I64, integer

_ORDERING = ("commit_copies", "wait_copies", "fence_products", "commit_products", "wait_products")


def finish_copies_at_once(function: Function) -> None:
    if any(instr.op in ("copy_async", *_ORDERING) for instr in function.instructions()):
        rewrite(function, _lower)


def _lower(builder: Builder, instr: Instr) -> Value | None:
    if instr.op != "copy_async":
        return instr if instr.op in _ORDERING else None
    (target, source, present), size = instr.args, instr.attrs["size"]

    def whole() -> list[Value]:
        if size > I64.size:
            builder.op("copy", target, source, Const(I64, size), align=size)
        else:
            builder.store(target, builder.load(integer(8 * size), source))
        return []

    def padded() -> list[Value]:
        for at in range(0, size, I32.size):
            builder.store(builder.offset(target, at), Const(I32, 0))
        with builder.when(builder.compare("ne", present, 0)):
            builder.op("copy", target, source, builder.resize(present, I64), align=1)
        return []

    builder.either(builder.compare("uge", present, size), whole, padded)
    return instr
