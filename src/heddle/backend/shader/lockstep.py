"""The fast form of a kernel: its barriers are the workgroup's, and its warps are subgroups."""

from __future__ import annotations

from heddle.backend.shader import accesses
from heddle.backend.shader.divergence import Divergence
from heddle.backend.shader.launch import constant
from heddle.backend.shader.warps import has_lane, is_volatile_store
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import FALSE, TRUE, Const, Function, Instr, Value
from heddle.ir.ops import MATRIX_OPS, WARP_SIZE
from heddle.ir.types import I32


def lower_to_lockstep(kernel: Function, tally: Value) -> None:
    """`tally` is the offset of a word of shared memory."""
    published: dict[Value, tuple[list[Value], Value, Value]] = {}
    exchanges = [instr for instr in kernel.instructions() if instr.op == "publish"]
    parted_blocks = Divergence(kernel).parted if exchanges else {}
    parted = {instr for instr in exchanges if instr.block in parted_blocks}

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
                is_for_all = instr.attrs["kind"] in MATRIX_OPS
                present = Const(I32, -1) if is_for_all else builder.op("subgroup_ballot", 1)
                token = builder.block.add(Instr("and", I32, [instr.args[0], present]))
                is_whole = TRUE if is_for_all else FALSE if instr in parted else _has_whole_warps(builder)
                published[token] = instr.args[1:], present, is_whole
                return token
            case "peek":
                (words, present, is_whole), source = published[instr.args[0]], instr.args[1]
                word = builder.op("subgroup_shuffle", words[instr.attrs["index"]], source)
                # As on a card, a lane that is not there gives 0.
                return builder.op("select", builder.op("or", has_lane(builder, present, source), is_whole), word, 0)
        return instr if instr.op == "spin" else None

    rewrite(kernel, lower)


def _has_whole_warps(builder: Builder) -> Value:
    return builder.compare("eq", builder.op("and", constant(builder, "group_threads"), WARP_SIZE - 1), 0)


def _count(builder: Builder, tally: Value, vote: Value) -> Value:
    """The word is never cleared: the count is how much it grew."""
    before = accesses.read(builder, "shared", tally, I32, volatile=True)
    builder.op("group_barrier")
    with builder.when(vote):
        accesses.update(builder, "shared", "add", tally, Const(I32, 1))
    builder.op("group_barrier")
    return builder.op("sub", accesses.read(builder, "shared", tally, I32, volatile=True), before)
