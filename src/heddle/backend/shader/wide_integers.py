"""Splits integers of 65 to 128 bits into a low and a high word. The high word's spare bits are zeros."""

from __future__ import annotations

from collections.abc import Sequence

from heddle.backend.shader.parts import Representation
from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Instr, Value
from heddle.ir.types import I64, Type

WIDEST = 128
NOT_SPLIT = frozenset({"atomic", "cas", "switch"})
"""The ops that cannot take such an integer."""

Pair = tuple[Value, Value]


class WideIntegers(Representation):
    def types(self, type: Type) -> Sequence[Type] | None:
        return (I64, I64) if type.bits > 64 else None

    def constant(self, constant: Const) -> Sequence[Value]:
        assert isinstance(constant.bits, int)
        return Const(I64, constant.bits), Const(I64, constant.bits >> 64)

    def lower(self, builder: Builder, instr: Instr) -> Sequence[Value] | Value | None:
        if all(value.type.bits <= 64 for value in (instr, *instr.args)):
            return None
        op, predicate = instr.op, instr.attrs.get("predicate", "")
        signed = op in ("sext", "sdiv") or predicate.startswith("s")
        args = [self._pair(builder, arg, signed or (op == "ashr" and not i)) for i, arg in enumerate(instr.args)]
        if op == "icmp":
            return _compare(builder, predicate, *args)
        low, high = args[0] if op in ("trunc", "zext", "sext") else _compute(builder, op, *args)
        if instr.type.bits <= 64:
            return builder.resize(low, instr.type)
        return low, builder.op("and", high, (1 << instr.type.bits - 64) - 1)

    def _pair(self, builder: Builder, value: Value, signed: bool) -> Pair:
        if value.type.bits <= 64:
            low = builder.resize(value, I64, signed)
            return low, builder.op("ashr", low, 63) if signed else Const(I64, 0)
        (low, high), spare = self.parts(value), WIDEST - value.type.bits
        return low, builder.op("ashr", builder.op("shl", high, spare), spare) if signed else high


def _compare(builder: Builder, predicate: str, left: Pair, right: Pair) -> Value:
    in_low = builder.compare(predicate.replace("s", "u"), left[0], right[0])
    in_high = builder.compare(predicate, left[1], right[1])
    return builder.op("select", builder.compare("eq", left[1], right[1]), in_low, in_high)


def _choose(builder: Builder, condition: Value, taken: Sequence[Value], other: Sequence[Value]) -> Pair:
    low, high = (builder.op("select", condition, *pair) for pair in zip(taken, other, strict=True))
    return low, high


def _compute(builder: Builder, op: str, left: Pair, right: Pair) -> Pair:
    if op in ("shl", "lshr", "ashr"):
        return _shift(builder, op, left, right[0])
    if op == "mul":
        crossed = builder.op("add", builder.op("mul", left[0], right[1]), builder.op("mul", left[1], right[0]))
        return builder.op("mul", left[0], right[0]), builder.op(
            "add", crossed, _high_product(builder, left[0], right[0])
        )
    if op in ("udiv", "urem"):
        return _divide(builder, left, right)[op == "urem"]
    if op == "sdiv":
        signs = [builder.compare("slt", each[1], 0) for each in (left, right)]
        sizes = (_negated_if(builder, sign, each) for sign, each in zip(signs, (left, right), strict=True))
        return _negated_if(builder, builder.op("xor", *signs), _divide(builder, *sizes)[0])
    low, high = (builder.op(op, *pair) for pair in zip(left, right, strict=True))
    if op in ("add", "sub"):
        carry = builder.compare("ult", *((low, left[0]) if op == "add" else (left[0], right[0])))
        high = builder.op(op, high, builder.resize(carry, I64))
    return low, high


def _negated_if(builder: Builder, condition: Value, number: Pair) -> Pair:
    return _choose(builder, condition, _compute(builder, "sub", (Const(I64, 0), Const(I64, 0)), number), number)


def _high_product(builder: Builder, left: Value, right: Value) -> Value:
    def halves(value: Value) -> Pair:
        return builder.op("and", value, 0xFFFFFFFF), builder.op("lshr", value, 32)

    def plus_product(addend: Value, x: Value, y: Value) -> Value:
        return builder.op("add", builder.op("mul", x, y), addend)

    (a, b), (c, d) = halves(left), halves(right)
    middle, carry = halves(plus_product(halves(builder.op("mul", a, c))[1], b, c))
    return builder.op("add", plus_product(carry, b, d), halves(plus_product(middle, a, d))[1])


def _shift(builder: Builder, op: str, number: Pair, amount: Value) -> Pair:
    """Bits go from the `source` word into the `target` word."""
    step = 1 if op == "shl" else -1
    (source, target), within = number[::step], builder.op("and", amount, 63)
    onward, back = ("shl", "lshr")[::step]
    crossing = builder.op(back, builder.op(back, source, 1), builder.op("xor", within, 63))
    moved = builder.op(op, source, within)
    near = moved, builder.op("or", builder.op(onward, target, within), crossing)
    far = builder.op("ashr", source, 63) if op == "ashr" else Const(I64, 0), moved
    return _choose(builder, builder.compare("ult", amount, 64), near[::step], far[::step])


def _divide(builder: Builder, dividend: Pair, divisor: Pair) -> tuple[Pair, Pair]:
    """Long division. The quotient's bits take the place of the dividend's."""
    zero, one = Const(I64, 0), Const(I64, 1)

    def step(count: Value, low: Value, high: Value, *rest: Value) -> tuple[Value, Sequence[Value]]:
        doubled = _shift(builder, "shl", (rest[0], rest[1]), one)
        doubled = builder.op("or", doubled[0], builder.op("lshr", high, 63)), doubled[1]
        fits = builder.op("or", builder.compare("slt", rest[1], 0), _compare(builder, "uge", doubled, divisor))
        low, high = _shift(builder, "shl", (low, high), one)
        remainder = _choose(builder, fits, _compute(builder, "sub", doubled, divisor), doubled)
        count = builder.op("add", count, 1)
        return builder.compare("ult", count, WIDEST), [
            count,
            builder.op("or", low, builder.resize(fits, I64)),
            high,
            *remainder,
        ]

    _, low, high, *rest = builder.loop([zero, *dividend, zero, zero], step)
    return (low, high), (rest[0], rest[1])
