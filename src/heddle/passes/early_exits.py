"""Lets threads that leave before a barrier finish first, since the barrier waits for them.

A gang's lanes wait their turn in schedule order, and the way out of a kernel comes last. So where some lanes
may take a path that meets no more barriers, that path is copied to just after the branch, and ends in `retire`.
Its target puts it ahead of the other arm and inside the same loops, whose counters therefore stay uniform.

A way out may also join those who go on, with a flag that parts them again. Then the branches on the way are
worked out ahead, and the lanes that are sure to leave take the copy.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from heddle.ir.builder import Builder
from heddle.ir.cfg import clone_blocks, merge_edges, reachable, reverse_postorder, split_block
from heddle.ir.nodes import FALSE, TRUE, Block, Function, Instr, Value, unsigned
from heddle.ir.ops import BARRIERS, WARP_OPS
from heddle.ir.types import VOID
from heddle.passes.hoist import speculate
from heddle.passes.schedule import Schedule
from heddle.passes.simplify import remove_dead_code, remove_unreachable_blocks
from heddle.passes.uniformity import Uniformity

_MAX_FORESEEN_BLOCKS = 128


def gathers_block(instr: Instr) -> bool:
    """A barrier at which a waiting gang only gives way does not: it waits for nobody."""
    return instr.op in BARRIERS and "gives_way" not in instr.attrs


def _needs_company(instr: Instr) -> bool:
    return gathers_block(instr) or instr.op in WARP_OPS or "volatile" in instr.attrs


def retire_early_exits(function: Function, uniformity: Uniformity) -> bool:
    """Returns whether there were any."""
    schedule, waiting = uniformity.schedule, uniformity.divergence.waiting
    sources = schedule.dominators.predecessors.__getitem__
    with_barrier = [block for block in schedule.order if any(map(gathers_block, block.body))]
    before_barrier = reachable(with_barrier, sources)
    in_company = {block for block in schedule.order if any(map(_needs_company, block.body))}
    before_company = reachable(in_company, sources)
    changed = False
    # In this order, each way out is still as the analysis saw it.
    for block in schedule.dominators.order:
        if block not in uniformity.divergent_branches and not waiting[block]:
            continue
        staying = [target for target in block.successors if target in before_barrier]
        leaving = [target for target in block.successors if target not in before_barrier]
        if overtaken := [to for to in staying if _may_be_overtaken(block, to, with_barrier, uniformity)]:
            foresight = _Foresight(Builder(function, block), schedule, in_company, before_company)
            if unsigned(leaves := foresight.leaves_by(overtaken)) != 0:
                block = _retire_if(function, block, leaves, foresight.way_out)
                changed = True
        if staying and leaving:
            _retire_arm(function, block, reverse_postorder(leaving[0]), staying[0])
            changed = True
    remove_unreachable_blocks(function)
    remove_dead_code(function)
    return changed


def _may_be_overtaken(source: Block, target: Block, with_barrier: list[Block], uniformity: Uniformity) -> bool:
    """Whether lanes that take this edge may wait at its end while others pass a barrier."""
    position, loop = uniformity.schedule.position, uniformity.schedule.loops.innermost.get(source)
    ends_loop = loop is not None and target not in loop.blocks
    later = (block for block in with_barrier if ends_loop or position[block] > position[source])
    return any(target in uniformity.divergence.waiting[block] for block in later)


class _Foresight:
    """Works out, at the end of a block, whether a lane will exit before it needs any other."""

    def __init__(
        self, builder: Builder, schedule: Schedule, in_company: set[Block], before_company: set[Block]
    ) -> None:
        self._builder, self._schedule = builder, schedule
        self._in_company, self._before_company = in_company, before_company
        self._steps = 0
        self.way_out: dict[Block, None] = {}
        """The blocks that such a lane may run."""

    def leaves_by(self, targets: Sequence[Block]) -> Value:
        start = self._builder.block
        outcomes = [self._enter([start], target, {}) if target in targets else FALSE for target in start.successors]
        return self._choose(start, outcomes, {})

    def _enter(self, path: list[Block], block: Block, earlier: dict[Value, Value | None]) -> Value:
        """`earlier` has the values made on the path; None stands for one that cannot be had ahead."""
        rank = self._schedule.dominators.rank
        if block not in self._before_company:
            self.way_out.update(dict.fromkeys(reverse_postorder(block)))
            return TRUE
        self._steps += 1
        if block in self._in_company or rank[block] <= rank[path[0]] or self._steps > _MAX_FORESEEN_BLOCKS:
            return FALSE
        if block in path:  # Any round of a loop on the way is like the one just seen.
            return TRUE
        values = dict(earlier)
        for phi in block.phis:
            given = phi.incoming(path[-1])
            values[phi] = None if block in self._schedule.loops.headed_by else earlier.get(given, given)
        for instr in block.body:
            values[instr] = speculate(self._builder, instr, [values.get(arg, arg) for arg in instr.args])
        leaves = self._choose(block, [self._enter([*path, block], to, values) for to in block.successors], values)
        if unsigned(leaves) != 0:
            self.way_out[block] = None
        return leaves

    def _choose(self, block: Block, outcomes: list[Value], values: dict[Value, Value | None]) -> Value:
        if len(outcomes) == 1:
            return outcomes[0]
        condition = values.get(block.terminator.args[0], block.terminator.args[0])
        return self._builder.op("select", condition, *outcomes) if condition else self._builder.op("and", *outcomes)


def _retire_if(function: Function, block: Block, leaves: Value, way_out: Iterable[Block]) -> Block:
    """Returns the block that now has this one's terminator."""
    rest = split_block(function, block, len(block.body))
    copies = _copy_ending_in_retire(function, [rest, *way_out], rest)
    Builder(function, block).branch(leaves, copies[rest], rest)
    return rest


def _retire_arm(function: Function, branch: Block, way_out: list[Block], other_arm: Block) -> None:
    copies = _copy_ending_in_retire(function, way_out, merge_edges(function, [branch], other_arm))
    branch.retarget(way_out[0], copies[way_out[0]])


def _copy_ending_in_retire(function: Function, blocks: list[Block], rejoin: Block) -> dict[Block, Block]:
    copies = clone_blocks(function, blocks, {})
    for block, copy in copies.items():
        onward = [copies[target] for target in block.successors if target in copies]
        if onward and len(onward) < len(block.successors):
            Builder(function, copy).jump(onward[0])
        elif not onward and copy.terminator.op != "trap":
            copy.add(Instr("retire", VOID, targets=[rejoin], location=copy.terminator.location))
    return copies
