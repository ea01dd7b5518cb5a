"""Control-flow analyses: order, dominators and loops; and the edits that passes share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from heddle.ir.nodes import Block, Function, Instr, Value
from heddle.ir.types import VOID

Edges = Callable[[Block], Sequence[Block]]


def successors(block: Block) -> Sequence[Block]:
    return block.successors


def predecessors(blocks: Iterable[Block], edges: Edges = successors) -> dict[Block, list[Block]]:
    found: dict[Block, list[Block]] = {block: [] for block in blocks}
    for block in found:
        for successor in edges(block):
            if successor in found:
                found[successor].append(block)
    return found


def reverse_postorder(entry: Block, edges: Edges = successors) -> list[Block]:
    """Of a branch's two arms, the first comes first."""
    order: list[Block] = []
    seen = {entry}
    stack = [(entry, reversed(edges(entry)))]
    while stack:
        for successor in stack[-1][1]:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(edges(successor))))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


def reachable(starts: Iterable[Block], edges: Edges = successors) -> set[Block]:
    """The starts, and all that they lead to."""
    work = list(starts)
    seen = set(work)
    while work:
        for successor in edges(work.pop()):
            if successor not in seen:
                seen.add(successor)
                work.append(successor)
    return seen


class Dominators:
    """Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm"."""

    def __init__(self, entry: Block, edges: Edges = successors) -> None:
        self.order = reverse_postorder(entry, edges)
        self.predecessors = predecessors(self.order, edges)
        self.rank = {block: index for index, block in enumerate(self.order)}
        self.parent = {entry: entry}
        changed = True
        while changed:
            changed = False
            for block in self.order[1:]:
                best, *others = (source for source in self.predecessors[block] if source in self.parent)
                for source in others:
                    best = self.common(best, source)
                if self.parent.get(block) is not best:
                    self.parent[block], changed = best, True
        self.children: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order[1:]:
            self.children[self.parent[block]].append(block)
        self.preorder = preorder(entry, self.children.__getitem__)
        self._first = {block: index for index, block in enumerate(self.preorder)}
        self._last = dict(self._first)
        for block in reversed(self.preorder):
            self._last[self.parent[block]] = max(self._last[self.parent[block]], self._last[block])

    def common(self, a: Block, b: Block) -> Block:
        while a is not b:
            if self.rank[a] > self.rank[b]:
                a = self.parent[a]
            else:
                b = self.parent[b]
        return a

    def dominates(self, a: Block, b: Block) -> bool:
        return self._first[a] <= self._first[b] <= self._last[a]

    def frontiers(self) -> dict[Block, list[Block]]:
        found: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order:
            for runner in self.predecessors[block]:
                while runner is not self.parent[block] and block not in found[runner][-1:]:
                    found[runner].append(block)
                    runner = self.parent[runner]
        return found


def preorder(root: Block, children: Edges) -> list[Block]:
    order, stack = [], [root]
    while stack:
        order.append(stack.pop())
        stack.extend(reversed(children(order[-1])))
    return order


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    blocks: set[Block]
    parent: Loop | None = None
    children: list[Loop] = field(default_factory=list)


class Loops:
    """The natural loops of a reducible graph. `all` lists outer loops before inner ones."""

    def __init__(self, dominators: Dominators) -> None:
        self.all: list[Loop] = []
        self.innermost: dict[Block, Loop] = {}
        self.headed_by: dict[Block, Loop] = {}
        sources = dominators.predecessors
        for header in dominators.order:
            latches = [source for source in sources[header] if dominators.dominates(header, source)]
            if not latches:
                continue
            blocks = _natural_loop(header, latches, sources)
            loop = Loop(header, latches, blocks, self.innermost.get(header))
            if loop.parent:
                loop.parent.children.append(loop)
            self.all.append(loop)
            self.headed_by[header] = loop
            self.innermost.update(dict.fromkeys(blocks, loop))

    def around(self, block: Block) -> list[Loop]:
        """The loops that hold `block`, innermost first."""
        found = []
        loop = self.innermost.get(block)
        while loop:
            found.append(loop)
            loop = loop.parent
        return found


def _natural_loop(header: Block, latches: list[Block], sources: dict[Block, list[Block]]) -> set[Block]:
    return reachable([header, *latches], lambda block: [] if block is header else sources[block])


def merge_edges(function: Function, sources: Sequence[Block], target: Block) -> Block:
    """Sends the edges from `sources` to `target` through one new block."""
    middle = function.new_block()
    middle.add(Instr("jump", VOID, targets=[target], location=sources[0].terminator.location))
    for phi in target.phis:
        values = [phi.remove_incoming(source) for source in sources]
        merged = values[0]
        if any(value != merged for value in values):
            merged = middle.add(Instr("phi", phi.type, values, None, sources, phi.location))
        phi.add_incoming(middle, merged)
    for source in sources:
        source.retarget(target, middle)
    return middle


def split_block(function: Function, block: Block, position: int) -> Block:
    """Moves the body from `position` on, and the terminator, to a new block that `block` jumps to."""
    rest = function.new_block()
    for instr in [*block.body[position:], block.terminator]:
        rest.add(instr)
    del block.body[position:]
    for successor in rest.successors:
        successor.rename_predecessor(block, rest)
    block.add(Instr("jump", VOID, targets=[rest], location=rest.terminator.location))
    return rest


def clone_blocks(into: Function, blocks: Sequence[Block], values: dict[Value, Value]) -> dict[Block, Block]:
    """Copies blocks, substituting `values` and adding each copied instruction to them."""
    copies = {block: into.new_block() for block in blocks}
    for block, copy in copies.items():
        for instr in block:
            values[instr] = copy.add(instr.clone())
    for copy in copies.values():
        for instr in copy:
            instr.args = [values.get(arg, arg) for arg in instr.args]
            instr.targets = [copies.get(target, target) for target in instr.targets]
    return copies


def clone_beside(function: Function, blocks: Sequence[Block], values: dict[Value, Value]) -> dict[Block, Block]:
    """Copies blocks whose values leave them only through phis, and gives those phis the copies' values too."""
    copies = clone_blocks(function, blocks, values)
    onward = dict.fromkeys(target for block in blocks for target in block.successors if target not in copies)
    for phi in (phi for target in onward for phi in target.phis):
        for source, value in list(zip(phi.targets, phi.args, strict=True)):
            if source in copies:
                phi.add_incoming(copies[source], values.get(value, value))
    return copies


def clone_function(function: Function) -> Function:
    """A copy that shares the original's parameters."""
    copy = Function(function.name, function.params, function.result, **function.attrs)
    copy.location = function.location
    clone_blocks(copy, function.blocks, {})
    return copy
