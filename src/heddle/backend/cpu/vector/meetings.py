"""Warp ops that name lanes which are somewhere else.

Since Volta, lanes may meet at two like ops in different arms of a branch, or at one op in different rounds of a
loop. Lockstep can do neither, and must not pretend to. Where the code is plainly written that way the kernel goes
to fibers; wherever else it could happen, a run-time test stops the launch when it does.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import takewhile

from heddle.backend.cpu.vector.gang import Gang
from heddle.backend.cpu.vector.warp import reduce_active_lanes
from heddle.ir.cfg import reachable
from heddle.ir.nodes import Block, Const, Instr, Value, unsigned
from heddle.ir.ops import MATRIX_OPS, WARP_OPS
from heddle.ir.types import I32
from heddle.ir.warp import shuffle_source
from heddle.passes.early_exits import gathers_block
from heddle.passes.schedule import Schedule, live_targets
from heddle.passes.uniformity import Uniformity

_Kind = tuple[str, frozenset[tuple[str, object]]]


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


class MissedMeetings:
    """Remembers the lanes that an op named in vain. They do no harm if they exit, but must not come to its twin."""

    def __init__(self, gang: Gang) -> None:
        self.gang = gang
        self._ahead = cache(lambda block: {_kind(op) for op in _ops_until_barrier(reachable([block], _until_barrier))})
        self._missed: dict[_Kind, Value] = {}
        for block, waiting in gang.uniformity.divergence.waiting.items():
            for instr in filter(names_lanes, block.body):
                if instr.op != "sync_warp" and _kind(instr) not in self._missed and self._may_come(instr, waiting):
                    self._missed[_kind(instr)] = gang.builder.alloca(gang.no_lanes.type.size, 4)
        for lanes in self._missed.values():
            gang.builder.store(lanes, gang.no_lanes)

    @contextmanager
    def across(self, barrier: Instr) -> Iterator[None]:
        """Other gangs use the record meanwhile. It starts afresh only once the whole block has met."""
        builder, nobody = self.gang.builder, self.gang.no_lanes
        kept = [nobody if gathers_block(barrier) else builder.load(nobody.type, each) for each in self._missed.values()]
        yield
        for lanes, value in zip(self._missed.values(), kept, strict=True):
            builder.store(lanes, value)

    def at_warp_op(self, instr: Instr, waiting: Mapping[Block, Value]) -> None:
        """`waiting` has the mask of the lanes at each other block."""
        gang, builder = self.gang, self.gang.builder
        if instr.op == "sync_warp":
            # Too wide a mask is common here, and pairing it with a later one does no good.
            arms = [block for block in waiting if _twins_in_other_arms(instr, [block], gang.uniformity.schedule)]
            if arms:
                self._stop_for(self._union(waiting[block] for block in arms), self._named(instr))
        elif lanes := self._missed.get(_kind(instr)):
            before = builder.load(gang.no_lanes.type, lanes)
            self._stop_for(before, gang.mask)
            astray = self._union(waiting[block] for block in self._may_come(instr, waiting))
            if astray != gang.no_lanes:
                absent = builder.op("and", astray, self._named(instr))
                with builder.when(builder.compare("ne", absent, 0), likely=1):
                    builder.store(lanes, self._union([before, builder.op("and", absent, _within_reach(gang, instr))]))

    def _may_come(self, instr: Instr, waiting: Iterable[Block]) -> list[Block]:
        return [block for block in waiting if _kind(instr) in self._ahead(block)]

    def _named(self, instr: Instr) -> Value:
        gang, members = self.gang, instr.args[0]
        return gang.scalar(members) if gang.uniformity.is_uniform(members) else reduce_active_lanes(gang, "or", members)

    def _union(self, masks: Iterable[Value]) -> Value:
        lanes: Value = self.gang.no_lanes
        for mask in masks:
            lanes = self.gang.builder.op("or", lanes, mask)
        return lanes

    def _stop_for(self, lanes: Value, among: Value) -> None:
        builder = self.gang.builder
        if lanes != self.gang.no_lanes:
            with builder.when(builder.compare("ne", builder.op("and", lanes, among), 0), likely=1):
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
    return [] if any(map(gathers_block, block.body)) else live_targets(block)


def _kind(instr: Instr) -> _Kind:
    """Ops of one kind are twins."""
    return instr.op, frozenset(instr.attrs.items())


def _ops_until_barrier(blocks: Iterable[Block]) -> Iterator[Instr]:
    for block in blocks:
        yield from filter(names_lanes, takewhile(lambda instr: not gathers_block(instr), block.body))


def _twins_in_other_arms(instr: Instr, waiting: Iterable[Block], schedule: Schedule) -> list[Instr]:
    def onward(block: Block) -> list[Block]:
        return [target for target in live_targets(block) if schedule.position[target] > schedule.position[block]]

    arms = reachable(waiting, onward) - reachable([instr.block], onward)
    return [other for other in _ops_until_barrier(arms) if _kind(other) == _kind(instr)]


def _comes_from_vote(members: Value, depth: int = 4) -> bool:
    """Such a mask is how a careful program names just the lanes that go its way."""
    if not isinstance(members, Instr) or not depth:
        return False
    return members.op in ("ballot", "active_mask", "match") or any(_comes_from_vote(a, depth - 1) for a in members.args)
