"""Lets threads that leave before a barrier finish first, since the barrier waits for them.

A gang's lanes wait their turn in schedule order, and the way out of a kernel comes last. So where some lanes
may take a path that meets no more barriers, that path is copied to just after the branch, and ends in `retire`.
Its target puts it ahead of the other arm and inside the same loops, whose counters therefore stay uniform.

A way out may also join those who go on, with a flag that parts them again. Then the branches on the way are
worked out ahead, and the lanes that are sure to leave take the copy.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from heddle.ir.builder import Builder
from heddle.ir.cfg import clone_blocks, merge_edges, reachable, reverse_postorder, split_block
from heddle.ir.nodes import FALSE, TRUE, Block, Function, Instr, Value, signed, unsigned
from heddle.ir.ops import BARRIERS, MATRIX_OPS, WARP_MEETINGS
from heddle.ir.types import VOID
from heddle.passes.hoist import speculate
from heddle.passes.schedule import Schedule
from heddle.passes.simplify import remove_dead_code, remove_unreachable_blocks
from heddle.passes.uniformity import Uniformity

_MAX_FORKS = 8
_LONGEST_PATH = 100


def gathers_block(instr: Instr) -> bool:
    """A barrier at which a waiting gang only gives way does not: it waits for nobody."""
    return instr.op in BARRIERS and "gives_way" not in instr.attrs


def _needs_company(instr: Instr) -> bool:
    return gathers_block(instr) or instr.op in WARP_MEETINGS or "volatile" in instr.attrs


def _expects_whole_warp(instr: Instr) -> bool:
    """Lanes that read `volatile` memory may count on lockstep."""
    if instr.op in WARP_MEETINGS:
        return instr.op in MATRIX_OPS or not instr.args or signed(instr.args[0]) == -1
    return instr.op == "load" and "volatile" in instr.attrs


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
            foresight = _Foresight(Builder(function, block), schedule, in_company, before_company, overtaken)
            if unsigned(leaves := foresight.leaves_after(_Path((block,), {}))) != 0:
                block = _retire_if(function, block, leaves, foresight.way_out)
                changed = True
        way_out = reverse_postorder(leaving[0]) if staying and leaving else []
        meetings = {each for each in way_out if any(map(_expects_whole_warp, each.body))}
        if way_out and not _may_meet(meetings, [*staying, *waiting[block]], with_barrier):
            _retire_arm(function, block, way_out, staying[0])
            changed = True
    remove_unreachable_blocks(function)
    remove_dead_code(function)
    return changed


def _may_meet(places: set[Block], others: list[Block], with_barrier: list[Block]) -> bool:
    """Whether lanes at `others` may come to one of `places` with no barrier on the way, and so must be awaited."""
    walls = set(with_barrier) if places else set()
    return bool(places and places & reachable(others, lambda block: () if block in walls else block.successors))


def _may_be_overtaken(source: Block, target: Block, with_barrier: list[Block], uniformity: Uniformity) -> bool:
    """Whether lanes that take this edge may wait at its end while others pass a barrier."""
    position, loop = uniformity.schedule.position, uniformity.schedule.loops.innermost.get(source)
    ends_loop = loop is not None and target not in loop.blocks
    later = (block for block in with_barrier if ends_loop or position[block] > position[source])
    return any(target in uniformity.divergence.waiting[block] for block in later)


class _Path(NamedTuple):
    blocks: tuple[Block, ...]
    values: dict[Value, Value | None]
    """Those made on the path, each as it is worked out ahead, or None if it cannot be."""
    forks: int = 0


@dataclass
class _Foresight:
    """Works out, at the end of a block, whether a lane will exit before it needs any other."""

    builder: Builder
    schedule: Schedule
    in_company: set[Block]
    before_company: set[Block]
    first_steps: list[Block]
    way_out: dict[Block, None] = field(default_factory=dict)
    """The blocks that such a lane may run."""

    def leaves_after(self, path: _Path) -> Value:
        end = path.blocks[-1].terminator
        if end.op != "branch":
            return self._leaves_through(end.targets[0], path)
        condition = path.values.get(end.args[0], end.args[0])
        if condition and (holds := unsigned(condition)) is not None:
            return self._leaves_through(end.targets[0 if holds else 1], path)
        if path.forks == _MAX_FORKS:
            return FALSE
        arms = [self._leaves_through(target, path._replace(forks=path.forks + 1)) for target in end.targets]
        return self.builder.op("select", condition, *arms) if condition else self.builder.op("and", *arms)

    def _leaves_through(self, block: Block, path: _Path) -> Value:
        rank = self.schedule.dominators.rank
        if len(path.blocks) == 1 and block not in self.first_steps:
            return FALSE
        if block not in self.before_company:
            self.way_out.update(dict.fromkeys(reverse_postorder(block)))
            return TRUE
        # Going back past the start would need the values of another round.
        if block in self.in_company or rank[block] <= rank[path.blocks[0]] or len(path.blocks) == _LONGEST_PATH:
            return FALSE
        if block in path.blocks:  # Any round of a loop on the way is like the one just seen.
            return TRUE
        values = dict(path.values)
        for phi in block.phis:
            given = phi.incoming(path.blocks[-1])
            values[phi] = None if block in self.schedule.loops.headed_by else path.values.get(given, given)
        for instr in block.body:
            values[instr] = speculate(self.builder, instr, [values.get(arg, arg) for arg in instr.args])
        leaves = self.leaves_after(_Path((*path.blocks, block), values, path.forks))
        if unsigned(leaves) != 0:
            self.way_out[block] = None
        return leaves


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
    """No leaving lane takes an edge out of `blocks`, so those are dropped."""
    copies = clone_blocks(function, blocks, {})
    for block, copy in copies.items():
        onward = [copies[target] for target in block.successors if target in copies]
        if onward and len(onward) < len(block.successors):
            Builder(function, copy).jump(onward[0])
        elif not onward and copy.terminator.op != "trap":
            copy.add(Instr("retire", VOID, targets=[rejoin], location=copy.terminator.location))
    return copies
