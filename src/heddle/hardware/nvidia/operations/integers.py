"""Moves, integers and predicates."""

from __future__ import annotations

import operator
from functools import reduce
from typing import Any

import numpy as np

from heddle.hardware.launch import ONES, signed
from heddle.hardware.nvidia.operations.table import Modifiers, moved_words, row


@row("NOP ERRBAR CGAERRBAR YIELD", "issue", "=")
@row("MEMBAR CCTL", "issue", "=", r"\.(SC|ALL)\.(CTA|GPU|SYS)|\.IVALL")
@row("WARPSYNC", "issue", "=v?", r"(\.ALL)?")
def _nothing(*_: Any) -> Any:
    return ()


@row("MOV UMOV", "integer", "r=v")
@row("R2UR", "constant", "r=r")
@row("S2R S2UR", "constant", "r=s")
@row("CS2R", "integer", "r=s", r"(\.32)?", widths=lambda given: {} if given else {0: 2, 1: 2})
@row("LDC ULDC", "constant", "r=c", r"(\.(64|[US]8|[US]16))?", widths=moved_words)
def _move(_: Modifiers, value: Any) -> Any:
    return (value,)


@row("SEL USEL", "integer", "r=vvp")
def _select(_: Modifiers, a: Any, b: Any, first: Any) -> Any:
    return (np.where(first, a, b),)


@row("IADD VIADD", "integer", "r=vv", takes_signs=True)
@row("IADD3 UIADD3", "integer", "rp{0,2}=vvv(pp)?", r"(\.X)?", takes_signs=True)
def _add(_: Modifiers, *terms: Any) -> Any:
    total = reduce(operator.add, terms)
    return total, total >> 32 > 0, total >> 33 > 0


def _multiplied(given: Modifiers) -> dict[int, int]:
    return {0: 2, 3: 2} if "WIDE" in given else {3: 2} if "HI" in given else {}


_IMAD_FORMS = r"(\.(MOV|SHL|IADD|WIDE|HI))?(\.U32)?(\.X)?"


@row("IMAD UIMAD", "multiplier", "rp?=vvvp?", _IMAD_FORMS, takes_signs=True, widths=_multiplied)
def _multiply_add(given: Modifiers, a: Any, b: Any, c: Any, carry: Any = 0) -> Any:
    if not isinstance(c, list):
        return (a * b + c + carry,)
    product = (a & ONES) * (b & ONES) if "U32" in given else signed(a) * signed(b)
    low = (product & ONES) + c[0] + carry
    high = (product >> 32 & ONES) + c[1] + (low >> 32)
    return [low, high] if "WIDE" in given else high, high >> 32 > 0


@row("LEA ULEA", "integer", "rp?=vvv?ip?", r"(\.HI)?(\.X)?(\.SX32)?", takes_signs=True)
def _scale_add(given: Modifiers, a: Any, b: Any, *rest: Any) -> Any:
    """The reader adds "negated" for a minus before `a`: that inverts what is shifted, and then adds 1."""
    *upper, shift, carry = rest if "X" in given else (*rest, 0)
    a = (-a if "negated" in given else a) & ONES
    term = (a | (upper[0] if upper else signed(a) >> 32) << 32) << shift >> 32 * ("HI" in given) & ONES
    total = ((term ^ ONES) + 1 if "negated" in given else term) + b + carry
    return total, total >> 32 > 0


def _looked_up(table: int, a: Any, b: Any, c: Any) -> Any:
    """By Shannon's expansion, so that a table of two inputs costs little."""

    def expand(table: int, inputs: tuple[Any, ...]) -> Any:
        if not inputs:
            return -table
        half = 1 << len(inputs) - 1
        low, high = table & (1 << half) - 1, table >> half
        if low == high:
            return expand(low, inputs[1:])
        otherwise = expand(low, inputs[1:])
        return otherwise ^ inputs[0] & (otherwise ^ expand(high, inputs[1:]))

    return np.asarray(expand(table & 255, (a, b, c)))


@row("LOP3 ULOP3", "integer", "p?r=vvvip?", r"\.LUT")
def _logic(_: Modifiers, a: Any, b: Any, c: Any, table: Any, also: Any = False) -> Any:
    result = _looked_up(int(table), a, b, c) & ONES
    return result, (result != 0) | also


