"""What a kernel learns of its launch: the record's fields, its parameters, and its place in the grid."""

from __future__ import annotations

from heddle.backend.shader import abi
from heddle.backend.shader.abi import Feature
from heddle.backend.shader.routines import by_feature
from heddle.ir.builder import Builder, at_start, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I16, I32, I64, Type, integer

_WITHOUT_CLUSTERS = {"is.explicit.cluster": 0} | {f"cluster.nctaid.{axis}": 1 for axis in "xyz"}
_TICKS_A_READING = 64
"""Without a clock, time passes only as a thread reads it, so that a delay loop still ends."""
UNKNOWN_REGISTERS = ("smid", "nsmid", "total.smem.size")


def launch_bytes(builder: Builder, at: int, type: Type) -> Value:
    """The value that lies at that place in the record."""
    bits = integer(8 * type.size)
    whole: Value = Const(bits, 0)
    for index in range(at // 4, (at + type.size + 3) // 4):
        word, start = builder.op("launch_word", index=index), 8 * (4 * index - at)
        part = builder.resize(builder.op("lshr", word, max(-start, 0)), bits)
        whole = builder.op("or", whole, builder.op("shl", part, max(start, 0)))
    return builder.resize(whole, type) if type.is_int else builder.bitcast(whole, type)


def launch_address(builder: Builder, field: str) -> Value:
    return launch_bytes(builder, abi.LAUNCH[field], I64)


def state_address(builder: Builder, field: str) -> Value:
    return builder.op("add", launch_address(builder, "state"), abi.STATE[field])


def constant(builder: Builder, name: str) -> Value:
    return builder.op("context", type=I32, name=name)


def rank(builder: Builder) -> Value:
    return builder.special("rank")


def lane(builder: Builder) -> Value:
    return builder.op("and", rank(builder), WARP_SIZE - 1)


def lower_environment(kernel: Function) -> None:
    """Special registers, the clock, and the hints that mean nothing here."""
    ticks = None
    if any(instr.op == "clock" for instr in kernel.instructions()):
        with at_start(kernel) as start:
            start.store(ticks := start.alloca(I64.size, I64.size), Const(I64, 0))

    def lower(builder: Builder, instr: Instr) -> Value | None:
        if instr.op == "special" and instr.attrs["name"] != "rank":
            return _special_register(builder, instr.attrs["name"])
        if instr.op == "clock" and ticks:
            return by_feature(builder, Feature.CLOCK, lambda: builder.op("clock"), lambda: _tick(builder, ticks))
        return instr if instr.op in ("sleep", "prefetch", "end_wait") else None

    rewrite(kernel, lower)


def _tick(builder: Builder, ticks: Value) -> Value:
    builder.store(ticks, now := builder.op("add", builder.load(I64, ticks), _TICKS_A_READING))
    return now


def _special_register(builder: Builder, name: str) -> Value:
    register, axis = name[:-2], name[-1]
    if name in _WITHOUT_CLUSTERS:
        return Const(I32, _WITHOUT_CLUSTERS[name])
    if name in ("laneid", "warpid"):
        return lane(builder) if name == "laneid" else builder.op("udiv", rank(builder), WARP_SIZE, bounded=True)
    if name == "dynamic.smem.size":
        return constant(builder, "dynamic_bytes")
    if register == "ntid":
        return constant(builder, f"block_{axis}")
    if register == "tid":
        return _thread_index(builder, axis)
    field = abi.LAUNCH[f"{'grid' if register == 'nctaid' else 'first'}_{axis}"]
    number = builder.resize(launch_bytes(builder, field, I32 if axis == "x" else I16), I32)
    return number if register == "nctaid" else builder.op("add", builder.special(f"group.{axis}"), number)


def _thread_index(builder: Builder, axis: str) -> Value:
    """The sizes are constants to the driver, and it folds the tests that spare a flat block its divisions."""
    stride: Value = Const(I32, 1)
    for earlier in "xyz"[: "xyz".index(axis)]:
        stride = builder.op("mul", stride, constant(builder, f"block_{earlier}"))
    size = constant(builder, f"block_{axis}")
    index = builder.op("udiv", rank(builder), stride, bounded=True)
    is_last = builder.compare("eq", builder.op("mul", stride, size), constant(builder, "group_threads"))
    index = builder.op("select", is_last, index, builder.op("urem", index, size, bounded=True))
    return builder.op("select", builder.compare("eq", size, 1), 0, index)
