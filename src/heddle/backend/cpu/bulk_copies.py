"""Hands bulk and tensor copies to the runtime. As calls, they run on either engine."""

from __future__ import annotations

from heddle.backend.cpu.abi import BULK_OPERATIONS, ELEMENTS
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Module, Value
from heddle.ir.types import I32

_COPIES = ("copy_bulk", "copy_tensor")
_MAX_RANK = 5
_UNTYPED = {"b32": "u32", "b64": "u64"}


def call_runtime_for_bulk_copies(function: Function, module: Module) -> None:
    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in _COPIES:
            return None
        operation = Const(I32, BULK_OPERATIONS.index(instr.attrs["operation"]))
        if instr.op == "copy_bulk":
            element = instr.attrs["element"]
            args = [*instr.args, operation, Const(I32, ELEMENTS.index(_UNTYPED.get(element, element)))]
        else:
            map, box, *corner = instr.args
            args = [map, box, operation, Const(I32, len(corner)), *corner, *[Const(I32, 0)] * (_MAX_RANK - len(corner))]
        return builder.call(module.declare(f"__heddle_{instr.op}", [arg.type for arg in args], instr.type), *args)

    if any(instr.op in _COPIES for instr in function.instructions()):
        rewrite(function, lower)
