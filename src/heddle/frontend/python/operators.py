"""Arithmetic and comparison of numbers, with Python's meaning in a fixed width."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from heddle.frontend.python.checks import check
from heddle.frontend.python.context import Context
from heddle.frontend.python.conversions import (
    as_number,
    convert,
    fits,
    is_bool,
    is_float,
    is_integer,
    meet,
    truth,
)
from heddle.frontend.python.values import Group, Number, Static, Value, describe, is_number, level_of, llvm_type
from heddle.language import arithmetic
from heddle.language.scalars import BOOL, F32, F64, I64, U64

BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "@": operator.matmul,
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}

_WRAPPING = {"+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor"}
_FLOATING = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_MAX_CONSTANT_BITS = 1 << 16


def binary(context: Context, symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Static) and isinstance(right, Static) and (folded := _fold(context, symbol, left, right)):
        return folded
    if symbol == "@" or not (is_number(left) and is_number(right)):
        raise context.error(f"`{symbol}` cannot take {describe(left)} and {describe(right)}", "work on their elements")
    if symbol == "**":
        return _power(context, left, right)
    if is_float(left) or is_float(right) or symbol == "/":
        return _floating(context, symbol, left, right)
    if symbol in ("//", "%"):
        return _floor_division(context, symbol, left, right)
    if symbol in ("<<", ">>"):
        return _shift(context, symbol, left, right)
    if symbol in "&|^" and is_bool(left) and is_bool(right):
        a, b = convert(context, left, BOOL), convert(context, right, BOOL)
    else:
        a, b = meet(context, (left, right), f"`{symbol}`", wraps=True)
    return _like(a, b, context.out.integer(_WRAPPING[symbol], llvm_type(a.type), a.ref, b.ref))


def _fold(context: Context, symbol: str, left: Static, right: Static) -> Static | None:
    """What Python would raise is left to the path that meets it."""
    a, b = left.value, right.value
    if isinstance(a, int) and isinstance(b, int):
        bits = {"**": (abs(a) >> 1).bit_length() * b, "<<": b, "*": a.bit_length() + b.bit_length()}.get(symbol, 0)
        if bits > _MAX_CONSTANT_BITS:
            raise context.error("this constant is too large", "integers in kernels have at most 64 bits")
    with suppress(ArithmeticError, TypeError, ValueError):
        if isinstance(result := BINARY[symbol](a, b), int | float | str):
            return Static(result)
    return None


def _like(first: Number, second: Number, ref: str) -> Number:
    return Number(ref, first.type, max(first.level, second.level), first.is_plain)


def in_floats(context: Context, values: tuple[Value, ...], what: str, compute: Callable[..., Value]) -> Value:
    """Computes in the values' common float type. A half's is done in f32, and rounded."""
    numbers = meet(context, values if not all(map(is_integer, values)) else (*values, Static(0.0)), what)[: len(values)]
    type, is_plain = numbers[0].type, numbers[0].is_plain
    result = compute(*(convert(context, number, F64 if type is F64 else F32) for number in numbers))
    return replace(convert(context, result, type), is_plain=is_plain) if is_float(result) else result


def _floating(context: Context, symbol: str, left: Value, right: Value) -> Value:
    if symbol not in (*_FLOATING, "//", "%"):
        raise context.error(f"`{symbol}` cannot take a float", "convert it, or take its bits with `hd.bitcast`")

    def compute(a: Number, b: Number) -> Value:
        if symbol in _FLOATING:
            flags = "contract " if context.may_fuse else ""
            return _like(a, b, context.out.value(f"{_FLOATING[symbol]} {flags}{a.typed}, {b.ref}"))
        both = context.call_builtin(arithmetic.float_divmod, a, b)
        assert isinstance(both, Group)
        return both.items[symbol == "%"]

    return in_floats(context, (left, right), f"`{symbol}`", compute)


def _floor_division(context: Context, symbol: str, left: Value, right: Value) -> Number:
    out = context.out
    a, b = meet(context, (left, right), f"`{symbol}`")
    type, is_signed = llvm_type(a.type), a.type.kind == "signed"
    known = right.value if isinstance(right, Static) else 0
    if known > 0 and known & known - 1 == 0:
        if symbol == "%":
            return _like(a, b, out.integer("and", type, a.ref, known - 1))
        return _like(a, b, out.integer("ashr" if is_signed else "lshr", type, a.ref, known.bit_length() - 1))
    check(context, truth(context, right), "integer division by zero")
    if not is_signed:
        return _like(a, b, out.value(f"{'udiv' if symbol == '//' else 'urem'} {a.typed}, {b.ref}"))
    # Dividing the least integer by -1 is undefined to LLVM.
    is_negation = out.integer("icmp eq", type, b.ref, -1)
    divisor = out.select(is_negation, type, 1, b.ref)
    remainder = out.value(f"srem {a.typed}, {divisor}")
    is_off = out.integer("icmp slt", type, remainder, 0)
    if known <= 0:
        signs_differ = out.integer("icmp slt", type, out.integer("xor", type, remainder, b.ref), 0)
        is_off = out.integer("and", "i1", signs_differ, out.integer("icmp ne", type, remainder, 0))
    if symbol == "%":
        return _like(a, b, out.integer("add", type, remainder, out.select(is_off, type, b.ref, 0)))
    quotient = out.integer("sub", type, out.value(f"sdiv {a.typed}, {divisor}"), out.select(is_off, type, 1, 0))
    return _like(a, b, out.select(is_negation, type, out.integer("sub", type, 0, a.ref), quotient))


def _shift(context: Context, symbol: str, left: Value, right: Value) -> Number:
    """The result has the left side's type. Bits that are shifted out are gone, however far."""
    out, (a,) = context.out, meet(context, [left], f"`{symbol}`")
    type, most = llvm_type(a.type), a.type.bits - 1
    opcode = "shl" if symbol == "<<" else "ashr" if a.type.kind == "signed" else "lshr"
    check(context, compare(context, ">=", right, Static(0)), "a shift count is negative: {}", [right])
    is_near = compare(context, "<=", right, Static(most))
    if isinstance(is_near, Static):
        amount = convert(context, right if is_near.value else Static(most), a.type)
        shifted = out.integer(opcode, type, a.ref, int(amount.ref) & most if isinstance(right, Static) else amount.ref)
        return _like(a, amount, shifted if is_near.value or opcode == "ashr" else "0")
    shifted = out.integer(opcode, type, a.ref, out.select(is_near.ref, type, convert(context, right, a.type).ref, most))
    return _like(a, is_near, shifted if opcode == "ashr" else out.select(is_near.ref, type, shifted, 0))


