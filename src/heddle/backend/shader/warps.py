"""What both forms of a kernel share of warp operations: exchanging values, and the ops that are made of that."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from heddle.backend.shader.launch import lane
from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I32, I64, Type
from heddle.ir.warp import shuffle_source

WHOLE_WARP = Const(I32, -1)
_IDENTITIES = {"smin": 2**31 - 1, "smax": -(2**31), "umin": -1, "and": -1}


def is_volatile_store(instr: Instr) -> bool:
    """Old code passes values between the lanes of a warp by these, with no barrier."""
    return instr.op == "write" and "volatile" in instr.attrs


def publish(builder: Builder, members: Value, kind: str, values: Sequence[Value]) -> Value:
    """The values are all of 32 bits, or all of 64."""
    words: list[Value] = []
    for value in values:
        whole = builder.bitcast(value, I64 if value.type.size == 8 else I32)
        words += (builder.resize(builder.op("lshr", whole, start), I32) for start in range(0, whole.type.bits, 32))
    return builder.op("publish", members, *words, kind=kind)


def received(builder: Builder, token: Value, source: Value, index: int, type: Type) -> Value:
    """The value at `index` among those that the lane `source` published."""
    if type.size == 4:
        return builder.bitcast(builder.op("peek", token, source, index=index), type)
    low, high = (builder.resize(builder.op("peek", token, source, index=2 * index + half), I64) for half in range(2))
    return builder.bitcast(builder.op("or", low, builder.op("shl", high, 32)), type)


def has_lane(builder: Builder, mask: Value, number: Value) -> Value:
    return builder.compare("ne", builder.op("and", builder.op("lshr", mask, number, bounded=True), 1), 0)


def by_lane(builder: Builder, numbers: Sequence[int]) -> Value:
    """Each lane's own number. In every lane map, each bit of the lane adds its own amount."""
    masks: dict[int, int] = {}
    for bit in range(WARP_SIZE.bit_length() - 1):
        if step := numbers[1 << bit] - numbers[0]:
            shift = step.bit_length() - 1 - bit
            masks[shift] = masks.get(shift, 0) | 1 << bit
    terms = (
        builder.op("shl" if shift > 0 else "lshr", builder.op("and", lane(builder), mask), abs(shift))
        for shift, mask in masks.items()
    )
    return reduce(partial(builder.op, "add"), [*terms, Const(I32, numbers[0])])


def lower_to_exchanges(function: Function) -> None:
    """Leaves `publish`, `peek`, `ballot`, `active_mask` and `sync_warp`."""

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op not in ("shuffle", "match", "warp_reduce"):
            return None
        members, value, *control = instr.args
        token = publish(builder, members, ".".join([instr.op, *instr.attrs.values()]), [value])
        if instr.op != "shuffle":
            return _over_lanes(builder, instr, token)
        source, _ = shuffle_source(builder, instr.attrs["mode"], lane(builder), *control)
        return received(builder, token, source, 0, value.type)

    rewrite(function, lower)


def _over_lanes(builder: Builder, instr: Instr, token: Value) -> Value:
    value, operation = instr.args[1], instr.attrs.get("operation", "or")

    def step(source: Value, total: Value) -> tuple[Value, Sequence[Value]]:
        term = received(builder, token, source, 0, value.type)
        if instr.op == "match":
            term = builder.op("shl", builder.resize(builder.compare("eq", term, value), I32), source, bounded=True)
        total = builder.op("select", has_lane(builder, token, source), builder.op(operation, total, term), total)
        following = builder.op("add", source, 1)
        return builder.compare("ult", following, WARP_SIZE), [following, total]

    return builder.loop([Const(I32, 0), Const(I32, _IDENTITIES.get(operation, 0))], step)[1]
