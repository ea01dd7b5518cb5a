"""Integer divisions of a gang. No vector unit has them, yet kernels take their indices apart with them."""

from __future__ import annotations

from heddle.backend.cpu.vector.gang import Gang
from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Instr, Value
from heddle.ir.types import I32, I64

DIVISIONS = ("sdiv", "udiv", "srem", "urem")


def divide(gang: Gang, instr: Instr) -> Value:
    dividend, divisor = instr.args
    if isinstance(divisor, Const) or instr.type.bits < 32:
        return gang.widen(instr)
    if instr.type.bits > 32:
        return _divide_long(gang, instr)
    return _divide_words(gang.builder, instr.op, gang.vector(dividend), gang.compact(divisor))


def _divide_long(gang: Gang, instr: Instr) -> Value:
    """Most 64-bit divisions are of small numbers."""
    builder = gang.builder
    dividend, divisor = gang.vector(instr.args[0]), gang.compact(instr.args[1])
    large = builder.compare("ugt", builder.op("or", dividend, gang.vector(instr.args[1])), (1 << 31) - 1)
    all_small = builder.compare("eq", builder.op("and", gang.to_bits(large), gang.mask), 0)

    def narrow() -> list[Value]:
        op = ("s" if divisor.type.lanes else "u") + instr.op[1:]  # They agree here, so take the faster.
        result = _divide_words(builder, op, builder.resize(dividend, I32), builder.resize(divisor, I32))
        return [builder.resize(result, instr.type, signed=True)]

    def wide() -> list[Value]:
        return gang.each_lane([dividend, divisor], [instr.type], lambda a, b: [builder.op(instr.op, a, b)])

    return builder.either(all_small, narrow, wide)[0]


def _divide_words(builder: Builder, op: str, dividend: Value, divisor: Value) -> Value:
    """A divisor that the lanes share is a scalar. Any other is left to `passes/totality.py`, which uses floats."""
    if divisor.type.lanes:
        return builder.op(op, dividend, divisor)
    lanes = dividend.type.lanes
    divisors = builder.splat(divisor, lanes)
    if op[0] == "s":
        size = _unsigned_quotient(builder, builder.op("abs", dividend), builder.op("abs", divisor))
        sign = builder.op("ashr", builder.op("xor", dividend, divisors), 31)
        quotient = builder.op("sub", builder.op("xor", size, sign), sign)
    else:
        quotient = _unsigned_quotient(builder, dividend, divisor)
    result = quotient if op.endswith("div") else builder.op("sub", dividend, builder.op("mul", quotient, divisors))
    by_zero = builder.resize(builder.compare("eq", divisor, 0), I32, signed=True)  # The card gives all ones.
    return builder.op("or", result, builder.splat(by_zero, lanes))


def _unsigned_quotient(builder: Builder, dividend: Value, divisor: Value) -> Value:
    """`(dividend * m + a) >> 32 + s`, for scalars that are mostly made once for a block.

    With s = floor(log2(divisor)), 2^(32+s) / divisor is within 2^s / divisor of a whole number m. If it was rounded
    up, the product alone is exact. If it was rounded down, that of the dividend's successor is, so a = m.
    """
    wide = builder.resize(divisor, I64)
    shift = builder.op("xor", builder.op("clz", builder.op("or", wide, 1)), 63)
    power = builder.op("shl", Const(I64, 1), shift)
    scale = builder.op("shl", power, 32)
    below = builder.op("udiv", builder.op("sub", scale, 1), wide)
    rounds_down = builder.compare("ule", builder.op("sub", scale, builder.op("mul", below, wide)), power)
    multiplier = builder.op("select", rounds_down, below, builder.op("add", below, 1))
    high = _high_words(builder, dividend, multiplier, builder.op("select", rounds_down, below, 0))
    return builder.op("lshr", high, builder.splat(builder.resize(shift, I32), dividend.type.lanes), bounded=True)


def _high_words(builder: Builder, words: Value, multiplier: Value, addend: Value) -> Value:
    """Even and odd lanes are multiplied apart, where they lie, which takes no shuffle across a register."""
    lanes = words.type.lanes
    pairs, low_word = builder.bitcast(words, I64.vector(lanes // 2)), (1 << 32) - 1
    multipliers = builder.op("and", builder.splat(multiplier, lanes // 2), low_word)
    even, odd = (
        builder.op("add", builder.op("mul", half, multipliers), builder.splat(addend, lanes // 2))
        for half in (builder.op("and", pairs, low_word), builder.op("lshr", pairs, 32))
    )
    picks = [lane + lanes if lane % 2 else lane + 1 for lane in range(lanes)]
    return builder.permute(builder.bitcast(even, words.type), picks, builder.bitcast(odd, words.type))
