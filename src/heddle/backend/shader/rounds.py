"""The general form of a kernel: threads that wait as CUDA's do, on any device, whatever its subgroups.

The kernel is cut wherever a thread may have to wait, and the whole workgroup goes round one loop until all have ended:

    each thread that may go on runs from where it stopped to its next stop
    barrier
    those threads say in shared memory what they wait for, and publish their words
    barrier
    each thread works out whether its wait is over

Only that loop has barriers, so they are uniform. A thread reads others' words as it goes on, before any can change.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from heddle.backend.shader import abi, accesses
from heddle.backend.shader.divergence import Divergence
from heddle.backend.shader.launch import constant, lane, rank
from heddle.backend.shader.routines import Routines
from heddle.backend.shader.warps import has_lane, is_volatile_store
from heddle.ir.builder import Builder, Operand, at_start, rewrite
from heddle.ir.cfg import Dominators, Loops, reverse_postorder, split_block
from heddle.ir.nodes import FALSE, TRUE, Block, Const, Function, Instr, Value, undef
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I1, I32, I64, VOID, Type
from heddle.passes.promote import demote, promote
from heddle.passes.reducible import make_reducible
from heddle.passes.simplify import simplify

WARP_OPS = ("publish", "ballot", "sync_warp", "active_mask")


class _Wait(IntEnum):
    """The low byte of a thread's key. Each further kind of warp op has a number after these."""

    NOTHING = 0
    END = 1
    BARRIER = 2
    ACTIVE_MASK = 3


# Above that byte, a key has the place of its warp op in the kernel, and at the top the thread's vote.
_KIND_MASK, _PLACE_SHIFT, _VOTE_SHIFT = 0xFF, 8, 31
# The block's tallies, which only grow: arrivals at barriers, with their votes in the high half; threads that have
# ended; and the latest round in which any thread ran.
_ARRIVALS, _ENDED, _LATEST = 0, 4, 8
_HALF = 16
# A thread's slot, after the tallies, if the kernel has warp ops.
_KEY, _MEMBERS, _WORDS = 0, 4, 8


def slot_bytes(kernel: Function) -> int:
    """An odd number of words, so that slots lie in different banks."""
    meetings = (instr for instr in kernel.instructions() if instr.op in WARP_OPS or is_volatile_store(instr))
    counts = [len(instr.args) - 1 if instr.op == "publish" else 0 for instr in meetings]
    return _WORDS + 4 * (max(counts) | 1) if counts else 0


def lower_to_rounds(kernel: Function, area: Value, routines: Routines) -> None:
    """`area`, which the entry block computes, is the offset of the tallies in shared memory."""
    _keep_lanes_in_step(kernel)
    _Rounds(kernel, area, routines).build()
    promote(kernel)
    simplify(kernel)
    make_reducible(kernel)


def _keep_lanes_in_step(kernel: Function) -> None:
    """Round each volatile store, and where those that skipped one rejoin, lanes wait for the ones behind them."""
    storing = {instr.block for instr in kernel.instructions() if is_volatile_store(instr)}
    if not storing:
        return
    flow = Divergence(kernel)
    for join in {flow.joins.get(branch) for branch, region in flow.regions.items() if region & storing}:
        if join:
            with at_start(kernel, join) as builder:
                builder.op("active_mask")

    def surround(builder: Builder, instr: Instr) -> Value | None:
        if not is_volatile_store(instr):
            return None
        builder.op("active_mask")
        builder.like(instr, instr.args)
        builder.op("active_mask")
        return instr

    rewrite(kernel, surround)


def _in_order_of_arrival(kernel: Function) -> list[Instr]:
    """A loop comes before what follows it."""
    loops = Loops(Dominators(kernel.blocks[0]))

    def deepest_first(block: Block) -> list[Block]:
        return sorted(block.successors, key=lambda target: -len(loops.around(target)))

    return [instr for block in reverse_postorder(kernel.blocks[0], deepest_first) for instr in block.body]


