"""Heddle IR's integer ops, on polynomials and conditions. An op that has no such result raises a `Refusal`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from math import gcd
from typing import Any, TypeAlias

import numpy as np

from heddle.ir.fold import FOLDABLE, evaluate
from heddle.ir.nodes import Instr
from heddle.ir.types import I1
from heddle.recovery.conditions import Condition, is_zero, truth
from heddle.recovery.index_forms import WRAPS
from heddle.recovery.ledger import Ledger, Resample, wrapped
from heddle.recovery.obligations import unsupported
from heddle.recovery.polynomials import (
    ONE,
    POWER_LIMIT,
    ZERO,
    Poly,
    divided,
    known,
    of,
    power,
    quotient,
    remainder,
    shared_bits,
)
from heddle.recovery.symbols import OF_LAUNCH, OF_LOOP, bits_of

Number: TypeAlias = Poly | Condition

_RING: dict[str, Callable[[Any, Any], Any]] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_BITWISE: dict[str, Callable[[Any, Any], Any]] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_UNCHANGED = frozenset({"trunc", "ptrtoint", "inttoptr", "shared_offset"})
INTEGER_OPS = FOLDABLE | _UNCHANGED | {"offset", "shared_pointer", "usub_sat"}
# LLVM trims a mask to the bits that it knows may be set. One as wide as this is taken not to cut anything off.
_WIDE_MASK = 1 << 20


def compute(ledger: Ledger, instr: Instr, operands: Sequence[Any]) -> Number:
    op, bits = instr.op, instr.args[-1].type.bits
    if bits > 64 or instr.type.bits > 64:
        raise unsupported("an index is wider than 64 bits")
    if op == "select":
        return selected(ledger, *operands)
    if isinstance(operands[0], Condition):
        return _on_conditions(ledger, instr, *operands)
    if op in _RING:
        return _tidied(_RING[op](*operands))
    if op == "usub_sat":
        x, y = (operand.among(ledger.active) for operand in operands)
        return selected(ledger, _compared(ledger, "uge", x, y, bits), _tidied(x - y), ZERO)
    if op == "offset":
        index = operands[1] if bits == 64 else ledger.exact(operands[1], bits, True)
        return _tidied(operands[0] + index * instr.attrs["scale"])
    if op == "trunc" and instr.type is I1:
        return Condition(_masked(ledger, operands[0], 1, bits) - 1)
    if op == "shared_pointer":
        return operands[0].mapped(lambda factor: wrapped(factor, 32))  # type: ignore[no-any-return]
    if op in _UNCHANGED:
        return operands[0]  # type: ignore[no-any-return]
    if all(operand.is_known for operand in operands):
        result = _on_known(instr, [operand.constant for operand in operands], bits)
        return truth(result) if op == "icmp" else known(result)
    return _on_unknown(ledger, instr, [operand.among(ledger.active) for operand in operands], bits)


def _tidied(value: Poly) -> Poly:
    """Keeps Python's integers to what NumPy's can meet."""
    return value.mapped(lambda factor: wrapped(factor, 64))


def _on_known(instr: Instr, numbers: list[Any], bits: int) -> Any:
    op = instr.op
    if not any(isinstance(number, np.ndarray) for number in numbers):
        return wrapped(evaluate(op, numbers, bits, instr.attrs), 64)
    if op in _BITWISE:
        return _BITWISE[op](*numbers)
    x, y = (wrapped(number, bits) for number in (numbers[0], numbers[-1]))
    if op == "sext":
        return x
    if np.min(x) >= 0 and np.min(y) >= 0:  # Then signs do not matter.
        if op == "zext":
            return x
        if op == "icmp":
            return getattr(operator, instr.attrs["predicate"][-2:])(x, y)
        if op in ("shl", "lshr", "ashr") and np.max(y) < bits:
            return x << y if op == "shl" else x >> y
        if op[1:] in ("div", "rem") and np.min(y) > 0:
            return x // y if op[1:] == "div" else x % y
    lanes = zip(*(lane.tolist() for lane in np.broadcast_arrays(*numbers)), strict=True)
    return np.array([wrapped(evaluate(op, lane, bits, instr.attrs), 64) for lane in lanes], np.int64)


def _on_conditions(ledger: Ledger, instr: Instr, first: Condition, second: Any = None) -> Number:
    op = instr.op
    if op in ("zext", "sext"):
        return selected(ledger, first, ONE if op == "zext" else -ONE, ZERO)
    if op in ("and", "or"):
        return first & second if op == "and" else first | second  # type: ignore[no-any-return]
    if op == "xor" and second.is_known and second.bound.is_uniform:
        return ~first if second.bound.constant >= 0 else first
    numbers = [ledger.decide(condition).astype(np.int64) for condition in (first, second)]
    return truth(_on_known(instr, numbers, 1) & 1)


def selected(ledger: Ledger, condition: Condition, chosen: Any, otherwise: Any) -> Number:
    if isinstance(chosen, Condition):
        return (condition & chosen) | (~condition & otherwise)  # type: ignore[no-any-return]
    is_guess = ledger.is_survey and condition.kinds == {"integer"}
    is_alike = not (condition.is_known or condition.kinds & OF_LOOP) and condition.is_alike_in(ledger.active)
    if is_guess or not is_alike or (condition.kinds <= OF_LAUNCH and _is_another_layout(ledger, chosen - otherwise)):
        return blended(ledger.decide(condition), chosen, otherwise, ledger.active)
    return _tidied(otherwise + condition.in_all(ledger.active) * (chosen - otherwise))


def _is_another_layout(ledger: Ledger, difference: Poly) -> bool:
    """As when a flag transposes a factor. Each way then needs a version."""
    return not difference.part(bool).among(ledger.active).is_uniform


def blended(threads: Any, chosen: Poly, otherwise: Poly, active: Any) -> Poly:
    if not (active & ~threads).any():
        return chosen
    if not threads.any():
        return otherwise
    monomials = dict.fromkeys([*chosen.terms, *otherwise.terms])
    return Poly({m: np.where(threads, chosen.terms.get(m, 0), otherwise.terms.get(m, 0)) for m in monomials})


def _on_unknown(ledger: Ledger, instr: Instr, operands: list[Poly], bits: int) -> Number:
    op, x, y = instr.op, operands[0], operands[-1]
    if op in ("zext", "sext"):
        return ledger.exact(x, bits, op == "sext")
    if op == "icmp":
        return _compared(ledger, instr.attrs["predicate"], x, y, bits)
    if op[1:] in ("min", "max"):
        is_less = _compared(ledger, op[0] + "lt", x, y, bits)
        if np.all(is_less.at(ledger.sample)):  # A tie may go either way, so let it go the sample's.
            is_less = _compared(ledger, op[0] + "le", x, y, bits)
        return selected(ledger, is_less, *((x, y) if op[1:] == "min" else (y, x)))
    if op in _BITWISE:
        both = _common_bits(ledger, *((y, x) if x.is_known else (x, y)), bits)
        return _tidied(both if op == "and" else x + y - both * (1 if op == "or" else 2))
    if op in ("shl", "lshr", "ashr") and y.is_known and y.low >= 0 and y.high < bits - (op != "shl" and bits == 64):
        if op == "shl":
            return _tidied(x * known(wrapped(1 << y.constant, 64)))
        if y.is_uniform:
            return _split(ledger.exact(x, bits, op == "ashr"), 1 << y.constant)[0]
    if op in ("shl", "lshr", "ashr") and y.kinds and y.kinds <= OF_LAUNCH and y.is_uniform:
        scale = _power_of_parameter(ledger, ledger.exact(y, bits, True), bits)
        if op == "shl":
            return _tidied(x * scale)
        if (x := ledger.exact(x, bits, op == "ashr")).is_uniform and ledger.assume_below(x, 2**63):
            return quotient(x, scale)
    if op[1:] in ("div", "rem"):
        x, y = (ledger.exact(operand, bits, op[0] == "s") for operand in (x, y))
        if ledger.assume_below(x, 2**63) and ledger.assume_below(y - 1, 2**63) and y.is_uniform:
            if y.is_known:
                return _split(x, y.constant)[op[1:] == "rem"]
            if WRAPS in instr.attrs and not x.is_uniform and np.all((y - x).at(ledger.sample) > 0):
                ledger.assume(y - x - 1)  # It keeps a tile at the edge inside its matrix.
                return x
            if parts := _divided_by_unknown(ledger, x, y):
                return parts[op[1:] == "rem"]
    raise unsupported(f"an index uses `{op}` in a way that does not split into a block's part and a thread's")


def _power_of_parameter(ledger: Ledger, exponent: Poly, bits: int) -> Poly:
    if not ledger.assume_below(exponent, min(POWER_LIMIT + 1, bits)):
        raise Resample(next(each for each in exponent.atoms() if not each.operands), 1)
    return power(exponent)


def _divided_by_unknown(ledger: Ledger, x: Poly, y: Poly) -> tuple[Poly, Poly] | None:
    """Where a block's warps count on from a multiple of their number, that is taken to divide the divisor."""
    if x.is_uniform:
        return quotient(x, y), remainder(x, y)
    unit = x.part(bool).divisor or x.high + 1
    (above, below), (size, left_over) = _split(x, unit), _split(y, unit)
    if not (above := above.among(ledger.active)).is_uniform or left_over.at(ledger.sample):
        return None
    ledger.assume(-left_over)
    return quotient(above, size), remainder(above, size) * unit + below


