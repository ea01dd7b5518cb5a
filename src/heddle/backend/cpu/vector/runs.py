"""Gives one gang the threads of several blocks, when a grid-stride loop is all that a kernel does.

Left to itself a gang would touch a line or two of memory and leap on. Now in each round it goes through a *run* of
all those threads' items, which lie side by side. Every thread's rounds stay in order, so this is a legal schedule.
"""

from __future__ import annotations

from functools import partial, reduce

from heddle.backend.cpu.environment import takes_thread
from heddle.backend.cpu.vector.grid_strides import GridStride, bound_on_way, find_grid_strides
from heddle.backend.cpu.vector.prefetch import STEPS_AHEAD, prefetch_by_counter
from heddle.ir.builder import Builder, at_start
from heddle.ir.cfg import Dominators, Loop, Loops, merge_edges, reachable
from heddle.ir.nodes import Block, Const, Function, Instr, Value, is_special
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I32, I64
from heddle.passes.addresses import lane_dependent_values

_ITEMS_A_RUN = 8192
_SHORTEST_RUN = 2048  # After a shorter one the hardware prefetches what other workers are writing.
_ROUNDS_LEFT_ALONE = 2
_FEW_ROUNDS = 8  # The hardware follows as many streams for each array.
_RUNS_A_WORKER = 4
_GANGS_AHEAD = 32
_OF_ONE_BLOCK = ("context", "shared_pointer", "shared_offset", "map_shared")
_SAME_FOR_A_ROW_OF_BLOCKS = ("ntid", "nctaid", "tid.y", "tid.z", "ctaid.y", "ctaid.z")


def take_blocks_in_runs(kernel: Function) -> None:
    """A launch that does not suit has runs of one gang, which is the loop as it was written."""
    dominators = Dominators(kernel.blocks[0])
    loops = Loops(dominators)
    stride = next(find_grid_strides(loops), None) if len(loops.all) == 1 else None
    if not stride or not _is_all_the_work(kernel, stride) or not _has_anonymous_threads(kernel, stride, dominators):
        return
    kernel.attrs["in_runs"] = True
    builder = Builder(kernel, stride.before)
    width, step, block = stride.block_width(builder), stride.step(builder), builder.special("ctaid.x")
    run = _blocks_a_run(builder, width)
    is_worth_merging, has_many_rounds = (
        builder.compare("sgt", stride.items(builder), builder.op("mul", step, rounds))
        for rounds in (_ROUNDS_LEFT_ALONE, _FEW_ROUNDS)
    )
    tests = [
        builder.compare("eq", builder.special("ntid.x"), width),
        builder.compare("eq", builder.op("and", width, WARP_SIZE - 1), 0),
        builder.compare("ult", step, 1 << 31),
        builder.compare("uge", builder.op("mul", run, width), _SHORTEST_RUN),
    ]
    is_merged = reduce(partial(builder.op, "and"), tests, is_worth_merging)
    blocks = builder.op("umin", run, builder.op("sub", builder.special("nctaid.x"), block))
    items = builder.op("select", is_merged, builder.op("mul", blocks, width), WARP_SIZE)
    gangs, between_runs = builder.op("udiv", items, WARP_SIZE), builder.op("sub", step, builder.resize(items, I64))
    leap = builder.resize(builder.op("add", between_runs, WARP_SIZE), stride.counter.type)

    onward = Const(I64, _GANGS_AHEAD * WARP_SIZE)
    when_alone = builder.op("select", has_many_rounds, builder.op("mul", step, STEPS_AHEAD), onward)
    past_run = builder.op("select", is_merged, builder.op("add", onward, between_runs), when_alone)
    only_leaps = builder.op("and", has_many_rounds, builder.invert(is_merged))  # The hardware foresees none of that.

    warp = builder.op("lshr", builder.special("tid.x"), WARP_SIZE.bit_length() - 1)
    is_follower = builder.compare("ne", builder.op("or", warp, builder.op("and", block, builder.op("sub", run, 1))), 0)
    _return_before(kernel, stride, builder.op("and", is_merged, is_follower))
    left = _step_through_runs(kernel, stride, gangs, leap)
    with at_start(kernel, stride.loop.header) as builder:
        distance = builder.op("select", builder.compare("ugt", left, _GANGS_AHEAD), onward, past_run)
    prefetch_by_counter(kernel, {stride.counter: distance}, lane_dependent_values(kernel), only_leaps, far=True)


