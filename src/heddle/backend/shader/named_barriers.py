"""Barriers for part of a block, as counters in shared memory that a warp's first lane steps and every lane watches.

As on a card, a warp arrives whole. A counter has the arrivals in its low half, and how often it has opened above.
"""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.shader.launch import lane, rank
from heddle.ir.builder import Builder, rewrite
from heddle.ir.cfg import split_block
from heddle.ir.nodes import Const, Function, Instr, Value, Variable, unsigned
from heddle.ir.ops import BARRIERS, WARP_SIZE
from heddle.ir.types import I32

_BARRIERS, _HALF = 16, 16


def is_partial(instr: Instr) -> bool:
    return instr.op in BARRIERS and (instr.op == "barrier_arrive" or unsigned(instr.args[1]) != 0)


def lower_named_barriers(kernel: Function) -> None:
    if not any(map(is_partial, kernel.instructions())):
        return
    counters = Variable("heddle.shader.barriers", "shared", _BARRIERS * I32.size, I32.size, ["internal"])
    start = split_block(kernel, kernel.blocks[0], 0)
    builder = Builder(kernel, kernel.blocks[0])
    with builder.when(builder.compare("eq", rank(builder), 0)):
        builder.op("fill", counters, 0, Const(I32, counters.size), align=I32.size)
    builder.op("barrier", 0, 0)
    builder.jump(start)
    rewrite(kernel, lambda builder, instr: _lower(builder, instr, counters) if is_partial(instr) else None)


def _lower(builder: Builder, instr: Instr, counters: Value) -> Value:
    counter = builder.offset(counters, builder.op("and", instr.args[0], _BARRIERS - 1), I32.size)
    warps = builder.op("udiv", instr.args[1], WARP_SIZE)

    def arrive() -> Sequence[Value]:
        """Gives the opening that this warp waits for."""
        old = builder.op("atomic", counter, 1, operation="add", type=I32)
        earlier = builder.op("and", old, (1 << _HALF) - 1)
        with builder.when(builder.compare("eq", builder.op("urem", builder.op("add", earlier, 1), warps), 0)):
            builder.op("atomic", counter, builder.op("sub", 1 << _HALF, warps), operation="add")
        later = builder.op("add", builder.op("udiv", earlier, warps), 1)
        return [builder.op("add", builder.op("sub", old, earlier), builder.op("shl", later, _HALF))]

    def watch() -> tuple[Value, Sequence[Value]]:
        builder.op("spin", holds_up=True)
        return builder.compare("slt", builder.op("sub", builder.load(I32, counter, volatile=True), opening), 0), []

    first = builder.op("ctz", builder.op("ballot", -1, 1))
    (opening,) = builder.either(builder.compare("eq", lane(builder), first), arrive, lambda: [Const(I32, 0)])
    if instr.op == "barrier":
        opening = builder.op("shuffle", -1, opening, first, WARP_SIZE - 1, mode="idx")
        builder.loop([], watch)
    return instr
