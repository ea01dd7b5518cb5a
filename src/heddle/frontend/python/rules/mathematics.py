"""The `math` module. Where Python would raise for a domain or a range, the result is a NaN or an infinity."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import convert, is_integer
from heddle.frontend.python.operators import binary, compare, in_floats
from heddle.frontend.python.rules.standard import to_int
from heddle.frontend.python.values import NONE, Number, Static, Value, describe, level_of, llvm_type
from heddle.language import numerics
from heddle.language.scalars import F32, I32

_INTRINSICS = "sqrt sin cos tan asin acos atan sinh cosh tanh exp exp2 log2 log10 fabs atan2:2 pow:2 copysign:2 fma:3"
_LIBRARY = "asinh acosh atanh cbrt erf erfc expm1 log1p lgamma gamma fmod:2 remainder:2 nextafter:2"
_PURE = "nounwind willreturn memory(none)"


def _apply(name: str, context: Context, *values: Value) -> Value:
    """`name` is an intrinsic of LLVM's, or a function of the device library."""

    def compute(*numbers: Number) -> Number:
        type = numbers[0].type
        symbol = f"{name}.{type}" if name.startswith("llvm.") else f"__heddle_{name}{'f' * (type is F32)}"
        operands = [(llvm_type(type), number.ref) for number in numbers]
        return Number(context.out.call(symbol, llvm_type(type), operands, _PURE), type, level_of(*numbers))

    return in_floats(context, values, f"`{name.removeprefix('llvm.')}`", compute)


def _row(entry: str, prefix: str) -> tuple[object, Callable[..., Value]]:
    name, _, count = entry.partition(":")

    def rule(context: Context, *values: Value) -> Value:
        if len(values) != int(count or 1):
            raise context.error(f"`{name}` cannot take these arguments", f"it takes {count or 1}")
        return _apply(prefix + ("tgamma" if name == "gamma" else name), context, *values)

    return getattr(math, name, numerics.fma), rule  # Python has `math.fma` from 3.13.


def _logarithm(context: Context, value: Value, base: Value | None = None, /) -> Value:
    natural = _apply("llvm.log", context, value)
    return natural if base is None else binary(context, "/", natural, context.call_builtin(math.log, base))


def _to_integer(intrinsic: str, context: Context, value: Value, /) -> Value:
    return to_int(context, value if is_integer(value) else _apply(intrinsic, context, value))


def _round(context: Context, number: Value, ndigits: Value = NONE) -> Value:
    if ndigits == NONE:
        return _to_integer("llvm.rint", context, number)
    if ndigits != Static(0):
        raise context.error(
            f"`round` cannot keep {describe(ndigits)} digits in a kernel", "scale, round and scale back"
        )
    return binary(context, "+", number, Static(0)) if is_integer(number) else _apply("llvm.rint", context, number)


def _ldexp(context: Context, value: Value, exponent: Value, /) -> Value:
    if not is_integer(exponent):
        raise context.error(f"an exponent must be an integer, not {describe(exponent)}", "use `**`")
    clamped = context.call_builtin(max, context.call_builtin(min, exponent, Static(1 << 14)), Static(-1 << 14))
    power = convert(context, clamped, I32)

    def compute(number: Number) -> Number:
        type, operands = llvm_type(number.type), [(llvm_type(number.type), number.ref), ("i32", power.ref)]
        return Number(
            context.out.call(f"llvm.ldexp.{number.type}.i32", type, operands), number.type, level_of(number, power)
        )

    return in_floats(context, (value,), "`ldexp`", compute)


def _hypot(context: Context, first: Value, /, *others: Value) -> Value:
    return reduce(partial(_apply, "hypot", context), others, _apply("llvm.fabs", context, first))


def _against_infinity(symbol: str, context: Context, value: Value, /) -> Value:
    return compare(context, symbol, _apply("llvm.fabs", context, value), Static(math.inf))


def _folding(function: Any, rule: Callable[..., Value]) -> Callable[..., Value]:
    """Constants give a constant."""

    def fold(context: Context, *values: Value, **keywords: Value) -> Value:
        known = [value.value for value in values if isinstance(value, Static)]
        if len(known) == len(values) and not keywords:
            with suppress(ArithmeticError, TypeError, ValueError):
                return Static(function(*known))
        return rule(context, *values, **keywords)

    fold.__dict__["__wrapped__"] = rule  # for its signature
    return fold


_RULES: dict[object, Callable[..., Value]] = {
    **dict(_row(entry, "llvm.") for entry in _INTRINSICS.split()),
    **dict(_row(entry, "") for entry in _LIBRARY.split()),
    math.log: _logarithm,
    math.floor: partial(_to_integer, "llvm.floor"),
    math.ceil: partial(_to_integer, "llvm.ceil"),
    math.trunc: partial(_to_integer, "llvm.trunc"),
    round: _round,
    math.ldexp: _ldexp,
    math.hypot: _hypot,
    math.isnan: lambda context, value, /: compare(context, "!=", value, value),
    math.isinf: partial(_against_infinity, "=="),
    math.isfinite: partial(_against_infinity, "<"),
    math.degrees: lambda context, value, /: binary(context, "*", value, Static(180 / math.pi)),
    math.radians: lambda context, value, /: binary(context, "*", value, Static(math.pi / 180)),
}
RULES: dict[object, Callable[..., Value]] = {
    **{function: _folding(function, rule) for function, rule in _RULES.items()},
    numerics.rsqrt: lambda context, value: _apply("rsqrt", context, value),
    numerics.fma: lambda context, left, right, addend: _apply("llvm.fma", context, left, right, addend),
}