def float_comparison(predicate: str, x: Poly, y: Poly, size: int, flushes: bool) -> Condition | None:
    """Of a parameter with a constant, for equality: `beta != 0` is a switch like any other."""
    parameter = next(x.atoms(), None)
    if predicate not in ("oeq", "une") or not y.is_known or not y.is_uniform or size != 4:
        return None
    if parameter is None or parameter.kind != "integer" or x != of(parameter) or parameter.key[2] != size:
        return None
    bits, wanted, sign = of(bits_of(parameter)), y.constant % 2**32, 2**31
    if wanted % sign > 0x7F800000:
        return None
    largest_zero = 0x7FFFFF if flushes else 0
    is_nothing = Condition(-remainder(bits, known(sign)) + largest_zero)
    is_equal = is_zero(bits - wanted) if wanted % sign > largest_zero else is_nothing
    return is_equal if predicate == "oeq" else ~is_equal


def _compared(ledger: Ledger, predicate: str, x: Poly, y: Poly, bits: int) -> Condition:
    x, y = (ledger.exact(operand, bits, predicate[0] != "u") for operand in (x, y))
    if predicate in ("eq", "ne"):
        return is_zero(x - y) if predicate == "eq" else ~is_zero(x - y)
    difference = x - y if predicate[1] == "g" else y - x
    return Condition(difference - (predicate[2] == "t"))