class _Rounds:
    def __init__(self, kernel: Function, area: Value, routines: Routines) -> None:
        self._kernel, self._area, self._routines = kernel, area, routines
        self._slot_bytes = slot_bytes(kernel)
        self._cells: dict[str, Value] = {}
        self._kinds: dict[object, int] = {"active_mask": _Wait.ACTIVE_MASK}
        self._places = {instr: place for place, instr in enumerate(_in_order_of_arrival(kernel))}
        self._word_count = 0
        self._stops: list[Block] = []
        """The blocks that end in a stop. Each jumps to where the thread goes on, until the loop is built."""

    def build(self) -> None:
        kernel, entry = self._kernel, self._kernel.blocks[0]
        start = _set_invariants_apart(kernel)
        rewrite(kernel, self._cut)
        demote(kernel)
        head, meeting = Builder(kernel), Builder(kernel)
        resumptions = [start, *(block.terminator.targets[0] for block in self._stops)]
        for block in kernel.blocks[:-2]:
            builder = Builder(kernel, block)
            if not block.successors:
                self._set(builder, key=_Wait.END)
            if not block.successors or block in self._stops:
                builder.jump(meeting.block)

        opening = Builder(kernel, entry)
        self._set(opening, resumption=0, goes_on=TRUE, round=0, arrivals=0)
        with opening.when(opening.compare("eq", rank(opening), 0)):
            for tally in (_ARRIVALS, _ENDED, _LATEST):
                accesses.write(opening, "shared", opening.op("add", self._area, tally), Const(I32, 0))
        opening.jump(top := head.block)

        head.branch(self._get(head, "goes_on", I1), choice := kernel.new_block(), meeting.block)
        head.block = choice
        head.end("switch", self._get(head, "resumption"), targets=resumptions, cases=tuple(range(1, len(resumptions))))

        all_ended = self._meet(meeting)
        meeting.branch(all_ended, end := kernel.new_block(), top)
        Builder(kernel, end).end("return")

    def _cut(self, builder: Builder, instr: Instr) -> Value | None:
        args = instr.args
        if instr.op == "feature" and instr.attrs["bit"] == abi.Feature.SIMD_MATRICES:
            return FALSE  # Lanes that go on in one round need not be in step.
        if instr.op == "spin":
            self._stop(builder, _Wait.NOTHING)
            return instr
        if instr.op in ("barrier", "barrier_count"):
            self._stop(builder, _Wait.BARRIER, *args[2:])
            return instr if instr.type is VOID else self._get(builder, "votes")
        if instr.op == "peek":
            layout = self._area, Const(I32, self._slot_bytes), Const(I32, _WORDS + 4 * instr.attrs["index"])
            return self._routines.call(builder, "peek", I32, [*layout, *args], _peek)
        if instr.op not in WARP_OPS:
            return None
        words = args[1:] if instr.op == "publish" else []
        self._word_count = max(self._word_count, len(words))
        self._set(builder, members=args[0] if args else -1, **{f"word{i}": word for i, word in enumerate(words)})
        kind = self._kinds.setdefault(instr.attrs.get("kind", instr.op), _Wait.ACTIVE_MASK + len(self._kinds))
        self._stop(builder, kind | self._places[instr] << _PLACE_SHIFT, *(args[1:] if instr.op == "ballot" else ()))
        return instr if instr.type is VOID else self._get(builder, "votes" if instr.op == "ballot" else "arrived")

    def _stop(self, builder: Builder, kind: int, vote: Value | None = None) -> None:
        self._stops.append(builder.block)
        key: Value = Const(I32, kind)
        if vote:
            key = builder.op("or", key, builder.op("shl", builder.resize(vote, I32), _VOTE_SHIFT))
        self._set(builder, key=key, resumption=len(self._stops))
        builder.jump(following := self._kernel.new_block())
        builder.block = following

    def _meet(self, builder: Builder) -> Value:
        """Returns whether all threads have ended."""
        key, this_round = self._get(builder, "key"), builder.op("add", self._get(builder, "round"), 1)
        kind = builder.op("and", key, _KIND_MASK)
        at_barrier = builder.compare("eq", kind, _Wait.BARRIER)
        places = {tally: builder.op("add", self._area, tally) for tally in (_ARRIVALS, _ENDED, _LATEST)}

        builder.op("group_barrier")
        with builder.when(self._get(builder, "goes_on", I1)):
            with builder.when(at_barrier):
                vote = builder.op("shl", builder.op("lshr", key, _VOTE_SHIFT), _HALF)
                accesses.update(builder, "shared", "add", places[_ARRIVALS], builder.op("add", vote, 1))
            with builder.when(builder.compare("eq", kind, _Wait.END)):
                accesses.update(builder, "shared", "add", places[_ENDED], Const(I32, 1))
            if self._slot_bytes:
                accesses.write(builder, "shared", places[_LATEST], this_round)
                slot = _slot(builder, self._area, self._slot_bytes, rank(builder))
                for index, name in enumerate(["key", "members", *(f"word{i}" for i in range(self._word_count))]):
                    accesses.write(builder, "shared", builder.op("add", slot, 4 * index), self._get(builder, name))
        builder.op("group_barrier")

        arrivals, ended, latest = (accesses.read(builder, "shared", place, I32) for place in places.values())
        before, threads = self._get(builder, "arrivals"), constant(builder, "group_threads")
        new = builder.op("sub", arrivals, before)
        opens = builder.compare("eq", builder.op("add", builder.op("and", new, (1 << _HALF) - 1), ended), threads)
        goes_on = builder.op("select", at_barrier, opens, builder.compare("eq", kind, _Wait.NOTHING))
        self._set(builder, round=this_round, goes_on=goes_on, votes=builder.op("lshr", new, _HALF))
        self._set(builder, arrivals=builder.op("select", opens, arrivals, before), arrived=undef(I32))
        if self._slot_bytes:
            with builder.when(builder.compare("uge", kind, _Wait.ACTIVE_MASK)):
                is_stuck = builder.compare("ne", latest, this_round)
                args = self._area, Const(I32, self._slot_bytes), key, self._get(builder, "members"), is_stuck
                found = self._routines.call(builder, "meet_warp", I64, args, _meet_warp)
                arrived, votes = (builder.resize(builder.op("lshr", found, start), I32) for start in (0, 32))
                self._set(builder, goes_on=builder.compare("ne", arrived, 0), arrived=arrived, votes=votes)
        return builder.compare("eq", ended, threads)

    def _cell(self, builder: Builder, name: str) -> Value:
        if name not in self._cells:
            self._cells[name] = builder.alloca(4, 4)
        return self._cells[name]

    def _get(self, builder: Builder, name: str, type: Type = I32) -> Value:
        return builder.load(type, self._cell(builder, name))

    def _set(self, builder: Builder, **values: Operand) -> None:
        for name, value in values.items():
            builder.store(self._cell(builder, name), Const(I32, value) if isinstance(value, int) else value)


