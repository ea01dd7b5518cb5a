"""Python's builtins, and the `operator` module."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from functools import partial

from heddle.frontend.python import iteration, operators
from heddle.frontend.python.attributes import special_method, truth_of
from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import convert, is_float, is_integer, truth
from heddle.frontend.python.printing import lower_print
from heddle.frontend.python.values import NONE, Group, Static, Value, View, describe, is_number
from heddle.language import folds, marks
from heddle.language.scalars import F64, I64, U64

_ZERO, _ONE = Static(0), Static(1)


def _length(context: Context, value: Value, /) -> Value:
    if own := special_method(context, value, "__len__"):
        return own
    if isinstance(value, Group) and not is_dataclass(value.cls):
        return Static(len(value.items))
    if isinstance(value, View) and value.extents:
        return value.extents[0]
    raise context.error(f"{describe(value)} has no length", "only a slice, an array or a tuple has")


def to_int(context: Context, value: Value = _ZERO, /) -> Value:
    if isinstance(value, Static) and is_number(value) and (is_integer(value) or math.isfinite(value.value)):
        return Static(int(value.value))
    return (
        convert(context, value, U64)
        if getattr(value, "type", None) is U64
        else replace(convert(context, value, I64), is_plain=True)
    )


def _to_float(context: Context, value: Value = _ZERO, /) -> Value:
    try:
        if isinstance(value, Static):
            return Static(float(value.value))
    except (TypeError, ValueError, OverflowError):
        pass
    return replace(convert(context, value, F64), is_plain=True)


def _absolute(context: Context, value: Value, /) -> Value:
    if own := special_method(context, value, "__abs__"):
        return own
    if is_float(value):
        return context.call_builtin(math.fabs, value)
    is_negative = operators.compare(context, "<", value, _ZERO)
    return operators.select(
        context, is_negative, operators.unary(context, "-", value), operators.unary(context, "+", value)
    )


def _extreme(symbol: str, context: Context, first: Value, /, *others: Value) -> Value:
    """As in Python, the first stays unless another is strictly better, which settles NaNs and signed zeros."""
    if not others and not (isinstance(first, Group) and first.cls is tuple):
        return context.call_builtin(folds.extreme, first, Static(min if symbol == "<" else max))
    values = first.items if isinstance(first, Group) and not others else (first, *others)
    if not values:
        raise context.error("there is no least or greatest of no items", "give at least one")
    best = values[0]
    for value in values[1:]:
        best = operators.select(context, operators.compare(context, symbol, value, best), value, best)
    return best


def _divmod(context: Context, left: Value, right: Value, /) -> Value:
    return Group(tuple(operators.binary(context, symbol, left, right) for symbol in ("//", "%")))


def _sum(context: Context, items: Value, /, start: Value = _ZERO) -> Value:
    return context.call_builtin(folds.total, items, start)


def _any(context: Context, items: Value, /) -> Value:
    return context.call_builtin(folds.includes, items, Static(True))


def _all(context: Context, items: Value, /) -> Value:
    return operators.negate(context, truth(context, context.call_builtin(folds.includes, items, Static(False))))


def _unroll(context: Context, items: Value) -> Value:
    unrolled = replace(iteration.items_of(context, items), is_unrolled=True)
    iteration.constant_counts(context, unrolled)
    return unrolled


def _const(context: Context, number: Value) -> Value:
    if not isinstance(number, Static):
        raise context.error("this number is not known when compiling", "call `hd.const` outside the kernel")
    return number


def _unsafe(context: Context) -> Value:
    raise context.error("`hd.unsafe()` does nothing alone", "write `with hd.unsafe():`")


def _operator(apply: Callable[[Context, str, Value, Value], Value], symbol: str) -> Callable[..., Value]:
    return lambda context, left, right, /: apply(context, symbol, left, right)


RULES: dict[object, Callable[..., Value]] = {
    **{function: _operator(operators.binary, symbol) for symbol, function in operators.BINARY.items()},
    **{function: _operator(operators.compare, symbol) for symbol, function in operators.COMPARISONS.items()},
    operator.neg: lambda context, value, /: operators.unary(context, "-", value),
    bool: lambda context, value=NONE, /: truth_of(context, value),
    int: to_int,
    float: _to_float,
    len: _length,
    abs: _absolute,
    min: partial(_extreme, "<"),
    max: partial(_extreme, ">"),
    pow: _operator(operators.binary, "**"),
    divmod: _divmod,
    sum: _sum,
    any: _any,
    all: _all,
    print: lower_print,
    range: iteration.make_range,
    enumerate: iteration.make_enumerate,
    reversed: iteration.make_reversed,
    iter: lambda context, value, /: iteration.items_of(context, value),
    math.prod: lambda context, items, /, start=_ONE: context.call_builtin(folds.product, items, start),
    math.gcd: lambda context, left, right, /: context.call_builtin(folds.common_divisor, left, right),
    zip: iteration.make_zip,
    marks.unroll: _unroll,
    marks.const: _const,
    marks.unsafe: _unsafe,
}
