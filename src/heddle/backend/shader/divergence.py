"""Finds where a block's threads part, and whether a kernel can use the device's own barriers and subgroups.

A shader's barrier must be reached by the whole workgroup at once, and its subgroup operations see only the lanes that
came along. CUDA promises more: threads may exit before a barrier, wait for one another, and meet at two like warp ops.
The analysis is the usual one: values that follow from the thread's rank vary, and so does all that is decided
between a branch on such a value and the block where its arms must meet again.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from heddle.errors import Location
from heddle.ir.cfg import Dominators, Loops, predecessors, reachable
from heddle.ir.nodes import Block, Function, Instr, Value, unsigned
from heddle.ir.ops import BARRIERS

_NAMES_LANES = ("publish", "ballot", "sync_warp")
_VARIES = ("update", "clock", "peek", "active_mask", "subgroup_product", *_NAMES_LANES)


class Obstacle(NamedTuple):
    what: str
    location: Location | None

    def __str__(self) -> str:
        return self.what + (f" at {self.location}" if self.location else "")


class Divergence:
    def __init__(self, kernel: Function) -> None:
        self._dominators = Dominators(kernel.blocks[0])
        self._loops = Loops(self._dominators)
        self.joins = _joins(self._dominators.order)
        self.regions: dict[Block, set[Block]] = {}
        """For each divergent branch, the blocks before its join."""
        self.parted: dict[Block, None] = {}
        """The blocks that only some threads may be at."""
        self._out_of_step: dict[Block, None] = {}
        """Those that threads may come to in different rounds of a loop, though all come equally often."""
        users = kernel.users()
        written = {instr.args[0] for instr in kernel.instructions() if _writes_global_memory(instr)}
        work = [instr for instr in kernel.instructions() if _is_source(instr, written)]
        varying = set(work)
        while work:
            instr = work.pop()
            for reached in self._part_at(instr.block) if instr is instr.block.terminator else users[instr]:
                if reached not in varying and reached.op != "barrier_count":
                    varying.add(reached)
                    work.append(reached)

    def obstacle(self) -> Obstacle | None:
        """What keeps the kernel's threads from running in lockstep."""
        for spin in _ops(self._dominators.order, ("spin",)):
            if spin.attrs["holds_up"]:
                return Obstacle("a loop that may wait for another thread", spin.location)
        for barrier in _ops(self.parted, BARRIERS):
            return Obstacle("a barrier that some threads may not reach", barrier.location)
        for instr in (*self._naming_others(self._out_of_step), *self._twins()):
            return Obstacle("a warp operation that lanes from elsewhere may join", instr.location)
        return None

    def _twins(self) -> Iterator[Instr]:
        """The ops that may meet a like one: in another arm of their branch, under a later one, or in a later round."""
        for block, region in self.regions.items():
            if not any(_ops(region, _NAMES_LANES)):
                continue
            arms = [self._onward_from(self._later(block, [target], region), region) for target in block.successors]
            pairs = [(arm - other, other - arm) for arm, other in combinations(arms, 2)]
            if block not in region and (join := self.joins.get(block)):
                later = self._onward_from([join], self._dominators.rank, until_barrier=True)
                branches = (each for each in later if each in self.regions and each not in self.regions[each])
                pairs.append((region, {each for branch in branches for each in self.regions[branch]} - region))
            pairs += ((skipped, skipped) for skipped in self._skipped_for_a_round(block, arms))
            for ours, theirs in pairs:
                twins = self._naming_others(theirs)
                yield from (instr for instr in self._naming_others(ours) if any(_may_meet(instr, t) for t in twins))

    def _skipped_for_a_round(self, block: Block, arms: list[set[Block]]) -> Iterator[set[Block]]:
        """The blocks of one arm that the lanes of another may come to in the next round, with no barrier between."""
        if not (loop := self._loops.innermost.get(block)):
            return

        def onward(each: Block) -> list[Block]:
            return [] if any(_ops([each], BARRIERS)) else [s for s in each.successors if s in loop.blocks]

        for target, arm in zip(block.successors, arms, strict=True):
            if target in loop.blocks and block in reachable([target], onward):
                yield set().union(*arms) & loop.blocks - arm

    def _naming_others(self, blocks: Iterable[Block]) -> list[Instr]:
        """The warp ops there, but for those whose mask was made there too, and so names only lanes that came along."""
        members = set(blocks)
        return [i for i in _ops(self._in_order(members), _NAMES_LANES) if not _is_voted_in(i.args[0], members)]

    def _in_order(self, blocks: set[Block]) -> list[Block]:
        return sorted(blocks, key=self._dominators.rank.__getitem__)

    def _later(self, block: Block, targets: Iterable[Block], within: Container[Block]) -> list[Block]:
        rank = self._dominators.rank
        return [target for target in targets if target in within and rank[target] > rank[block]]

    def _onward_from(self, starts: list[Block], within: Container[Block], until_barrier: bool = False) -> set[Block]:
        """Without going round a loop."""

        def stops(block: Block) -> bool:
            return until_barrier and any(_ops([block], BARRIERS))

        found = reachable(starts, lambda block: [] if stops(block) else self._later(block, block.successors, within))
        return {block for block in found if not stops(block)}

    def _part_at(self, block: Block) -> list[Instr]:
        """Returns the phis that a divergent branch makes vary."""
        join = self.joins.get(block)
        region = reachable(block.successors, lambda each: [] if each is join else each.successors)
        self.regions[block] = region - {join}
        affected = self._in_order(self.regions[block])
        for loop in self._loops.around(join) if join else ():
            if join and loop.header in self.regions[block]:
                late = self._in_order(self._onward_from([join], loop.blocks))
                self._out_of_step.update(dict.fromkeys(late))
                affected += late
        self.parted.update(dict.fromkeys(affected))
        return [phi for each in [*affected, *([join] if join else [])] for phi in each.phis]


def _joins(blocks: list[Block]) -> dict[Block, Block]:
    """Each block's immediate post-dominator, if it has one."""
    end, sources = Block(), predecessors(blocks)
    sources[end] = [block for block in blocks if not block.successors]
    return {block: join for block, join in Dominators(end, sources.__getitem__).parent.items() if join is not end}


def _writes_global_memory(instr: Instr) -> bool:
    return instr.op in ("write", "update") and instr.attrs["space"] == "global"


def _is_source(instr: Instr, written: Container[Value]) -> bool:
    """Threads may disagree about a word that the kernel writes, such as a flag by which a search ends early."""
    if instr.op == "read":
        return instr.attrs["space"] == "local" or "volatile" in instr.attrs or instr.args[0] in written
    return instr.op in _VARIES or (instr.op == "special" and instr.attrs["name"] == "rank")


def _ops(blocks: Iterable[Block], names: Container[str]) -> Iterator[Instr]:
    return (instr for block in blocks for instr in block.body if instr.op in names)


def _may_meet(instr: Instr, twin: Instr) -> bool:
    ours, theirs = unsigned(instr.args[0]), unsigned(twin.args[0])
    return (instr.op, instr.attrs) == (twin.op, twin.attrs) and (ours is None or theirs is None or bool(ours & theirs))


def _is_voted_in(members: Value, blocks: Container[Block], depth: int = 4) -> bool:
    if not isinstance(members, Instr) or members.block not in blocks or not depth:
        return False
    return members.op == "active_mask" or any(_is_voted_in(arg, blocks, depth - 1) for arg in members.args)
