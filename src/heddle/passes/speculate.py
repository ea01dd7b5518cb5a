"""Turns branches whose arms only compute into selects. Every pure op is total, so an arm may run when not taken."""

from __future__ import annotations

from heddle.ir.cfg import predecessors
from heddle.ir.nodes import Block, Function, Instr
from heddle.ir.types import VOID
from heddle.passes.simplify import simplify


def speculate_pure_arms(function: Function) -> None:
    while True:
        sources = predecessors(function.blocks)
        touched: set[Block] = set()
        for block in function.blocks:
            if block.terminator.op == "branch" and touched.isdisjoint([block, *block.successors]):
                touched.update(_flatten(block, sources))
        if not touched:
            return
        simplify(function)


def _flatten(block: Block, sources: dict[Block, list[Block]]) -> list[Block]:
    """Gives the blocks that it changed."""

    def is_arm(target: Block) -> bool:
        only_computes = not target.phis and all(instr.is_pure for instr in target.body)
        return sources[target] == [block] and target.terminator.op == "jump" and only_computes

    branch = block.terminator
    lasts = [target if is_arm(target) else block for target in branch.targets]
    join, other = (
        target if last is block else last.successors[0] for target, last in zip(branch.targets, lasts, strict=True)
    )
    if join is not other or lasts[0] is lasts[1]:
        return []
    for arm in lasts:
        for instr in arm.body if arm is not block else ():
            block.add(instr)
    for phi in join.phis:
        choices = [phi.remove_incoming(last) for last in lasts]
        phi.add_incoming(
            block, block.add(Instr("select", phi.type, [branch.args[0], *choices], location=branch.location))
        )
    block.add(Instr("jump", VOID, targets=[join], location=branch.location))
    return [block, *lasts]
