"""The order in which a gang visits blocks, and where its lanes may part and meet.

Blocks are ordered so that each loop, and each subtree of the dominator tree, is contiguous. A gang always runs
the earliest block that any of its lanes waits at. A uniform branch so stays a branch, and only divergent ones are
linearised: this is partial control-flow linearisation (Moll and Hack, PLDI 2018). The function must be in loop form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from heddle.ir.cfg import Dominators, Loop, Loops, preorder
from heddle.ir.nodes import Block, Function


def live_targets(block: Block) -> list[Block]:
    return [] if block.terminator.op == "retire" else block.successors


@dataclass
class Divergence:
    joins: set[Block] = field(default_factory=set)
    """Blocks that lanes may reach by different edges, or in different rounds of a loop."""
    loops: set[Loop] = field(default_factory=set)
    """Loops that some lanes may leave while others stay."""
    waiting: dict[Block, frozenset[Block]] = field(default_factory=dict)
    """For each block, where other lanes may be waiting while it runs."""


class Schedule:
    def __init__(self, function: Function) -> None:
        self.dominators = Dominators(function.blocks[0])
        self.loops = Loops(self.dominators)
        self._children = self._nest()
        self.order = preorder(function.blocks[0], self._children.__getitem__)
        self.position = {block: index for index, block in enumerate(self.order)}
        self.exits = {loop: self._exits(loop) for loop in self.loops.all}
        self.same_lanes_as = self._find_equivalent_blocks()
        """Maps a block to an earlier one, if exactly the lanes that ran that one come to it."""

    def _nest(self) -> dict[Block, list[Block]]:
        """The dominator tree, in which what follows a loop hangs from its preheader."""
        children: dict[Block, list[Block]] = defaultdict(list)
        for block in self.dominators.order[1:]:
            parent = self.dominators.parent[block]
            while (loop := self.loops.innermost.get(parent)) and block not in loop.blocks:
                parent = self.dominators.parent[loop.header]
            children[parent].append(block)
        return children

    def _exits(self, loop: Loop) -> list[Block]:
        targets = {target for block in loop.blocks for target in block.successors if target not in loop.blocks}
        return sorted(targets, key=self.position.__getitem__)

    def _find_equivalent_blocks(self) -> dict[Block, Block]:
        never = len(self.order)
        furthest: dict[Block, int] = {}
        equivalent = {}
        for block in reversed(self.order):
            targets = live_targets(block)
            reach = max((self.position[target] for target in targets), default=never)
            for child in self._children[block]:
                if reach <= self.position[child] and child not in self.loops.headed_by:
                    equivalent[child] = block
                reach = max(reach, furthest[child])
            furthest[block] = reach
        return equivalent

    def diverge(self, divergent_branches: Container[Block]) -> Divergence:
        result = Divergence()
        while True:
            known_loops = len(result.loops)
            self._follow_lanes(divergent_branches, result)
            if len(result.loops) == known_loops:
                return result

    def _follow_lanes(self, divergent_branches: Container[Block], result: Divergence) -> None:
        arriving: dict[Block, set[Block]] = defaultdict(set)
        for block in self.order:
            waiting = arriving.pop(block, set())
            if (loop := self.loops.headed_by.get(block)) in result.loops:
                assert loop is not None
                waiting.update(self.exits[loop])
            result.waiting[block] = frozenset(waiting)
            targets = [target for target in live_targets(block) if self.position[target] > self.position[block]]
            result.joins.update(waiting.intersection(targets))
            together = block in divergent_branches
            for chosen in [targets] if together or not targets else [[target] for target in targets]:
                pending = waiting.union(chosen)
                for loop in self.loops.around(block):
                    if not loop.blocks.issuperset(chosen) and not loop.blocks.isdisjoint(pending):
                        result.loops.add(loop)
                if pending:
                    first = min(pending, key=self.position.__getitem__)
                    arriving[first].update(pending - {first})
