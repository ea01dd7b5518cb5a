"""Makes every loop have one entry.

A cycle that can be entered at several blocks gets a new header, which jumps to the block that the thread was
going to. Edges that go forward within the cycle stay, so a round of Duff's device passes the header once. Unlike
node splitting, this copies no code.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from heddle.ir.builder import Builder
from heddle.ir.cfg import Dominators, predecessors, reachable, reverse_postorder
from heddle.ir.nodes import Block, Const, Function
from heddle.ir.ops import BARRIERS, WARP_OPS
from heddle.ir.types import I32
from heddle.passes.promote import demote, promote
from heddle.passes.simplify import simplify

# A cycle's entries, each with the blocks that must reach it through the new header.
Tangle = dict[Block, list[Block]]


def is_reducible(function: Function) -> bool:
    return not any(_edges_out_of_order(Dominators(function.blocks[0])))


def make_reducible(function: Function) -> None:
    if is_reducible(function):
        return
    if _meets_in_a_tangle(function):
        function.attrs["meets_in_a_tangle"] = True
    demote(function)
    for tangle in tangles(function):
        _add_header(function, tangle)
    promote(function)
    simplify(function)


def _meets_in_a_tangle(function: Function) -> bool:
    """Lanes that came in by different entries may then reach a barrier or warp op in different rounds of the header."""
    dominators = Dominators(function.blocks[0])
    sources = predecessors(dominators.order)

    def cycle(source: Block, entry: Block) -> set[Block]:
        """Without the loops around it, whose headers dominate the entry."""
        inner = {block for block in dominators.order if block is entry or not dominators.dominates(block, entry)}
        onward = reachable([entry], lambda block: [each for each in block.successors if each in inner])
        return onward & reachable([source], lambda block: [each for each in sources[block] if each in inner])

    edges = _edges_out_of_order(dominators)
    return any(instr.op in BARRIERS | WARP_OPS for edge in edges for block in cycle(*edge) for instr in block.body)


def tangles(function: Function) -> Iterator[Tangle]:
    """Each cycle that has several entries, outermost first. The caller gives it a header before asking for the next."""
    live = reachable(function.blocks[:1])
    regions = [[block for block in function.blocks if block in live]]
    while regions:
        for cycle in list(_cycles(regions.pop())):
            sources = predecessors(function.blocks)
            members = set(cycle)
            entries = [block for block in cycle if not members.issuperset(sources[block])]
            if len(entries) > 1:
                dominators = Dominators(function.blocks[0])
                yield {
                    entry: [s for s in sources[entry] if s not in members or _breaks_order(dominators, s, entry)]
                    for entry in sorted(entries, key=dominators.rank.__getitem__)
                }
            regions.append(cycle if len(entries) > 1 else [block for block in cycle if block is not entries[0]])


def _edges_out_of_order(dominators: Dominators) -> Iterator[tuple[Block, Block]]:
    return ((b, target) for b in dominators.order for target in b.successors if _breaks_order(dominators, b, target))


def _breaks_order(dominators: Dominators, source: Block, target: Block) -> bool:
    """Whether an edge goes back, but not to the header of a loop with one entry."""
    return dominators.rank[target] <= dominators.rank[source] and not dominators.dominates(target, source)


def _cycles(region: Sequence[Block]) -> Iterator[list[Block]]:
    """The strongly connected components, of more than one block, by Kosaraju's method."""
    left, root = set(region), Block()
    order = reverse_postorder(root, lambda b: region if b is root else [s for s in b.successors if s in left])
    sources = predecessors(region)

    def earlier(block: Block) -> list[Block]:
        return [source for source in sources[block] if source in left]

    for block in order[1:]:
        if block in left:
            component = reachable([block], earlier)
            left -= component
            if len(component) > 1:
                yield [member for member in region if member in component]


def _add_header(function: Function, tangle: Tangle) -> None:
    header = Builder(function)
    wanted = header.alloca(4, 4)
    header.end("switch", header.load(I32, wanted), targets=list(tangle), cases=tuple(range(1, len(tangle))))
    for number, (entry, sources) in enumerate(tangle.items()):
        for source in sources:
            edge = Builder(function)
            edge.store(wanted, Const(I32, number))
            edge.jump(header.block)
            source.retarget(entry, edge.block)
