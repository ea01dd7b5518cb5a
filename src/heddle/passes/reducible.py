"""Makes every loop have one entry.

A cycle that can be entered at several blocks gets a new header, which jumps to the block that the thread was
going to. Unlike node splitting, this cannot blow the code up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from heddle.ir.builder import Builder
from heddle.ir.cfg import Dominators, predecessors, reachable, reverse_postorder
from heddle.ir.nodes import Block, Const, Function
from heddle.ir.types import I32
from heddle.passes.promote import demote, promote
from heddle.passes.simplify import simplify


def is_reducible(function: Function) -> bool:
    dominators = Dominators(function.blocks[0])
    return all(
        dominators.rank[target] > dominators.rank[block] or dominators.dominates(target, block)
        for block in dominators.order
        for target in block.successors
    )


def make_reducible(function: Function) -> None:
    if is_reducible(function):
        return
    demote(function)
    for entries, sources in tangles(function):
        _add_header(function, entries, sources)
    promote(function)
    simplify(function)


def tangles(function: Function) -> Iterator[tuple[list[Block], dict[Block, list[Block]]]]:
    """The entries of each cycle that has several, outermost first, and every block's predecessors.

    The caller gives each a header before it asks for the next.
    """
    live = reachable(function.blocks[:1])
    regions = [[block for block in function.blocks if block in live]]
    while regions:
        for cycle in list(_cycles(regions.pop())):
            sources = predecessors(function.blocks)
            members = set(cycle)
            entries = [block for block in cycle if not members.issuperset(sources[block])]
            if len(entries) > 1:
                yield entries, sources
            regions.append(cycle if len(entries) > 1 else [block for block in cycle if block is not entries[0]])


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


def _add_header(function: Function, entries: Sequence[Block], sources: dict[Block, list[Block]]) -> None:
    header = Builder(function)
    wanted = header.alloca(4, 4)
    header.end("switch", header.load(I32, wanted), targets=entries, cases=tuple(range(1, len(entries))))
    for number, entry in enumerate(entries):
        for source in sources[entry]:
            edge = Builder(function)
            edge.store(wanted, Const(I32, number))
            edge.jump(header.block)
            source.retarget(entry, edge.block)
