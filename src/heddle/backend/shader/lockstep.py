"""The fast form of a kernel: its barriers are the workgroup's, and its warps are subgroups."""

from __future__ import annotations

from heddle.backend.shader import accesses
from heddle.backend.shader.warps import is_volatile_store
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.types import I32


def lower_to_lockstep(kernel: Function, tally: Value) -> None:
    """`tally` is the offset of a word of shared memory."""
    published: dict[Value, list[Value]] = {}
    users = kernel.users()

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if is_volatile_store(instr):  # A driver moves even volatile reads past a write to another place.
            builder.op("subgroup_barrier")
            builder.like(instr, instr.args)
            return builder.op("subgroup_barrier")
        match instr.op:
            case "barrier":
                return builder.op("group_barrier")
            case "barrier_count":
                return _count(builder, tally, instr.args[2])
            case "sync_warp":
                return builder.op("subgroup_barrier")
            case "active_mask":
                return builder.op("subgroup_ballot", 1)
            case "ballot":
                return builder.op("and", builder.op("subgroup_ballot", instr.args[1]), instr.args[0])
            case "publish":
                is_used = any(user.op != "peek" for user in users[instr])
                present = builder.op("subgroup_ballot", 1) if is_used else Const(I32, -1)
                token = builder.block.add(Instr("and", I32, [instr.args[0], present]))
                published[token] = instr.args[1:]
                return token
            case "peek":
                return builder.op("subgroup_shuffle", published[instr.args[0]][instr.attrs["index"]], instr.args[1])
        return instr if instr.op == "spin" else None

    rewrite(kernel, lower)


def _count(builder: Builder, tally: Value, vote: Value) -> Value:
    """The word is never cleared: the count is how much it grew."""
    before = accesses.read(builder, "shared", tally, I32, volatile=True)
    builder.op("group_barrier")
    with builder.when(vote):
        accesses.update(builder, "shared", "add", tally, Const(I32, 1))
    builder.op("group_barrier")
    return builder.op("sub", accesses.read(builder, "shared", tally, I32, volatile=True), before)
