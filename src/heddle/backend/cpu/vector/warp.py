"""Shuffles, votes and their kin, as operations on the registers of a gang that is one warp."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from heddle.backend.cpu.vector.gang import Gang
from heddle.ir.fold import lanes_of
from heddle.ir.nodes import Const, Instr, Value
from heddle.ir.types import I32
from heddle.ir.warp import shuffle_source

IDENTITIES: dict[str, Callable[[int], int]] = {
    **dict.fromkeys(("add", "or", "xor", "umax"), lambda bits: 0),
    **dict.fromkeys(("and", "umin"), lambda bits: -1),
    "smin": lambda bits: (1 << bits - 1) - 1,
    "smax": lambda bits: 1 << bits - 1,
}


def emit_warp_op(gang: Gang, instr: Instr) -> None:
    builder, is_uniform = gang.builder, gang.uniformity.is_uniform
    match instr.op:
        case "active_mask":
            gang.define(instr, gang.mask)
        case "shuffle":
            gang.define(instr, _shuffle(gang, instr))
        case "ballot":
            votes, members = (
                builder.op("and", gang.bits(instr.args[1]), gang.mask),
                gang.compact(instr.args[0]),
            )
            gang.define(
                instr,
                builder.op("and", builder.splat(votes, gang.lanes) if members.type.lanes else votes, members),
            )
        case "match":
            alike = _for_each_distinct(gang, instr.args[1], lambda lanes: lanes)
            gang.define(instr, builder.op("and", alike, gang.vector(instr.args[0])))
        case "warp_reduce":

            def reduce(lanes: Value) -> Value:
                return reduce_active_lanes(gang, instr.attrs["operation"], instr.args[1], lanes)

            members = instr.args[0]
            gang.define(instr, reduce(gang.mask) if is_uniform(members) else _for_each_distinct(gang, members, reduce))


def reduce_active_lanes(gang: Gang, operation: str, value: Value, lanes: Value | None = None) -> Value:
    builder, lanes = gang.builder, lanes or gang.mask
    if operation == "add" and gang.uniformity.is_uniform(value):
        return builder.op("mul", gang.scalar(value), builder.resize(builder.op("popcount", lanes), value.type))
    vector = gang.vector(value)
    neutral = Const(vector.type, IDENTITIES[operation](value.type.bits))
    return builder.op("horizontal", gang.blend(lanes, vector, neutral), type=value.type, operation=operation)


def _for_each_distinct(gang: Gang, key: Value, compute: Callable[[Value], Value]) -> Value:
    """Gives each set of active lanes with equal keys the word that `compute` makes from that set's mask."""
    builder, keys = gang.builder, gang.vector(key)

    def step(remaining: Value, results: Value) -> tuple[Value, Sequence[Value]]:
        chosen = builder.splat(builder.extract(keys, gang.first_lane(remaining)), gang.lanes)
        lanes = builder.op("and", gang.to_bits(builder.compare("eq", keys, chosen)), remaining)
        results = gang.blend(lanes, builder.splat(compute(lanes), gang.lanes), results)
        remaining = builder.op("xor", remaining, lanes)
        return builder.compare("ne", remaining, 0), [remaining, results]

    return builder.loop([gang.mask, Const(I32.vector(gang.lanes), 0)], step)[1]


def _shuffle(gang: Gang, instr: Instr) -> Value:
    """A lane that is not here reads as zero. PTX leaves that open, but cards do so, and reductions count on it."""
    builder, (_, value, amount, control) = gang.builder, instr.args
    if gang.uniformity.is_uniform(value) and gang.mask == gang.all_lanes:
        return gang.scalar(value) if gang.uniformity.is_uniform(instr) else gang.vector(value)
    vector = gang.vector(value)
    vector = gang.blend(gang.mask, vector, Const(vector.type, 0))
    if gang.uniformity.is_uniform(instr):
        return builder.extract(vector, builder.op("and", gang.scalar(amount), 31))
    lane = Const(I32.vector(gang.lanes), tuple(range(gang.lanes)))
    source, _ = shuffle_source(builder, instr.attrs["mode"], lane, gang.vector(amount), gang.vector(control))
    if isinstance(source, Const):
        return builder.permute(vector, lanes_of(source))
    buffer = gang.buffer("shuffle", vector.type.size)
    builder.store(buffer, vector)
    addresses = builder.offset(buffer, source, value.type.size)
    return builder.op("gather", addresses, gang.to_vector_mask(gang.all_lanes), type=vector.type, align=4)