def _split(value: Poly, divisor: int) -> tuple[Poly, Poly]:
    if both := divided(value, divisor):
        return both
    raise unsupported("an index divides a number in which a block's part and a thread's overlap")


def _common_bits(ledger: Ledger, x: Poly, y: Poly, bits: int) -> Poly:
    if y.is_known and y.is_uniform:
        mask = wrapped(y.constant, bits)
        return _masked(ledger, x, mask, bits) if mask >= 0 else x - _masked(ledger, x, ~mask, bits)
    x, y = (ledger.exact(operand, bits, False) for operand in (x, y))
    for large, small in ((x, y), (y, x)):
        unit = gcd(large.part(bool).divisor, 1 << 62)
        if small.low >= 0 and small.high < unit:
            low = large.constant % unit
            if small.is_known or not np.any(low):
                return known(low & small.constant)
    unit = gcd(x.part(bool).divisor, y.part(bool).divisor, 1 << 62)
    (x, x_low), (y, y_low) = _split(x, unit), _split(y, unit)
    x, y = x.among(ledger.active), y.among(ledger.active)
    if not (x.is_uniform and y.is_uniform):
        raise unsupported("an index mixes the bits of a block's part and a thread's")
    return shared_bits(x, y) * unit + known(x_low.constant & y_low.constant)


def _masked(ledger: Ledger, value: Poly, mask: int, bits: int) -> Poly:
    """Each run of ones is a quotient and a remainder."""
    value = value.mapped(lambda factor: wrapped(factor, bits)).among(ledger.active)
    ledger.rely_on_ranges(value)
    total = ZERO
    while mask:
        start = mask & -mask
        end = (mask + start) & -(mask + start)
        mask &= ~(end - 1)
        above = _split(value, start)[0].among(ledger.active) if start > 1 else value
        if end >= _WIDE_MASK and ledger.assume_below(value, end):
            total += above * start
        elif end < 2**63:
            total += _split(above, end // start)[1] * start
        else:
            raise unsupported("a 64-bit index wraps around")
    return total
