"""Lets every warp read a block's result before any warp overwrites it.

    __syncthreads();
    float total = partial[0];
    ...                          // no barrier
    partial[warp] = next;

This is a race, and a common one. On a card it all but never shows, since the warps leave the barrier together and
read at once. A CPU runs the first warp as far as the next barrier, and so always loses. A second barrier after the
reads gives the card's outcome. It goes only where exactly the threads of the first one pass, so it cannot hang.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from heddle.ir.cfg import predecessors, reachable
from heddle.ir.nodes import Block, Const, Function, Instr, Value, Variable, is_op, unsigned
from heddle.ir.ops import BARRIERS, WARP_SIZE
from heddle.ir.types import I32, VOID

_WRITES = ("store", "atomic", "cas")
_MAX_DEPTH = 8


def protect_broadcasts(function: Function) -> None:
    barriers = list(filter(_is_whole_barrier, function.instructions()))
    sources = predecessors(function.blocks) if barriers else {}
    for barrier in barriers:
        place = None
        for read, block, position in _reads_that_follow(barrier, sources):
            variable = _shared_variable(read.args[0])
            if variable and _is_alike_in_all_warps(read.args[0]) and _is_overwritten(variable, block, position):
                place = block, position
        if place and not any(map(_is_whole_barrier, place[0].body[place[1] : place[1] + 1])):
            second = Instr("barrier", VOID, [barrier.args[0], Const(I32, 0)], location=barrier.location)
            second.block = place[0]
            place[0].body.insert(place[1], second)


def _reads_that_follow(barrier: Instr, sources: Mapping[Block, Sequence[Block]]) -> Iterator[tuple[Instr, Block, int]]:
    """The loads ahead of any write, each with the first place after it that all the barrier's threads pass."""
    block, start = barrier.block, barrier.block.body.index(barrier) + 1
    while True:
        for position, instr in enumerate(block.body[start:], start):
            if _ends_reading(instr):
                return
            if instr.op == "load":
                yield instr, block, position + 1
        arms = [arm for arm in block.successors if list(sources[arm]) == [block] and len(arm.successors) == 1]
        joins = {arm.successors[0] if arm in arms else arm for arm in block.successors}
        if len(joins) != 1 or not all(map(_leaves_together, set(sources[join := joins.pop()]) - {block, *arms})):
            return
        in_arms = [instr for arm in arms for instr in arm.body]
        if any(map(_ends_reading, in_arms)):
            return
        yield from ((instr, join, 0) for instr in in_arms if instr.op == "load")
        block, start = join, 0


def _is_whole_barrier(instr: Instr) -> bool:
    return instr.op in ("barrier", "barrier_count") and unsigned(instr.args[1]) == 0


def _leaves_together(block: Block) -> bool:
    """Whether the whole thread block goes on from here by one way, so that where it arrives can take a barrier too."""
    choices = block.terminator.args if len(block.successors) > 1 else []
    return any(map(_is_whole_barrier, block.body)) and all(map(_is_alike_in_all_threads, choices))


def _is_alike_in_all_threads(value: Value, depth: int = _MAX_DEPTH) -> bool:
    if not isinstance(value, Instr):
        return True
    if value.op == "special":
        return str(value.attrs["name"]).startswith(("ntid.", "ctaid.", "nctaid."))
    is_computed = value.is_pure and value.op not in ("phi", "load") and bool(value.args)
    return is_computed and depth > 0 and all(_is_alike_in_all_threads(arg, depth - 1) for arg in value.args)


def _ends_reading(instr: Instr) -> bool:
    return instr.op in BARRIERS or (instr.op in _WRITES and _shared_variable(instr.args[0]) is not None)


def _shared_variable(pointer: Value) -> Variable | None:
    while step := is_op(pointer, "offset"):
        pointer = step.args[0]
    return pointer if isinstance(pointer, Variable) and pointer.space == "shared" else None


def _is_alike_in_all_warps(value: Value, depth: int = _MAX_DEPTH) -> bool:
    if not isinstance(value, Instr):
        return True
    if value.op == "special":
        return not value.attrs["name"].startswith(("tid.", "warpid"))
    if value.op == "and" and unsigned(value.args[1]) == WARP_SIZE - 1:
        return True
    return value.is_pure and depth > 0 and all(_is_alike_in_all_warps(arg, depth - 1) for arg in value.args)


def _is_overwritten(variable: Variable, block: Block, position: int) -> bool:
    """Whether a thread may write the variable between there and its next barrier."""

    def stretch(body: Sequence[Instr]) -> Sequence[Instr]:
        return body[: next((index for index, instr in enumerate(body) if instr.op in BARRIERS), len(body))]

    def onward(current: Block, start: int = 0) -> list[Block]:
        return [] if any(instr.op in BARRIERS for instr in current.body[start:]) else current.successors

    bodies = [block.body[position:], *(later.body for later in reachable(onward(block, position), onward))]
    return any(i.op in _WRITES and _shared_variable(i.args[0]) is variable for body in bodies for i in stretch(body))
