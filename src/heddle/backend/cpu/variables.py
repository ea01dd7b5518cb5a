"""Lets each logical device have its own copy of the device variables.

They are ordinary symbols, so the linker places one copy. The runtime makes any further ones with the same layout,
and code adds the distance to its device's copy, which is zero for the first.
"""

from __future__ import annotations

from heddle.backend.cpu import abi
from heddle.ir.builder import Builder
from heddle.ir.nodes import Function, Instr, Module, Value, Variable


def is_per_device(value: Value) -> bool:
    return isinstance(value, Variable) and "per_device" in value.flags


def mark_per_device_variables(module: Module) -> None:
    """What can be written, and what points to that. All devices share a managed variable."""
    candidates = [v for v in module.variables.values() if v.space != "shared" and "managed" not in v.flags]
    found = [variable for variable in candidates if "read_only" not in variable.flags]
    while found:
        for variable in found:
            variable.flags = variable.flags - {"read_only"} | {"per_device"}
        unmarked = (variable for variable in candidates if not is_per_device(variable))
        found = [v for v in unmarked if any(is_per_device(target) for _, target, _ in v.pointers)]


def displace_variables(function: Function, block: Value | None) -> None:
    """`block` points to the block's record, and is a parameter or an instruction of the entry."""
    users = [instr for instr in function.instructions() if any(map(is_per_device, instr.args))]
    if not users:
        return
    assert block is not None
    entry = function.blocks[0]
    position = entry.body.index(block) + 1 if isinstance(block, Instr) else 0
    entry.body, rest = entry.body[:position], entry.body[position:]
    builder = Builder(function, entry)
    offset, type = abi.BLOCK.fields["variable_displacement"]
    distance = builder.load(type, builder.offset(block, offset), pure=True)
    for instr in users:
        instr.args = [builder.offset(arg, distance) if is_per_device(arg) else arg for arg in instr.args]
    entry.body += rest