def _blocks_a_run(builder: Builder, width: Value) -> Value:
    """A power of two."""

    def log(value: Value) -> Value:
        return builder.op("sub", 31, builder.op("clz", value))

    runs = builder.op("mul", builder.special("nsmid"), _RUNS_A_WORKER)
    for_balance = builder.op("sub", log(builder.special("nctaid.x")), log(runs))
    for_memory = builder.op("sub", log(Const(I32, _ITEMS_A_RUN)), log(width))
    return builder.op("shl", Const(I32, 1), builder.op("smax", builder.op("smin", for_balance, for_memory), 0))


def _return_before(kernel: Function, stride: GridStride, condition: Value) -> None:
    gate, end = merge_edges(kernel, [stride.before], stride.loop.header), kernel.new_block()
    Builder(kernel, end).end("return")
    Builder(kernel, gate).branch(condition, end, stride.loop.header)


def _step_through_runs(kernel: Function, stride: GridStride, gangs: Value, leap: Value) -> Value:
    """Returns how many of the run's `gangs` are left."""
    header, latch, counter = stride.loop.header, stride.loop.latches[0], stride.counter
    left, builder = Builder(kernel, header).phi(I32, [(stride.before, gangs)]), Builder(kernel, latch)
    builder.location = latch.terminator.location
    is_last = builder.compare("eq", left, 1)
    left.add_incoming(latch, builder.op("select", is_last, gangs, builder.op("sub", left, 1)))
    addition = counter.remove_incoming(latch)
    assert isinstance(addition, Instr)
    following = builder.like(addition, [counter, builder.op("select", is_last, leap, WARP_SIZE)])
    counter.add_incoming(latch, following)
    after = next(target for target in latch.successors if target is not header)
    builder.branch(builder.compare(stride.bound.predicate, following, stride.bound.limit), header, after)
    return left


def items_in_runs(kernel: Function, loop: Loop) -> Value | None:
    """The limit of the one loop in a kernel that `take_blocks_in_runs` has changed."""
    if "in_runs" not in kernel.attrs:
        return None
    leaving = _leaving(loop)
    bounds = (bound_on_way(block, target) for block in leaving for target in block.successors if target in loop.blocks)
    # A costly loop has a second exit by now, which counts the lanes that are left.
    return next((bound.limit for bound in bounds if bound and bound.is_fixed_in(loop)), None)


def _leaving(loop: Loop) -> list[Block]:
    return [block for block in loop.blocks if not loop.blocks.issuperset(block.successors)]


def _is_all_the_work(kernel: Function, stride: GridStride) -> bool:
    """Whether the rounds hand on nothing but the counter and global memory, end only by it, and never wait."""
    loop = stride.loop

    def is_plain(instr: Instr) -> bool:
        is_inside = instr.block in loop.blocks
        if instr.op == "special":
            return is_special(instr, "tid.x", "ctaid.x", *_SAME_FOR_A_ROW_OF_BLOCKS)
        if instr.op in ("store", "copy", "fill", "atomic"):
            return is_inside and "volatile" not in instr.attrs
        if instr.op == "call":
            return instr.is_pure and not takes_thread(instr.args[0])
        is_flow = instr.op in ("phi", "jump", "branch", "return")
        return (
            is_flow
            or (instr.op == "load" and not instr.is_ordered)
            or (instr.is_pure and instr.op not in _OF_ONE_BLOCK)
        )

    leaving = _leaving(loop)
    return (
        loop.header.phis == [stride.counter] and leaving == loop.latches and all(map(is_plain, kernel.instructions()))
    )


def _has_anonymous_threads(kernel: Function, stride: GridStride, dominators: Dominators) -> bool:
    """Whether a thread's index only starts the counter, and keeps out those that start past the limit."""
    header = stride.loop.header
    indices = (i for i in kernel.instructions() if is_special(i, "tid.x", "ctaid.x"))
    users, personal, has_guard = kernel.users(), list(indices), False
    for instr in personal:
        if instr.op == "branch":
            onward = [target for target in instr.targets if header in reachable([target])]
            if len(onward) != 1 or bound_on_way(instr.block, onward[0]) != stride.bound._replace(value=stride.start):
                return False
            has_guard |= dominators.dominates(instr.block, header)
        elif instr.block in stride.loop.blocks or instr is stride.bound.limit:
            return False
        personal += [user for user in users[instr] if user not in personal and user is not stride.counter]
    return has_guard
