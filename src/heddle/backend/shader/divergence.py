"""Decides whether a kernel can use the device's own barriers and subgroups.

A shader's barrier must be reached by the whole workgroup at once, and its subgroup operations see only the lanes that
came along. CUDA promises more: threads may exit before a barrier, wait for one another, and meet at two like warp ops.
The analysis is the usual one: values that follow from the thread's rank vary, and so does all that is decided
between a branch on such a value and the block where its arms must meet again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heddle.errors import Location
from heddle.ir.cfg import Dominators, Loops, predecessors, reachable
from heddle.ir.nodes import Block, Function, Instr, Value, unsigned
from heddle.ir.ops import BARRIERS

NAMES_LANES = ("publish", "ballot", "sync_warp")
_VARIES = ("update", "clock", "peek", "active_mask", *NAMES_LANES)


class Obstacle(NamedTuple):
    what: str
    location: Location | None

    def __str__(self) -> str:
        return self.what + (f" at {self.location}" if self.location else "")


def find_obstacle(kernel: Function) -> Obstacle | None:
    """What keeps the kernel's threads from running in lockstep."""
    for instr in kernel.instructions():
        if instr.op == "spin" and instr.attrs["holds_up"]:
            return Obstacle("a loop that may wait for another thread", instr.location)
    if not any(instr.op in (*BARRIERS, *NAMES_LANES) for instr in kernel.instructions()):
        return None
    flow = _Divergence(kernel)
    for barrier in _ops(flow.parted, BARRIERS):
        return Obstacle("a barrier that some threads may not reach", barrier.location)
    for instr in (*_ops(flow.out_of_step, NAMES_LANES), *flow.twins()):
        if not _comes_from_vote(instr.args[0]):
            return Obstacle("a warp operation that lanes from elsewhere may join", instr.location)
    return None


class _Divergence:
    def __init__(self, kernel: Function) -> None:
        self._dominators = Dominators(kernel.blocks[0])
        self._loops = Loops(self._dominators)
        self._joins = _joins(self._dominators.order)
        self._regions: dict[Block, set[Block]] = {}
        self.parted: dict[Block, None] = {}
        """The blocks that only some threads may be at."""
        self.out_of_step: dict[Block, None] = {}
        """Those that threads may come to in different rounds of a loop, though all come equally often."""
        users = kernel.users()
        work = [instr for instr in kernel.instructions() if _is_source(instr)]
        varying = set(work)
        while work:
            instr = work.pop()
            for reached in self._part_at(instr.block) if instr is instr.block.terminator else users[instr]:
                if reached not in varying and reached.op != "barrier_count":
                    varying.add(reached)
                    work.append(reached)

    def twins(self) -> Iterator[Instr]:
        """The ops that have a like one in another arm of a divergent branch."""
        for block, region in self._regions.items():
            arms = [self._onward_from(self._later(block, [target], region), region) for target in block.successors]
            for index, arm in enumerate(arms):
                for other in arms[:index]:
                    theirs = list(_ops(other - arm, NAMES_LANES))
                    yield from (
                        i
                        for i in _ops(self._in_order(arm - other), NAMES_LANES)
                        if any(_may_meet(i, t) for t in theirs)
                    )

    def _in_order(self, blocks: set[Block]) -> list[Block]:
        return sorted(blocks, key=self._dominators.rank.__getitem__)

    def _later(self, block: Block, targets: Iterable[Block], within: set[Block]) -> list[Block]:
        rank = self._dominators.rank
        return [target for target in targets if target in within and rank[target] > rank[block]]

    def _onward_from(self, starts: list[Block], within: set[Block]) -> set[Block]:
        """Without going round a loop."""
        return reachable(starts, lambda block: self._later(block, block.successors, within))

    def _part_at(self, block: Block) -> list[Instr]:
        """Returns the phis that a divergent branch makes vary."""
        join = self._joins.get(block)
        region = reachable(block.successors, lambda each: [] if each is join else each.successors)
        self._regions[block] = region - {join}
        affected = self._in_order(self._regions[block])
        for loop in self._loops.around(join) if join else ():
            if join and loop.header in self._regions[block]:
                late = self._in_order(self._onward_from([join], loop.blocks))
                self.out_of_step.update(dict.fromkeys(late))
                affected += late
        self.parted.update(dict.fromkeys(affected))
        return [phi for each in [*affected, *([join] if join else [])] for phi in each.phis]


def _joins(blocks: list[Block]) -> dict[Block, Block]:
    """Each block's immediate post-dominator, if it has one."""
    end, sources = Block(), predecessors(blocks)
    sources[end] = [block for block in blocks if not block.successors]
    return {block: join for block, join in Dominators(end, sources.__getitem__).parent.items() if join is not end}


def _is_source(instr: Instr) -> bool:
    if instr.op == "read":
        return instr.attrs["space"] == "local" or "volatile" in instr.attrs
    return instr.op in _VARIES or (instr.op == "special" and instr.attrs["name"] == "rank")


def _ops(blocks: Iterable[Block], names: Iterable[str]) -> Iterator[Instr]:
    return (instr for block in blocks for instr in block.body if instr.op in names)


def _may_meet(instr: Instr, twin: Instr) -> bool:
    ours, theirs = unsigned(instr.args[0]), unsigned(twin.args[0])
    return (instr.op, instr.attrs) == (twin.op, twin.attrs) and (ours is None or theirs is None or bool(ours & theirs))


def _comes_from_vote(members: Value, depth: int = 4) -> bool:
    """Such a mask is how a careful program names just the lanes that go its way."""
    if not isinstance(members, Instr) or not depth:
        return False
    return members.op in ("ballot", "active_mask") or any(_comes_from_vote(arg, depth - 1) for arg in members.args)
