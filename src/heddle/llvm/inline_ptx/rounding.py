"""Moves floats between formats in PTX's rounding modes, on a processor that only rounds to nearest.

A directed result is the nearest one, stepped by the sign of its error. Narrowing in two steps first rounds
"to odd", which cannot spoil the second rounding (Boldo and Melquiond, 2008).
"""

from __future__ import annotations

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import F16, F32, F64, I16, I32, I64, integer
from heddle.llvm.inline_ptx.types import PtxType

ROUNDINGS = "rn|rz|rm|rp"
_NAN = 0x7FFFFFFF


def infinity_bits(type: PtxType) -> int:
    fraction_bits = 7 if type.kind == "bf" else {16: 10, 32: 23, 64: 52}[type.bits]
    return (1 << type.bits - 1) - (1 << fraction_bits)


def is_nan(builder: Builder, real: Value) -> Value:
    return builder.op("fcmp", real, real, predicate="uno")


def flush(builder: Builder, value: Value, type: PtxType) -> Value:
    """`.ftz`: a subnormal becomes a zero of its sign."""
    bits = builder.bitcast(value, integer(type.bits))
    is_tiny = builder.compare("eq", builder.op("and", bits, infinity_bits(type)), 0)
    flushed = builder.op("select", is_tiny, builder.op("and", bits, 1 << type.bits - 1), bits)
    return builder.bitcast(flushed, value.type)


def limit(builder: Builder, real: Value, modifier: str) -> Value:
    """`.sat` keeps to [0, 1] and turns NaN into zero; `.relu` keeps from below zero and lets NaN through."""
    if not modifier:
        return real
    zero, one = Const(real.type, 0), Const.of_float(real.type, 1)
    keep = builder.op("fcmp", real, zero, predicate="ogt" if modifier == "sat" else "ugt")
    real = builder.op("select", keep, real, zero)
    if modifier == "sat":
        real = builder.op("select", builder.op("fcmp", real, one, predicate="olt"), real, one)
    return real


def widen(builder: Builder, value: Value, type: PtxType, ftz: str = "") -> Value:
    """A value of a scalar PTX type, as the f32 or f64 to compute with."""
    if ftz:
        value = flush(builder, value, type)
    if type.kind == "bf":
        return builder.bitcast(builder.op("shl", builder.resize(value, I32), 16), F32)
    return builder.op("fpext", builder.bitcast(value, F16), type=F32) if type.is_half else value


def narrow(builder: Builder, real: Value, type: PtxType, mode: str = "rn") -> Value:
    """Rounds an f32 or f64 to a scalar PTX type."""
    if type.bits == 64 and real.type is F32:
        return builder.op("fpext", real, type=F64)
    if type.bits < 64 and real.type is F64:
        nearest = builder.op("fptrunc", real, type=F32)
        step = "odd" if type.is_half else mode
        if step != "rn":
            error = builder.op("fsub", real, builder.op("fpext", nearest, type=F64))
            nearest = redirect(builder, nearest, error, step)
        real = nearest
    if not type.is_half:
        return real
    # The card has one NaN. Choosing it before the value narrows spares a vector unit from packing the mask.
    bits = builder.bitcast(real, I32)
    bits = builder.op(
        "select", is_nan(builder, real), _NAN, round_off(builder, bits, 16) if type.kind == "bf" else bits
    )
    if type.kind == "bf":
        half = builder.resize(builder.op("lshr", bits, 16), I16)
    else:
        half = builder.bitcast(builder.op("fptrunc", builder.bitcast(bits, F32), type=F16), I16)
    if mode == "rn":
        return half
    return redirect(builder, half, builder.op("fsub", real, widen(builder, half, type)), mode)


def round_off(builder: Builder, bits: Value, dropped: int) -> Value:
    """Adds what makes cutting the low `dropped` bits round to nearest, with ties to even."""
    is_odd = builder.op("and", builder.op("lshr", bits, dropped), 1)
    return builder.op("add", builder.op("add", bits, (1 << dropped - 1) - 1), is_odd)


def _sign(builder: Builder, value: Value) -> Value:
    return builder.op("lshr", builder.bitcast(value, integer(value.type.bits)), value.type.bits - 1)


def redirect(builder: Builder, nearest: Value, error: Value, mode: str) -> Value:
    """Rounds in `mode`, given the nearest float and the sign of (exact - nearest). NaN means exact."""
    if mode == "rn":
        return nearest
    bits = builder.bitcast(nearest, integer(nearest.type.bits))
    if mode == "odd":
        overshot = builder.op("xor", builder.resize(_sign(builder, error), bits.type), _sign(builder, bits))
        odd = builder.op("or", builder.op("sub", bits, overshot), 1)
        is_inexact = builder.op("fcmp", error, Const(error.type, 0), predicate="one")
        return builder.bitcast(builder.op("select", is_inexact, odd, bits), nearest.type)
    negative = builder.compare("slt", bits, 0)
    above, below = (builder.op("fcmp", error, Const(error.type, 0), predicate=p) for p in ("ogt", "olt"))
    if mode in ("rm", "rp"):
        outwards, inwards = Const(bits.type, 1), Const(bits.type, -1)
        step = builder.op("select", negative, *((outwards, inwards) if mode == "rm" else (inwards, outwards)))
        bits = builder.op("add", bits, builder.op("select", below if mode == "rm" else above, step, 0))
    else:
        overshot = builder.op("select", negative, above, below)
        bits = builder.op("sub", bits, builder.resize(overshot, bits.type))
    return builder.bitcast(bits, nearest.type)


def rounded_sum(builder: Builder, a: Value, b: Value, mode: str, nearest: Value | None = None) -> Value:
    """Finds the error by Knuth's two-sum, which needs the sum not to overflow."""
    total = nearest or builder.op("fadd", a, b)
    from_b = builder.op("fsub", total, a)
    from_a = builder.op("fsub", total, from_b)
    error = builder.op("fadd", builder.op("fsub", a, from_a), builder.op("fsub", b, from_b))
    return redirect(builder, total, error, mode)


def half_multiply_add(builder: Builder, a: Value, b: Value, c: Value) -> Value:
    """The f32 that `narrow` turns into the correctly rounded result, for operands that were f16 or bf16.

    The product is exact, unless it leaves the range of f32, and then the result is exact or far from a tie.
    """
    nearest = builder.op("fma", a, b, c)
    units = [Const.of_float(F32, 1), Const.of_float(F32, -1)]
    if a in units or b in units or c == Const.of_float(F32, -0.0):
        return nearest  # a plain sum or product, as sm_80 spells those for bf16
    return rounded_sum(builder, builder.op("fmul", a, b), c, "odd", nearest)


def from_integer(builder: Builder, value: Value, signed: bool, type: PtxType, mode: str) -> Value:
    """The f32 or f64 that `narrow` turns into the integer, correctly rounded to `type`."""
    convert = "sitofp" if signed else "uitofp"
    if value.type.bits < 32:
        return builder.op("sitofp", builder.resize(value, I32, signed), type=F32)
    if mode == "rn" and not type.is_half:
        return builder.op(convert, value, type=type.ir)
    if value.type is not I64:
        return builder.op(convert, value, type=F64)
    high = builder.op(convert, builder.op("and", value, -1 << 32), type=F64)
    low = builder.op("uitofp", builder.resize(value, I32), type=F64)
    return rounded_sum(builder, high, low, mode if type.bits == 64 else "odd")
