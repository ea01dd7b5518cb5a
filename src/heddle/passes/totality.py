"""Spells out the cases that Heddle IR defines and LLVM does not, on scalars and vectors alike.

Afterwards each shift, division and float-to-integer conversion is `bounded`, and is LLVM's own.
"""

from __future__ import annotations

from heddle.ir.builder import Builder, rewrite
from heddle.ir.nodes import Const, Function, Instr, Value, is_op, signed, unsigned
from heddle.ir.types import F32, F64, I1, I32


def make_total(function: Function) -> None:
    def rule(builder: Builder, instr: Instr) -> Value | None:
        expand = _EXPANSIONS.get(instr.op)
        return expand(builder, instr) if expand and "bounded" not in instr.attrs else None

    rewrite(function, rule)


def _shift(builder: Builder, instr: Instr) -> Value | None:
    value, amount = instr.args
    bits = value.type.bits
    masked = is_op(amount, "and")
    limit = unsigned(masked.args[1] if masked else amount)
    if limit is not None and limit < bits:
        return None
    if instr.op == "ashr":
        return builder.op("ashr", value, builder.op("umin", amount, bits - 1), bounded=True)
    shifted = builder.op(instr.op, value, amount, bounded=True)
    return builder.op("select", builder.compare("ult", amount, bits), shifted, 0)


def _divide(builder: Builder, instr: Instr) -> Value | None:
    dividend, divisor = instr.args
    if signed(divisor) not in (None, 0, -1):
        return None
    is_signed, is_quotient = instr.op[0] == "s", instr.op.endswith("div")
    if instr.type.lanes and instr.type.bits <= 32:
        quotient = _divide_as_floats(builder, dividend, divisor, is_signed)
        result = quotient if is_quotient else builder.op("sub", dividend, builder.op("mul", quotient, divisor))
    else:
        by_minus_one = builder.compare("eq", divisor, -1) if is_signed else Const(divisor.type.with_scalar(I1), 0)
        unsafe = builder.op("or", by_minus_one, builder.compare("eq", divisor, 0))
        result = builder.op(instr.op, dividend, builder.op("select", unsafe, 1, divisor), bounded=True)
        if is_quotient:
            result = builder.op("select", by_minus_one, builder.op("sub", 0, dividend), result)
    # By zero, the card gives all ones.
    return builder.op("select", builder.compare("eq", divisor, 0), -1, result)


def _divide_as_floats(builder: Builder, dividend: Value, divisor: Value, is_signed: bool) -> Value:
    """No vector unit divides integers, but the quotient of floats with room to spare truncates to the right one."""
    type = dividend.type
    real, whole = type.with_scalar(F64 if type.bits > 16 else F32), type.with_scalar(I32)
    convert = "sitofp" if is_signed or type.bits < 32 else "uitofp"
    a, b = (builder.op(convert, builder.resize(x, I32, is_signed), type=real) for x in (dividend, divisor))
    quotient = builder.op("fdiv", a, b)
    back = "fptosi" if convert == "sitofp" else "fptoui"
    return builder.resize(builder.op(back, quotient, type=whole, bounded=True), type.scalar)


def _saturate(builder: Builder, instr: Instr) -> Value:
    """As `cvt.rzi`. NaN gives zero from a float to 32 bits, and otherwise the top bit alone."""
    value, bits = instr.args[0], instr.type.bits
    if value.type.bits < 32:
        value = builder.op("fpext", value, type=value.type.with_scalar(F32))
    magnitude = bits - 1 if instr.op == "fptosi" else bits
    lowest = Const.of_float(value.type, -(2.0**magnitude) if instr.op == "fptosi" else 0.0)
    raised = builder.op("select", builder.op("fcmp", value, lowest, predicate="ogt"), value, lowest)
    result = builder.op(instr.op, raised, type=instr.type, bounded=True)
    if magnitude < 128:
        too_big = builder.op("fcmp", value, Const.of_float(value.type, 2.0**magnitude), predicate="oge")
        result = builder.op("select", too_big, (1 << magnitude) - 1, result)
    from_nan = 0 if bits <= 32 and value.type.bits == 32 else 1 << bits - 1
    return builder.op("select", builder.op("fcmp", value, value, predicate="uno"), from_nan, result)


_EXPANSIONS = {
    **dict.fromkeys(("shl", "lshr", "ashr"), _shift),
    **dict.fromkeys(("sdiv", "udiv", "srem", "urem"), _divide),
    **dict.fromkeys(("fptosi", "fptoui"), _saturate),
}
