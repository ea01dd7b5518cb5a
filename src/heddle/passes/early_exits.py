"""Lets threads that leave before a barrier finish first, since the barrier waits for them.

A gang's lanes wait their turn in schedule order, and the way out of a kernel comes last. So where some lanes
may take a path that meets no more barriers, that path is copied to just after the branch, and ends in `retire`.
Its target puts it ahead of the other arm and inside the same loops, whose counters therefore stay uniform.
"""

from __future__ import annotations

from collections.abc import Iterable

from heddle.ir import fold
from heddle.ir.builder import Builder
from heddle.ir.cfg import clone_blocks, merge_edges, reachable, reverse_postorder
from heddle.ir.nodes import Block, Const, Function, Instr, Value, unsigned
from heddle.ir.ops import BARRIERS, WARP_OPS
from heddle.ir.types import I1, VOID
from heddle.passes.simplify import remove_unreachable_blocks
from heddle.passes.uniformity import Uniformity

_LONGEST_FOLLOWED = 64

_Tail = dict[Block, list[Block]]
"""The blocks of a way out, first one first, each with the targets that it may go on to."""


def gathers_block(instr: Instr) -> bool:
    """A barrier at which a waiting gang only gives way does not: it waits for nobody."""
    return instr.op in BARRIERS and "gives_way" not in instr.attrs


def retire_early_exits(function: Function, uniformity: Uniformity) -> bool:
    """Returns whether there were any."""
    paths, exits = _Paths(uniformity), []
    for block in uniformity.schedule.dominators.order:
        may_part = block in uniformity.divergent_branches or uniformity.divergence.waiting[block]
        if not may_part or block.terminator.op != "branch" or block not in paths.before_barrier:
            continue
        first, second = block.terminator.targets
        tails = {other: paths.tail(block, target) for target, other in ((first, second), (second, first))}
        leaving = [(tail, other) for other, tail in tails.items() if tail]
        if len(leaving) == 1:
            exits.append((block, *leaving[0]))
    for block, way_out, other_arm in exits:  # Only now may the graph change.
        _copy_tail(function, block, way_out, other_arm)
    remove_unreachable_blocks(function)
    return bool(exits)


class _Paths:
    def __init__(self, uniformity: Uniformity) -> None:
        self._dominators, self._headers = uniformity.schedule.dominators, uniformity.schedule.loops.headed_by
        with_barrier = [block for block in self._dominators.order if any(map(gathers_block, block.body))]
        self.before_barrier = reachable(with_barrier, self._dominators.predecessors.__getitem__)
        waiting = (other for block in with_barrier for other in uniformity.divergence.waiting[block])
        self._overtaken = self.before_barrier.intersection(waiting)
        """Where lanes may wait while others pass a barrier, though they seem to have one ahead of them too."""

    def tail(self, branch: Block, start: Block) -> _Tail | None:
        """Where lanes go from this edge, unless they may meet a barrier."""
        if start not in self.before_barrier:
            return {block: block.successors for block in reverse_postorder(start)}
        tail = self._follow(branch, start) if self._overtaken else None
        return tail if tail and not self._overtaken.isdisjoint(tail) else None

    def _follow(self, branch: Block, start: Block) -> _Tail | None:
        """A `return` from an inner scope may join those who go on, with a flag that parts them again."""
        known = self._conditions_on(branch, start)
        tail: _Tail = {}
        sources, rank = {start: [branch]}, self._dominators.rank
        while sources:
            block = min(sources, key=rank.__getitem__)
            meets_others = any(gathers_block(instr) or instr.op in WARP_OPS for instr in block.body)
            if meets_others or rank[block] <= rank[branch] or len(tail) == _LONGEST_FOLLOWED:
                return None
            _learn_constants(block, [] if block in self._headers else sources[block], known)
            end = block.terminator
            decided = unsigned(known.get(end.args[0], end.args[0])) if end.op == "branch" else None
            tail[block] = block.successors if decided is None else [end.targets[1 - decided]]
            del sources[block]
            for target in (target for target in tail[block] if target not in tail):
                sources.setdefault(target, []).append(block)
        return tail

    def _conditions_on(self, source: Block, target: Block) -> dict[Value, Value]:
        """What the branches that must have led to this edge have found."""
        edges, block = [(source, target)], source
        while (parent := self._dominators.parent[block]) is not block:
            edges += [(parent, block)] * (self._dominators.predecessors[block] == [parent])
            block = parent
        ends = ((before.terminator, after) for before, after in edges)
        return {end.args[0]: Const(I1, end.targets[0] is after) for end, after in ends if end.op == "branch"}


def _learn_constants(block: Block, sources: Iterable[Block], known: dict[Value, Value]) -> None:
    for phi in block.phis:
        inputs = {known.get(value, value) for value in map(phi.incoming, sources)}
        if len(inputs) == 1:
            known[phi] = inputs.pop()
    for instr in (instr for instr in block.body if instr.is_pure):
        if result := fold.simplify(instr.op, instr.type, [known.get(arg, arg) for arg in instr.args], instr.attrs):
            known[instr] = result


def _copy_tail(function: Function, branch: Block, tail: _Tail, other_arm: Block) -> None:
    start, copies = next(iter(tail)), clone_blocks(function, list(tail), {})
    branch.retarget(start, copies[start])
    rejoin = merge_edges(function, [branch], other_arm)
    for block, copy in copies.items():
        if len(tail[block]) < len(block.successors):
            Builder(function, copy).jump(copies[tail[block][0]])
        elif not copy.successors and copy.terminator.op != "trap":
            copy.add(Instr("retire", VOID, targets=[rejoin], location=copy.terminator.location))