def _power(context: Context, base: Value, exponent: Value) -> Value:
    if exponent == Static(2):
        return binary(context, "*", base, base)
    if is_float(base) or is_float(exponent) or (isinstance(exponent, Static) and exponent.value < 0):
        return context.call_builtin(math.pow, base, exponent)
    (number,) = meet(context, [base], "`**`")
    power = context.call_builtin(arithmetic.integer_power, number, exponent)
    return replace(convert(context, power, number.type), is_plain=number.is_plain)


def unary(context: Context, symbol: str, operand: Value) -> Value:
    if not (is_integer(operand) if symbol == "~" else is_number(operand)):
        raise context.error(f"`{symbol}` cannot take {describe(operand)}", "it takes a number")
    if isinstance(operand, Static):
        return Static(UNARY[symbol](operand.value + 0 if is_bool(operand) else operand.value))
    (number,) = meet(context, [operand], f"`{symbol}`")
    if symbol == "+":
        return number
    if number.type.is_float:
        return in_floats(context, (number,), "`-`", lambda x: _like(x, x, context.out.value(f"fneg {x.typed}")))
    opcode, constant = ("sub", 0) if symbol == "-" else ("xor", -1)
    return _like(number, number, context.out.integer(opcode, llvm_type(number.type), constant, number.ref))


