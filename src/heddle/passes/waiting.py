"""Finds loops that wait for another thread, which a warp in lockstep could spin in for ever.

A loop waits if whether it ends can depend on an atomic, volatile or fenced read of one place, again and again; or if
it takes a lock. Some loops that look so make progress alone: a compare-and-swap retry, a counted loop, drawing
tickets from a counter, and a loop with a barrier.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from heddle.ir.cfg import Dominators, Loop, Loops, reachable
from heddle.ir.nodes import Block, Const, Function, Instr, Value, is_op, unsigned
from heddle.ir.ops import BARRIERS
from heddle.passes.pointers import Spaces, strip_constant_offsets


def find_wait(function: Function) -> Instr | None:
    """The read that a waiting loop polls. The function must be reducible."""
    if not any(
        instr.op in ("atomic", "cas", "fence", "sleep") or instr.is_ordered for instr in function.instructions()
    ):
        return None
    spaces = Spaces(function)
    dominators = Dominators(function.blocks[0])
    loops = Loops(dominators)
    pausing = {loops.innermost.get(i.block) for i in function.instructions() if i.op in ("fence", "sleep")}
    for read in function.instructions():
        if read.op not in ("atomic", "cas", "load") or spaces[read.args[0]] == "local":
            continue
        retried: set[Block] = set()
        for loop in loops.around(read.block):
            if _is_retry(read, loop, dominators):
                retried = loop.blocks
            elif not any(instr.op in BARRIERS for block in loop.blocks for instr in block.body):
                polls = _may_poll(read) or (read.op == "load" and loop in pausing)
                if (polls and _waits_on(read, loop, dominators, retried)) or _takes_lock(read, loop, function):
                    return read
    return None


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


def _waits_on(poll: Instr, loop: Loop, dominators: Dominators, retried: set[Block]) -> bool:
    """`retried` are the blocks of an inner loop that is known to end."""
    if _moves_on(poll.args[0], loop):
        return False
    branches = [block.terminator for block in loop.blocks - retried if len(block.successors) > 1]
    if poll not in _inputs(branches, loop):
        return False
    # An exit that every round meets, and that only counts, ends the loop whatever is read.
    return not any(
        not loop.blocks.issuperset(branch.targets)
        and all(dominators.dominates(branch.block, latch) for latch in loop.latches)
        and _moves_on(branch.args[0], loop)
        for branch in branches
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
