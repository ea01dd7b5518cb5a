"""Spares a barrier the ordering of global memory where the last one has done that already.

On a card that ordering is a fence of its own, which in a loop on shared memory costs as much as the barrier.
"""

from __future__ import annotations

from heddle.ir.nodes import Block, Function, Instr


def narrow_barriers(function: Function) -> None:
    """A barrier that no access to global memory can reach, without passing another, is `shared_only`."""
    barriers = [instr for instr in function.instructions() if instr.op == "group_barrier"]
    for barrier in barriers:
        barrier.attrs["shared_only"] = True
    entered_after_access: set[Block] = set()
    work = list(function.blocks) if barriers else []
    while work:
        block = work.pop()
        is_after_access = block in entered_after_access
        for instr in block.body:
            if instr.op == "group_barrier" and is_after_access:
                instr.attrs.pop("shared_only", None)
            is_after_access = _is_global_access(instr) or (is_after_access and instr.op != "group_barrier")
        if is_after_access:
            work += (target for target in block.successors if target not in entered_after_access)
            entered_after_access.update(block.successors)


def _is_global_access(instr: Instr) -> bool:
    """The routines that are called by now touch only tables and shared memory."""
    return instr.op == "fence" or (instr.attrs.get("space") == "global" and not instr.is_pure)
