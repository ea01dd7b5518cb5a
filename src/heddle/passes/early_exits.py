"""Lets threads that leave before a barrier finish first, since the barrier waits for them.

A gang's lanes wait their turn in schedule order, and the way out of a kernel comes last. So where some lanes
may take a path that meets no more barriers, that path is copied to just after the branch, and ends in `retire`.
Its target puts it ahead of the other arm and inside the same loops, whose counters therefore stay uniform.
"""

from __future__ import annotations

from collections.abc import Container

from heddle.ir.cfg import clone_blocks, merge_edges, predecessors, reachable, reverse_postorder
from heddle.ir.nodes import Block, Function, Instr
from heddle.ir.ops import BARRIERS
from heddle.ir.types import VOID
from heddle.passes.simplify import remove_unreachable_blocks


def gathers_block(instr: Instr) -> bool:
    """A barrier at which a waiting gang only gives way does not: it waits for nobody."""
    return instr.op in BARRIERS and "gives_way" not in instr.attrs


def retire_early_exits(function: Function, may_part: Container[Block]) -> bool:
    """`may_part` holds the blocks that not all of a gang's lanes may leave by one edge. Returns whether any did."""
    sources = predecessors(function.blocks)
    with_barrier = [block for block in function.blocks if any(map(gathers_block, block.body))]
    before_barrier = reachable(with_barrier, sources.__getitem__)
    changed = False
    for block in list(function.blocks):
        staying = [target for target in block.successors if target in before_barrier]
        leaving = [target for target in block.successors if target not in before_barrier]
        if staying and leaving and block in may_part:
            _copy_tail(function, block, leaving[0], staying[0])
            changed = True
    remove_unreachable_blocks(function)
    return changed


def _copy_tail(function: Function, branch: Block, start: Block, other_arm: Block) -> None:
    copies = clone_blocks(function, reverse_postorder(start), {})
    branch.retarget(start, copies[start])
    rejoin = merge_edges(function, [branch], other_arm)
    for copy in copies.values():
        if not copy.successors and copy.terminator.op != "trap":
            copy.add(Instr("retire", VOID, targets=[rejoin], location=copy.terminator.location))
