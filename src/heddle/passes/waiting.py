"""Finds and marks the loops that wait for another thread, so that a back end can let that thread run.

A loop waits if whether it ends can depend on an atomic, volatile or fenced read of one place, again and again; or if
it takes a lock. Some loops that look so make progress alone: a compare-and-swap retry, a counted loop, and drawing
tickets from a counter. A loop with a barrier lets its own block run, but may still wait for another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from heddle.ir.builder import at_start
from heddle.ir.cfg import Dominators, Loop, Loops, merge_edges, reachable
from heddle.ir.nodes import Block, Const, Function, Instr, Value, is_op, unsigned
from heddle.ir.ops import BARRIERS
from heddle.passes.pointers import Spaces, strip_constant_offsets


def mark_waits(function: Function, in_cluster: bool = False) -> bool:
    """Puts a `spin` on the way round each waiting loop, and an `end_wait` on each way out of the outermost.

    Returns whether any may wait for a block outside its cluster. The function must be reducible.
    """
    if not any(
        instr.op in ("atomic", "cas", "fence", "sleep") or instr.is_ordered for instr in function.instructions()
    ):
        return False
    spaces = Spaces(function)
    waits = list(_find_waits(function, spaces, in_cluster))
    polls = dict(reversed(waits))
    holds_up = {loop: not _has_barrier(loop) for loop in polls}
    outermost = [loop for loop in polls if not any(loop.blocks < other.blocks for other in polls)]
    exits = [
        (block, target)
        for loop in outermost
        for block in function.blocks
        if block in loop.blocks
        for target in dict.fromkeys(block.successors)
        if target not in loop.blocks
    ]
    for loop, poll in polls.items():
        with at_start(function, merge_edges(function, loop.latches, loop.header)) as builder:
            builder.location = poll.location
            builder.op("spin", holds_up=holds_up[loop])
    for block, target in exits:
        with at_start(function, merge_edges(function, [block], target)) as builder:
            builder.op("end_wait")
    return any(spaces[poll.args[0]] != "shared" for _, poll in waits)


def find_polls(function: Function, in_cluster: bool = False) -> set[Instr]:
    """The reads that waiting loops go by."""
    return {poll for _, poll in _find_waits(function, Spaces(function), in_cluster)}


def _find_waits(function: Function, spaces: Spaces, in_cluster: bool) -> Iterator[tuple[Loop, Instr]]:
    """Each waiting loop, with each read that it polls."""
    dominators = Dominators(function.blocks[0])
    loops = Loops(dominators)
    pausing = {loops.innermost.get(i.block) for i in function.instructions() if i.op in ("fence", "sleep")}
    for read in function.instructions():
        if read.op not in ("atomic", "cas", "load") or spaces[read.args[0]] == "local":
            continue
        settled: set[Block] = set()
        is_retried = False
        for loop in loops.around(read.block):
            polls = _may_poll(read) or (read.op == "load" and loop in pausing)
            if _is_retry(read, loop, dominators):
                settled, is_retried = loop.blocks, True
            elif _has_barrier(loop):
                others_write = in_cluster or spaces[read.args[0]] != "shared"
                if not is_retried and others_write and _watches(read, loop, dominators):
                    yield loop, read
            elif (polls and _waits_on(read, loop, dominators, settled)) or _takes_lock(read, loop, function):
                yield loop, read
                settled = loop.blocks


def _has_barrier(loop: Loop) -> bool:
    return any(instr.op in BARRIERS for block in loop.blocks for instr in block.body)


def _watches(read: Instr, loop: Loop, dominators: Dominators) -> bool:
    """Whether the loop polls one place without end. The news may reach its exit through shared memory or a vote."""
    if not _may_poll(read) or (read.op == "atomic" and not isinstance(read.args[1], Const)):
        return False
    address = _inputs([read.args[0]], loop, lambda instr: instr.op == "phi")
    moves = any(not _may_stay(instr, loop) if instr.op == "phi" else not instr.is_pure for instr in address)
    return not moves and not _is_counted(loop, dominators, set())


def _may_stay(phi: Instr, loop: Loop) -> bool:
    """Whether some round may leave a value as it is: each steps only once the item it is at is ready, say."""
    if phi.block is not loop.header:
        return all(
            _may_stay(other, loop) for other in _inputs([phi], loop) if other.op == "phi" and other.block is loop.header
        )
    updates = _inputs((phi.incoming(latch) for latch in loop.latches), loop, lambda instr: instr is phi)
    return phi in phi.args or any(instr.op in ("phi", "select") and instr is not phi for instr in updates)


def _may_poll(instr: Instr) -> bool:
    if instr.op == "atomic" and instr.attrs["operation"] in ("add", "sub", "increment", "decrement"):
        return unsigned(instr.args[1]) == 0
    return instr.op in ("atomic", "cas") or (instr.op == "load" and instr.is_ordered)


def _takes_lock(read: Instr, loop: Loop, function: Function) -> bool:
    """The loop ends on an atomic's success, and other code sets the same word back: a lock, however it is spelt."""
    if read.op == "load" or not any(isinstance(arg, Const) for arg in read.args[1:]):
        return False
    exits = [block.terminator for block in loop.blocks if not loop.blocks.issuperset(block.successors)]
    if read not in _inputs(exits, loop):
        return False
    later = reachable([read.block])
    return any(
        other.op in ("atomic", "cas", "store")
        and other.block in later
        and isinstance(other.args[-1], Const)
        and (other.op, other.attrs, other.args[1:]) != (read.op, read.attrs, read.args[1:])
        and _word(other.args[0]) == _word(read.args[0])
        for other in function.instructions()
    )