def _set_invariants_apart(kernel: Function) -> Block:
    """Leaves in the entry only what is pure, which then need not be carried round the loop. Gives the rest."""
    entry = kernel.blocks[0]
    invariant: dict[Value, Instr] = {}
    for instr in entry.body:
        if instr.is_pure and all(arg in invariant or not isinstance(arg, Instr) for arg in instr.args):
            invariant[instr] = instr
    entry.body = [*invariant.values(), *(instr for instr in entry.body if instr not in invariant)]
    return split_block(kernel, entry, len(invariant))


def _first_rank(builder: Builder) -> Value:
    return builder.op("sub", rank(builder), lane(builder))


def _slot(builder: Builder, area: Value, size: Operand, thread: Value) -> Value:
    return builder.op("add", builder.op("add", area, abi.TALLY_BYTES), builder.op("mul", thread, size))


def _peek(builder: Builder, area: Value, size: Value, at: Value, arrived: Value, source: Value) -> Value:
    """As on a card, a lane that took no part gives 0."""
    is_there = has_lane(builder, arrived, source)
    thread = builder.op("select", is_there, builder.op("add", _first_rank(builder), source), rank(builder))
    word = accesses.read(builder, "shared", builder.op("add", _slot(builder, area, size, thread), at), I32)
    return builder.op("select", is_there, word, 0)


def _meet_warp(builder: Builder, area: Value, size: Value, key: Value, members: Value, is_stuck: Value) -> Value:
    """The lanes that have come, and their votes in the high word; or 0 if the thread must wait for more.

    Like ops meet wherever they are. An `active_mask` takes the lanes at its own stop, once none is at an earlier warp
    op, or one there waits for them. If no thread can run, then some mask names a lane that will never come, and all go
    on without it.
    """
    first, zero = _first_rank(builder), Const(I32, 0)
    lanes = builder.op("umin", builder.op("sub", constant(builder, "group_threads"), first), WARP_SIZE)
    is_active_mask = builder.compare("eq", builder.op("and", key, _KIND_MASK), _Wait.ACTIVE_MASK)
    compared = builder.op("select", is_active_mask, -1, _KIND_MASK, type=I32)

    def visit(other: Value, *masks: Value) -> tuple[Value, Sequence[Value]]:
        slot = _slot(builder, area, size, builder.op("add", first, other))
        theirs, named = (accesses.read(builder, "shared", builder.op("add", slot, at), I32) for at in (_KEY, _MEMBERS))
        kind = builder.op("and", theirs, _KIND_MASK)
        differences = builder.op("and", builder.op("xor", theirs, key), compared), builder.op("xor", named, members)
        has_come = builder.compare("eq", builder.op("or", *differences), 0)
        is_earlier = builder.compare("ult", builder.op("shl", theirs, 1), builder.op("shl", key, 1))
        is_behind = builder.op("and", is_earlier, builder.compare("uge", kind, _Wait.ACTIVE_MASK))
        is_away = builder.op("and", builder.invert(has_come), builder.compare("ne", kind, _Wait.END))
        facts = has_come, builder.compare("slt", theirs, 0), builder.op("select", is_active_mask, is_behind, is_away)
        bits = (builder.op("shl", builder.resize(fact, I32), other, bounded=True) for fact in facts)
        following = builder.op("add", other, 1)
        names_lanes = builder.op("and", is_behind, builder.compare("ne", kind, _Wait.ACTIVE_MASK))
        found = *bits, builder.op("select", names_lanes, named, 0)
        updated = (builder.op("or", *pair) for pair in zip(masks, found, strict=True))
        return builder.compare("ult", following, lanes), [following, *updated]

    _, arrived, votes, awaited, wanted = builder.loop([zero] * 5, visit)
    holds_others_up = builder.op("and", is_active_mask, builder.compare("ne", builder.op("and", wanted, arrived), 0))
    awaited = builder.op("select", holds_others_up, 0, awaited)
    is_over = builder.op("or", builder.compare("eq", builder.op("and", awaited, members), 0), is_stuck)
    both = builder.op("shl", builder.resize(builder.op("and", votes, arrived), I64), 32)
    return builder.op("select", is_over, builder.op("or", both, builder.resize(arrived, I64)), 0)
