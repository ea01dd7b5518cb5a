"""Warp ops that name lanes which are somewhere else.

Since Volta, lanes may meet at two like ops in different arms of a branch, or at one op in different rounds of a
loop. Lockstep can do neither, and must not pretend to. Where the code is plainly written that way the kernel goes
to fibers; wherever else it could happen, a run-time test stops the launch.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.warp import reduce_active_lanes
from heddle.ir.cfg import reachable
from heddle.ir.nodes import Block, Const, Instr, Value, unsigned
from heddle.ir.ops import BARRIERS, MATRIX_OPS, WARP_OPS
from heddle.ir.types import I32
from heddle.ir.warp import shuffle_source
from heddle.passes.schedule import Schedule, live_targets
from heddle.passes.uniformity import Uniformity


def names_lanes(instr: Instr) -> bool:
    return instr.op in WARP_OPS - MATRIX_OPS and bool(instr.args)


def find_meeting_across_arms(uniformity: Uniformity) -> Instr | None:
    """An op whose twin, in another arm of a divergent branch, may name the same lanes."""
    for block in uniformity.schedule.order:
        waiting = uniformity.divergence.waiting[block]
        for instr in block.body if waiting else ():
            if not names_lanes(instr) or _comes_from_vote(instr.args[0]):
                continue
            for twin in _twins_in_other_arms(instr, waiting, uniformity.schedule):
                ours, theirs = unsigned(instr.args[0]), unsigned(twin.args[0])
                if ours is None or theirs is None or ours & theirs:
                    return instr
    return None


def check_lanes_are_here(gang: Gang, instr: Instr, waiting: Mapping[Block, Value]) -> None:
    """`waiting` has the mask of the lanes at each other block. A named lane on its way to no twin is harmless."""
    builder, members = gang.builder, instr.args[0]
    astray: Value = gang.no_lanes
    for block, mask in waiting.items():
        # A `__syncwarp` with too wide a mask is common, and pairing it with a later one does no good.
        if instr.op == "sync_warp":
            may_meet = _twins_in_other_arms(instr, [block], gang.uniformity.schedule)
        else:
            may_meet = _twins(instr, reachable([block], _until_barrier))
        if may_meet:
            astray = builder.op("or", astray, mask)
    if astray != gang.no_lanes:
        named = (
            gang.scalar(members) if gang.uniformity.is_uniform(members) else reduce_active_lanes(gang, "or", members)
        )
        with builder.when(builder.compare("ne", builder.op("and", astray, named), 0), likely=1):
            needed = builder.op("and", builder.op("and", astray, named), _within_reach(gang, instr))
            with builder.when(builder.compare("ne", needed, 0)):
                builder.end("trap", reason="split_warp")


def _within_reach(gang: Gang, instr: Instr) -> Value:
    """A shuffle narrower than the warp concerns only its own segments, however many lanes its mask names."""
    if instr.op != "shuffle":
        return gang.all_lanes
    builder, lane = gang.builder, Const(I32.vector(gang.lanes), tuple(range(gang.lanes)))
    amount, control = map(gang.vector, instr.args[2:])
    source, _ = shuffle_source(builder, instr.attrs["mode"], lane, amount, control)
    segment = builder.op("and", builder.op("lshr", control, 8), 31)
    own = builder.op("shl", builder.op("lshr", Const(lane.type, -1), segment), builder.op("and", lane, segment))
    reach = builder.op("or", own, builder.op("shl", Const(lane.type, 1), source))
    return builder.op("horizontal", gang.blend(gang.mask, reach, Const(lane.type, 0)), type=I32, operation="or")


def _until_barrier(block: Block) -> list[Block]:
    return [] if any(instr.op in BARRIERS for instr in block.body) else live_targets(block)


def _twins(instr: Instr, blocks: Iterable[Block]) -> list[Instr]:
    twins = []
    for block in blocks:
        for other in block.body:
            if other.op in BARRIERS:
                break
            if other.op == instr.op and other.attrs == instr.attrs:
                twins.append(other)
    return twins


def _twins_in_other_arms(instr: Instr, waiting: Iterable[Block], schedule: Schedule) -> list[Instr]:
    def onward(block: Block) -> list[Block]:
        return [target for target in live_targets(block) if schedule.position[target] > schedule.position[block]]

    return _twins(instr, reachable(waiting, onward) - reachable([instr.block], onward))


def _comes_from_vote(members: Value, depth: int = 4) -> bool:
    """Such a mask is how a careful program names just the lanes that go its way."""
    if not isinstance(members, Instr) or not depth:
        return False
    return members.op in ("ballot", "active_mask", "match") or any(_comes_from_vote(a, depth - 1) for a in members.args)