def negate(context: Context, condition: Static | Number) -> Static | Number:
    if isinstance(condition, Static):
        return Static(not condition.value)
    return Number(context.out.integer("xor", "i1", condition.ref, "true"), BOOL, condition.level)


def compare(context: Context, symbol: str, left: Value, right: Value) -> Static | Number:
    """Integers of any two types compare exactly."""
    test, name, out = COMPARISONS[symbol], COMPARISONS[symbol].__name__, context.out
    if isinstance(left, Static) and isinstance(right, Static):
        with suppress(TypeError):
            return Static(bool(test(left.value, right.value)))
    if isinstance(left, Group) and isinstance(right, Group) and left.cls is right.cls is tuple:
        return _compare_tuples(context, symbol, left, right)
    if not (is_integer(left) and is_integer(right)):
        predicate = "une" if symbol == "!=" else f"o{name}"

        def compute(a: Number, b: Number) -> Number:
            return Number(out.value(f"fcmp {predicate} {a.typed}, {b.ref}"), BOOL, level_of(a, b))

        return as_number(context, in_floats(context, (left, right), f"`{symbol}`", compute))
    if isinstance(right, Static) and isinstance(left, Number) and not fits(right.value, left.type):
        return Static(test(0, right.value))
    if isinstance(left, Static) and isinstance(right, Number) and not fits(left.value, right.type):
        return Static(test(left.value, 0))
    types = [value.type for value in (left, right) if isinstance(value, Number)]
    if U64 in types and any(type.kind == "signed" for type in types):
        return _compare_across_signs(context, symbol, left, right)
    a, b = meet(context, (left, right), f"`{symbol}`")
    sign = "" if symbol in ("==", "!=") else a.type.kind[0]
    return Number(out.integer(f"icmp {sign}{name}", llvm_type(a.type), a.ref, b.ref), BOOL, level_of(a, b))


def _compare_tuples(context: Context, symbol: str, left: Group, right: Group) -> Static | Number:
    """The first items that differ decide."""
    result: Value = Static(COMPARISONS[symbol](len(left.items), len(right.items)))
    for a, b in reversed(list(zip(left.items, right.items, strict=False))):
        result = select(context, compare(context, "==", a, b), result, compare(context, symbol, a, b))
    return truth(context, result)


def _compare_across_signs(context: Context, symbol: str, left: Value, right: Value) -> Static | Number:
    is_left_signed = as_number(context, left).type is not U64
    is_negative = compare(context, "<", convert(context, left if is_left_signed else right, I64), Static(0))
    as_unsigned = compare(context, symbol, convert(context, left, U64), convert(context, right, U64))
    if_negative = COMPARISONS[symbol](*((-1, 0) if is_left_signed else (0, -1)))
    return truth(context, select(context, is_negative, Static(if_negative), as_unsigned))


def select(context: Context, condition: Static | Number, chosen: Value, otherwise: Value) -> Value:
    """Between numbers, or tuples of them, with no branch."""
    if isinstance(chosen, Group) and isinstance(otherwise, Group) and len(chosen.items) == len(otherwise.items):
        pairs = zip(chosen.items, otherwise.items, strict=True)
        if chosen.cls is otherwise.cls:
            return replace(chosen, items=tuple(select(context, condition, *pair) for pair in pairs))
    if isinstance(condition, Static) and isinstance(picked := chosen if condition.value else otherwise, Static):
        return picked
    if is_bool(chosen) and is_bool(otherwise):
        a, b = convert(context, chosen, BOOL), convert(context, otherwise, BOOL)
    else:
        a, b = meet(context, (chosen, otherwise), "a choice")
    ref = context.out.select(convert(context, condition, BOOL).ref, llvm_type(a.type), a.ref, b.ref)
    return Number(ref, a.type, level_of(condition, a, b), a.is_plain)