def _word(pointer: Value) -> tuple[Value, int]:
    """The array that a pointer is into, and the field."""
    pointer, field = strip_constant_offsets(pointer)
    seen = set()
    while (step := is_op(pointer, "offset", "phi")) and step not in seen:
        seen.add(step)
        pointer = step.args[0] if step.op == "offset" else next((a for a in step.args if a not in seen), step)
    return pointer, field


def _inputs(values: Iterable[Value], loop: Loop, stop: Callable[[Instr], bool] = lambda _: False) -> set[Instr]:
    """What the values are computed from, within the loop."""
    found: set[Instr] = set()
    work = list(values)
    while work:
        value = work.pop()
        if isinstance(value, Instr) and value.block in loop.blocks and value not in found:
            found.add(value)
            work += [] if stop(value) else value.args
    return found


def _waits_on(poll: Instr, loop: Loop, dominators: Dominators, settled: set[Block]) -> bool:
    """`settled` are the blocks of an inner loop that is known to end, or already known to wait."""
    if _moves_on(poll.args[0], loop):
        return False
    branches = _branches(loop, settled)
    # A card lets much time pass in a few tries, so a program may count them and still mean to wait.
    exits = [branch for branch in branches if not loop.blocks.issuperset(branch.targets)]
    if "patient" in poll.attrs and poll in _inputs(exits, loop):
        return True
    return poll in _inputs(branches, loop) and not _is_counted(loop, dominators, settled)


def _branches(loop: Loop, settled: set[Block]) -> list[Instr]:
    return [block.terminator for block in loop.blocks - settled if len(block.successors) > 1]


def _is_counted(loop: Loop, dominators: Dominators, settled: set[Block]) -> bool:
    """An exit that every round meets, and that only counts, ends the loop whatever is read."""
    return any(
        not loop.blocks.issuperset(branch.targets)
        and all(dominators.dominates(branch.block, latch) for latch in loop.latches)
        and _moves_on(branch.args[0], loop)
        for branch in _branches(loop, settled)
    )


def _moves_on(value: Value, loop: Loop) -> bool:
    """Whether the value follows a counter that steps in every round, and nothing that another thread writes."""
    inputs = _inputs([value], loop)
    phis = [instr for instr in inputs if instr.op == "phi"]
    if not phis or any(_may_poll(instr) for instr in inputs):
        return False
    return all(phi.block is loop.header and phi not in phi.args for phi in phis) and not any(
        instr.op == "select" for instr in inputs
    )


def _is_retry(poll: Instr, loop: Loop, dominators: Dominators) -> bool:
    """A swap that expects what was last read there fails only because another thread has got on."""
    swaps = [i for block in loop.blocks for i in block.body if i.op == "cas" and i.args[0] is poll.args[0]]
    for swap in swaps:
        inputs = _inputs([swap.args[1]], loop)
        reads = [instr for instr in inputs if instr.op in ("cas", "load") and instr.args[0] is swap.args[0]]
        # A lock also reads and then swaps, but goes round without swapping while the lock is held.
        if reads and all(dominators.dominates(swap.block, latch) for latch in loop.latches):
            return not any(instr.op in ("and", "select") for instr in _inputs([swap.args[1]], loop, reads.__contains__))
    return False
