"""Finds code that at most one lane of a gang is in at a time, such as the body of `if (threadIdx.x == 0)`."""

from __future__ import annotations

from collections.abc import Iterator

from heddle.ir.nodes import Block, Const, Value, is_op, unsigned
from heddle.passes.uniformity import Uniformity

_Gaps = tuple[int, ...]
"""For each lane, how far apart the two sides of an equation are, less a term that all share.

Two lanes with different gaps cannot both satisfy it.
"""


def blocks_of_one_lane(block: Block, uniformity: Uniformity) -> set[Block]:
    """The widest such region around `block`; empty if there is none."""
    dominators, loops = uniformity.schedule.dominators, uniformity.schedule.loops
    equations: list[_Gaps] = []
    for entry in (each for each in dominators.preorder if dominators.dominates(each, block)):
        sources = dominators.predecessors[entry]
        if len(sources) != 1 or (end := sources[0].terminator).op != "branch":
            continue
        loop = loops.innermost.get(sources[0])
        if loop and block not in loop.blocks:
            continue  # The lanes that left in different rounds are together again.
        equations += _equations(end.args[0], entry is end.targets[0], uniformity)
        if len(set(zip(*equations, strict=True))) == uniformity.lanes:
            # A lane that leaves the loop from here waits outside it while the next round's comes in.
            return {each for each in (loop.blocks if loop else dominators.order) if dominators.dominates(entry, each)}
    return set()


def _equations(condition: Value, holds: bool, uniformity: Uniformity) -> Iterator[_Gaps]:
    """Those that a lane satisfies if the condition is as `holds` says."""
    if both := is_op(condition, "and" if holds else "or"):
        for part in both.args:
            yield from _equations(part, holds, uniformity)
    elif (test := is_op(condition, "icmp")) and test.attrs["predicate"] == ("eq" if holds else "ne"):
        yield from _equal(test.args[0], test.args[1], uniformity)


def _equal(left: Value, right: Value, uniformity: Uniformity) -> Iterator[_Gaps]:
    if (merged := is_op(left, "or")) and isinstance(right, Const) and unsigned(right) == 0:
        for part in merged.args:
            yield from _equal(part, right, uniformity)
    ours, theirs = uniformity.shape(left), uniformity.shape(right)
    if ours and theirs and all(len(shape.leaders) == 1 and not shape.guarded for shape in (ours, theirs)):
        yield tuple((a - b) % (1 << left.type.bits) for a, b in zip(ours.offsets, theirs.offsets, strict=True))
