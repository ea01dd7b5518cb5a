"""The terms of an `mma` and their order, which all targets without tensor cores share, so that they round alike."""

from __future__ import annotations

from functools import cache

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import F16, F32, I16
from heddle.layout.fragments import MMA, Fragment, Place


def elements_a_term(fragment: Fragment) -> int:
    return 32 if fragment.type == "b1" else 1


@cache
def order_of_k(form: str) -> list[int]:
    """One unpacked register of A is used up before the next is begun."""
    a = MMA[form].a
    return sorted(range(0, a.columns, elements_a_term(a)), key=lambda k: a.holders[Place(0, k)][::-1])


def factor_holders(form: str, lane: int, element: int, k: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The lanes and elements of A and of B whose product goes into that element of D."""
    mma = MMA[form]
    row, column, matrix = mma.d.place(lane, element)
    return mma.a.holders[Place(row, k, matrix)], mma.b.holders[Place(k, column, matrix)]


def decode_register(builder: Builder, fragment: Fragment, register: Value) -> list[Value]:
    """The elements in a register, as terms."""
    if fragment.type in ("f64", "b1"):
        return [register]
    floats, bits = register.type.with_scalar(F32), fragment.bits

    def from_half(word: Value) -> Value:
        return builder.op("fpext", builder.bitcast(builder.resize(word, I16), word.type.with_scalar(F16)), type=floats)

    def element(start: int) -> Value:
        low = builder.op("lshr", register, start)
        match fragment.type:
            case "f16":
                return from_half(low)
            case "f32":
                return builder.bitcast(register, floats)
            case "tf32":  # The card ignores the low bits.
                return builder.bitcast(builder.op("and", register, -1 << 13), floats)
            case "bf16":
                return builder.bitcast(builder.op("shl", low, 16), floats)
            case "e5m2":
                return from_half(builder.op("shl", low, 8))
            case "e4m3":  # As a half, its exponent is 8 too small. All ones are NaN.
                magnitude = builder.op("and", low, 0x7F)
                is_nan = builder.compare("eq", magnitude, 0x7F)
                half = builder.op("select", is_nan, Const(low.type, 0x7FFF), builder.op("shl", magnitude, 7))
                half = builder.op("or", half, builder.op("shl", builder.op("and", low, 0x80), 8))
                return builder.op("fmul", from_half(half), Const(floats, Const.of_float(F32, 256).bits))
        top = builder.op("shl", register, 32 - bits - start)
        return builder.op(
            "sitofp", builder.op("ashr" if fragment.type[0] == "s" else "lshr", top, 32 - bits), type=floats
        )

    return [element(start) for start in range(0, 32, bits)]
