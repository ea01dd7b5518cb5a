"""Keeps a kernel's variables, its shared memory and `threadIdx` and its kin where a debugger can read them."""

from __future__ import annotations

from heddle.backend.cpu import abi
from heddle.backend.cpu.shared_memory import shared_variables
from heddle.ir.builder import Builder, at_start, rewrite
from heddle.ir.debug import Declared
from heddle.ir.nodes import Function, Instr, Value
from heddle.ir.types import PTR

_IN_BLOCK = {"blockIdx": "index[0]", "blockDim": "size[0]", "gridDim": "grid[0]"}


def mirror_scalars(function: Function) -> None:
    """Gives the debugger a copy of each plain variable, so that the analyses still see values rather than memory."""
    users, mirrors = function.users(), dict[Value, Value]()
    for slot in [instr for instr in function.instructions() if instr.op == "alloca"]:
        is_plain = all(user.op in ("load", "store", "declare") and slot not in user.args[1:] for user in users[slot])
        if is_plain and any(user.op == "declare" for user in users[slot]):
            mirrors[slot] = function.add_at_entry(slot.clone())

    def mirror(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "declare":
            instr.args = [mirrors.get(instr.args[0], instr.args[0])]
        elif instr.op == "store" and instr.args[0] in mirrors:
            builder.store(mirrors[instr.args[0]], instr.args[1], instr.attrs["align"])
        elif instr.op == "load" and instr.args[0] in mirrors:  # Or a line such as `return x` would have no code.
            builder.store(mirrors[instr.args[0]], value := builder.like(instr, instr.args), instr.attrs["align"])
            return value
        return None

    rewrite(function, mirror)


def declare_shared_variables(function: Function) -> None:
    variables = shared_variables(function)
    with at_start(function) as builder:
        for variable in variables:
            if variable.declared:
                _declare_by_pointer(builder, variable, variable.declared)


def declare_indices(builder: Builder, thread: Value, block: Value) -> None:
    _declare_by_pointer(builder, thread, Declared("threadIdx", "uint3", is_indirect=True))
    for name, field in _IN_BLOCK.items():
        _declare_by_pointer(
            builder, block, Declared(name, "uint3", is_indirect=True, offset=abi.BLOCK.fields[field][0])
        )


def _declare_by_pointer(builder: Builder, pointer: Value, declared: Declared) -> None:
    slot = builder.alloca(PTR.size, PTR.size)
    builder.store(slot, pointer)
    builder.op("declare", slot, variable=declared)