@row("PLOP3 UPLOP3", "integer", "pp=pppii", r"\.LUT")
def _predicate_logic(_: Modifiers, a: Any, b: Any, c: Any, *tables: Any) -> Any:
    return tuple(table >> 4 * a + 2 * b + c & 1 == 1 for table in tables)


@row("SHF USHF", "integer", "r=vvv", r"\.[LR](\.W)?\.[US](32|64)(\.HI)?")
def _funnel_shift(given: Modifiers, low: Any, shift: Any, high: Any) -> Any:
    bits = 64 if "U64" in given or "S64" in given else 32
    shift, pair = shift & bits - 1 if "W" in given else np.minimum(shift, bits), low | high << 32
    if "L" in given:
        moved = pair << shift
    elif "S32" in given or "S64" in given:
        moved = pair >> shift
    else:
        moved = (np.asarray(pair).astype(np.uint64) >> shift.astype(np.uint64)).astype(np.int64)
    return (moved >> 32 if "HI" in given else moved,)


@row("SGXT USGXT", "integer", "r=vv", r"(\.U32)?")
def _extend(given: Modifiers, a: Any, bits: Any) -> Any:
    top = 1 << np.minimum(bits, 32)
    return (a & top - 1 if given else (a & top - 1 ^ top >> 1) - (top >> 1),)


@row("PRMT UPRMT", "integer", "r=vvv")
def _permute(_: Modifiers, low: Any, selector: Any, high: Any) -> Any:
    picked = ((low | high << 32) >> 8 * (selector >> 4 * n & 7) & 255 for n in range(4))
    return (sum(np.where(selector >> 4 * n & 8, (byte >> 7) * 255, byte) << 8 * n for n, byte in enumerate(picked)),)


@row("IABS", "integer", "r=v")
def _absolute(_: Modifiers, a: Any) -> Any:
    return (abs(signed(a)),)


@row("POPC UPOPC", "transcendental", "r=v", takes_signs=True)
def _count_bits(_: Modifiers, a: Any) -> Any:
    return (np.bitwise_count(a & ONES),)


@row("FLO UFLO", "transcendental", "r=v", r"\.U32(\.SH)?", takes_signs=True)
def _highest_bit(given: Modifiers, a: Any) -> Any:
    place = np.frexp(a & ONES)[1] - 1
    return (np.where(place < 0, place, 31 - place) if "SH" in given else place,)


@row("BREV UBREV", "transcendental", "r=v")
def _reverse(_: Modifiers, a: Any) -> Any:
    return (sum((a >> n & 1) << 31 - n for n in range(32)),)


@row("VIADDMNMX", "integer", "r=vvvp", r"(\.U32)?", takes_signs=True)
def _add_extreme(given: Modifiers, a: Any, b: Any, *rest: Any) -> Any:
    return _extreme(given, a + b & ONES, rest[0] & ONES, rest[1])


@row("IMNMX VIMNMX VIMNMX3", "integer", "r=vvv?p", r"(\.U32)?")
def _extreme(given: Modifiers, *sources: Any) -> Any:
    numbers = [each if given else signed(each) for each in sources[:-1]]
    return (np.where(sources[-1], reduce(np.minimum, numbers), reduce(np.maximum, numbers)),)


ORDERS = {name.upper(): getattr(operator, name) for name in "lt le gt ge eq ne".split()}
_JOINS = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}


def joined(given: Modifiers, holds: Any, other: Any) -> Any:
    join = next(_JOINS[each] for each in given if each in _JOINS)
    return join(holds, other), join(~holds, other)


@row("ISETP UISETP", "integer", "pp=vvpp?", r"\.([LG][TE]|EQ|NE)(\.U32)?\.(AND|X?OR)(\.EX)?")
def _compare(given: Modifiers, a: Any, b: Any, other: Any, of_low_words: Any = None) -> Any:
    holds = ORDERS[given[0]](*((a, b) if "U32" in given else (signed(a), signed(b))))
    return joined(given, holds if of_low_words is None else np.where(a == b, of_low_words, holds), other)
