"""The table of opcodes, and what those compute that touch only registers.

A row's operands are `results = sources`, as patterns over the kinds of operand, where `v` is a register, a number or
a constant. A function gets the modifiers and the sources, and gives the results. Words past 32 bits are cut off.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from heddle.hardware.arithmetic import DTYPES, fused_multiply_add, hopper_product
from heddle.hardware.fragments import from_registers, to_registers
from heddle.hardware.launch import ONES, as_floats, as_words, signed
from heddle.layout.fragments import MMA, Mma

Modifiers = tuple[str, ...]
_Function = TypeVar("_Function", bound=Callable[..., Any])
LANES = np.arange(32)
_QUIET_NAN = 0x7FFFFFFF


class Operation(NamedTuple):
    pipe: str
    operands: str
    modifiers: str = ""
    compute: Callable[..., Any] | None = None
    is_float: bool = False
    """Its sources are."""
    widths: Callable[[Modifiers], dict[int, int]] = lambda _: {}
    """The words of each operand that has several, by its place. Predicates are not counted."""


def access_bytes(modifiers: Modifiers) -> int:
    sizes = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}
    return next((sizes[each] for each in modifiers if each in sizes), 4)


def matrix_count(modifiers: Modifiers) -> int:
    return int(modifiers[2]) if modifiers[2:] else 1


def _moved(modifiers: Modifiers) -> dict[int, int]:
    return dict.fromkeys((0, 1), max(access_bytes(modifiers) // 4, 1))


_SIZE, _SCOPE = r"(\.([US](8|16)|64|128))?", r"(\.(CONSTANT|STRONG\.(SM|GPU|SYS)))?"
OPERATIONS = {
    "LDG": Operation("global", "r=m", rf"(\.E)?{_SIZE}{_SCOPE}", widths=_moved),
    "STG": Operation("global", "=mr", rf"(\.E)?{_SIZE}{_SCOPE}", widths=_moved),
    "LDS": Operation("shared", "r=m", _SIZE, widths=_moved),
    "STS": Operation("shared", "=mr", _SIZE, widths=_moved),
    "LDSM": Operation("shared", "r=m", r"\.16\.MT?88(\.[24])?", widths=lambda given: {0: matrix_count(given)}),
    "BAR": Operation("barrier", "=i?", r"(\.SYNC(\.DEFER_BLOCKING)?)?"),
    "BRA": Operation("branch", "=p?[li]"),
    "EXIT": Operation("branch", "="),
    "BSSY": Operation("issue", "=b[li]"),
    "BREAK": Operation("issue", "=b"),
    "BSYNC": Operation("branch", "=b"),
}


def _row(names: str, pipe: str, operands: str, modifiers: str = "", **rest: Any) -> Callable[[_Function], _Function]:
    """An opcode that starts with U runs on the uniform pipe."""

    def add(compute: _Function) -> _Function:
        for name in names.split():
            OPERATIONS[name] = Operation("uniform" if name[0] == "U" else pipe, operands, modifiers, compute, **rest)
        return compute

    return add


@_row("NOP", "issue", "=")
@_row("WARPSYNC", "issue", "=v?", r"(\.ALL)?")
def _nothing(*_: Any) -> Any:
    return ()


@_row("MOV UMOV", "integer", "r=v")
@_row("R2UR", "constant", "r=r")
@_row("S2R S2UR", "constant", "r=s")
@_row("CS2R", "integer", "r=s", r"(\.32)?", widths=lambda given: {} if given else {0: 2, 1: 2})
@_row("LDC ULDC", "constant", "r=c", r"(\.64)?", widths=_moved)
def _move(_: Modifiers, value: Any) -> Any:
    return (value,)


@_row("SEL USEL", "integer", "r=vvp")
def _select(_: Modifiers, a: Any, b: Any, first: Any) -> Any:
    return (np.where(first, a, b),)


@_row("IADD VIADD", "integer", "r=vv")
@_row("IADD3 UIADD3", "integer", "rp{0,2}=vvv(pp)?", r"(\.X)?")
def _add(_: Modifiers, *terms: Any) -> Any:
    total = reduce(operator.add, terms)
    return total, total >> 32 > 0, total >> 33 > 0


def _multiplied(given: Modifiers) -> dict[int, int]:
    return {0: 2, 3: 2} if "WIDE" in given else {3: 2} if "HI" in given else {}


@_row("IMAD UIMAD", "multiplier", "r=vvvp?", r"(\.(MOV|SHL|IADD|WIDE|HI))?(\.U32)?(\.X)?", widths=_multiplied)
def _multiply_add(given: Modifiers, a: Any, b: Any, c: Any, carry: Any = 0) -> Any:
    if not isinstance(c, list):
        return (a * b + c + carry,)
    total = (a * b if "U32" in given else signed(a) * signed(b)) + (c[0] | c[1] << 32) + carry
    return ([total, total >> 32] if "WIDE" in given else total >> 32,)


@_row("LEA ULEA", "integer", "rp?=vvv?ip?", r"(\.HI)?(\.X)?(\.SX32)?")
def _scale_add(given: Modifiers, a: Any, b: Any, *rest: Any) -> Any:
    *upper, shift, carry = rest if "X" in given else (*rest, 0)
    high = upper[0] if upper else signed(a) >> 32
    total = ((a & ONES | high << 32) << shift >> 32 * ("HI" in given) & ONES) + b + carry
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


@_row("LOP3 ULOP3", "integer", "p?r=vvvip?", r"\.LUT")
def _logic(_: Modifiers, a: Any, b: Any, c: Any, table: Any, also: Any = False) -> Any:
    result = _looked_up(int(table), a, b, c) & ONES
    return result, (result != 0) | also


@_row("PLOP3 UPLOP3", "integer", "pp=pppii", r"\.LUT")
def _predicate_logic(_: Modifiers, a: Any, b: Any, c: Any, *tables: Any) -> Any:
    return tuple(table >> 4 * a + 2 * b + c & 1 == 1 for table in tables)


@_row("SHF USHF", "integer", "r=vvv", r"\.[LR](\.W)?\.[US](32|64)(\.HI)?")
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


@_row("SGXT USGXT", "integer", "r=vv", r"(\.U32)?")
def _extend(given: Modifiers, a: Any, bits: Any) -> Any:
    top = 1 << np.minimum(bits, 32)
    return (a & top - 1 if given else (a & top - 1 ^ top >> 1) - (top >> 1),)


@_row("PRMT UPRMT", "integer", "r=vvv")
def _permute(_: Modifiers, low: Any, selector: Any, high: Any) -> Any:
    picked = ((low | high << 32) >> 8 * (selector >> 4 * n & 7) & 255 for n in range(4))
    return (sum(np.where(selector >> 4 * n & 8, (byte >> 7) * 255, byte) << 8 * n for n, byte in enumerate(picked)),)


@_row("IABS", "integer", "r=v")
def _absolute(_: Modifiers, a: Any) -> Any:
    return (abs(signed(a)),)


@_row("IMNMX VIMNMX VIMNMX3", "integer", "r=vvv?p", r"(\.U32)?")
def _extreme(given: Modifiers, *sources: Any) -> Any:
    numbers = [each if given else signed(each) for each in sources[:-1]]
    return (np.where(sources[-1], reduce(np.minimum, numbers), reduce(np.maximum, numbers)),)


_ORDERS = {name.upper(): getattr(operator, name) for name in "lt le gt ge eq ne".split()}
_JOINS = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}


def _joined(given: Modifiers, holds: Any, other: Any) -> Any:
    join = next(_JOINS[each] for each in given if each in _JOINS)
    return join(holds, other), join(~holds, other)


@_row("ISETP UISETP", "integer", "pp=vvpp?", r"\.([LG][TE]|EQ|NE)(\.U32)?\.(AND|X?OR)(\.EX)?")
def _compare(given: Modifiers, a: Any, b: Any, other: Any, of_low_words: Any = None) -> Any:
    holds = _ORDERS[given[0]](*((a, b) if "U32" in given else (signed(a), signed(b))))
    return _joined(given, holds if of_low_words is None else np.where(a == b, of_low_words, holds), other)


def _flushed(given: Modifiers, x: Any) -> Any:
    return np.where(abs(x) < 2.0**-126, x * 0, x) if "FTZ" in given else x


def _float_result(given: Modifiers, x: Any) -> Any:
    return (np.where(np.isnan(x), _QUIET_NAN, as_words(_flushed(given, x))),)


@_row("FSETP", "integer", "pp=vvp", r"\.([LG][TE]|EQ|NE)U?(\.FTZ)?\.(AND|X?OR)", is_float=True)
def _compare_floats(given: Modifiers, a: Any, b: Any, other: Any) -> Any:
    holds = _ORDERS[given[0][:2]](_flushed(given, a), _flushed(given, b))
    return _joined(given, np.where(np.isnan(a) | np.isnan(b), given[0].endswith("U"), holds), other)


@_row("FSEL", "integer", "r=vvp", is_float=True)
def _select_floats(_: Modifiers, a: Any, b: Any, first: Any) -> Any:
    return (as_words(np.where(first, a, b)),)


@_row("FMNMX", "integer", "r=vvp", is_float=True)
def _extreme_float(given: Modifiers, a: Any, b: Any, least: Any) -> Any:
    return _float_result(given, np.where(least, np.fmin(a, b), np.fmax(a, b)))


def _float_row(name: str, sources: str, compute: Callable[..., Any]) -> None:
    _row(name, "floating", f"r={sources}", r"(\.FTZ)?", is_float=True)(
        lambda given, *values: _float_result(given, compute(*(_flushed(given, value) for value in values)))
    )


_float_row("FADD", "vv", operator.add)
_float_row("FMUL", "vv", operator.mul)
_float_row("FFMA", "vvv", fused_multiply_add)
_FUNCTIONS: dict[str, Any] = {"RCP": np.reciprocal, "RSQ": lambda x: 1 / np.sqrt(x), "SQRT": np.sqrt}
_FUNCTIONS |= {"EX2": np.exp2, "LG2": np.log2, "TANH": np.tanh}


@_row("MUFU", "transcendental", "r=v", rf"\.({'|'.join(_FUNCTIONS)})", is_float=True)
def _function(given: Modifiers, a: Any) -> Any:
    """Correctly rounded, where the card's tables give an approximation."""
    return _float_result(("FTZ",), _FUNCTIONS[given[0]](_flushed(("FTZ",), a).astype(np.float64)).astype(np.float32))


@_row("I2FP", "integer", "r=v", r"\.F32\.[US]32")
@_row("I2F", "transcendental", "r=v", r"(\.U32)?(\.RP)?")
def _to_float(given: Modifiers, a: Any) -> Any:
    exact = a if "U32" in given else signed(a)
    near = np.asarray(exact).astype(np.float32)
    return (as_words(np.where(near < exact, np.nextafter(near, np.float32(np.inf)), near) if "RP" in given else near),)


@_row("F2I", "transcendental", "r=v", r"(\.FTZ)?(\.U32)?(\.(TRUNC|FLOOR|CEIL))?(\.NTZ)?", is_float=True)
def _to_integer(given: Modifiers, a: Any) -> Any:
    rounding = next((each.lower() for each in given if each in ("TRUNC", "FLOOR", "CEIL")), "rint")
    low = 0 if "U32" in given else -(1 << 31)
    whole = getattr(np, rounding)(np.nan_to_num(_flushed(given, a).astype(np.float64)))
    return (np.clip(whole, low, low + ONES).astype(np.int64),)


def _half_words(x: Any, type: str = "f16") -> Any:
    return np.where(np.isnan(x), 0x7FFF, np.asarray(x).astype(DTYPES[type]).view(np.uint16)).astype(np.int64)


@_row("F2FP", "integer", "r=vv", r"\.B?F16\.F32\.PACK_AB", is_float=True)
def _pack(given: Modifiers, high: Any, low: Any) -> Any:
    return (_half_words(high, given[0].lower()) << 16 | _half_words(low, given[0].lower()),)


def _halves(floats: Any, shift: int) -> Any:
    return np.asarray(as_words(floats) >> shift).astype(np.uint16).view(np.float16).astype(np.float32)


@_row("HADD2", "floating", "r=zr", r"\.F32", is_float=True)
def _widen(given: Modifiers, _: Any, pair: Any) -> Any:
    return _float_result(given, _halves(pair, 0))


@_row("HFMA2", "multiplier", "r=zzii", r"(\.MMA)?", is_float=True)
def _constant_halves(given: Modifiers, _: Any, __: Any, high: Any, low: Any) -> Any:
    """Only as the assembler uses it, to make a constant on a pipe that is idle."""
    return _pack(("F16",), high, low)


@_row("SHFL", "shuffle", "p?r=rvv", r"\.(IDX|UP|DOWN|BFLY)")
def _shuffle(given: Modifiers, a: Any, b: Any, control: Any) -> Any:
    segment = control >> 8 & 31
    first, b = LANES & segment, b & 31
    bound = first | control & 31 & ~segment
    lane = {"IDX": first | b & ~segment, "UP": LANES - b, "DOWN": LANES + b, "BFLY": LANES ^ b}[given[0]]
    is_inside = lane >= bound if given[0] == "UP" else lane <= bound
    values, lanes = np.broadcast_arrays(a, np.where(is_inside, lane, LANES))
    return np.take_along_axis(values, lanes, -1), is_inside


def mma_form(given: Modifiers) -> Mma:
    factors, sums = given[2].lower() if given[2:] else "f16", given[1].lower()
    return MMA[f"m16n8k{given[0][3:]}.row.col.{sums}.{factors}.{factors}.{sums}"]


def _fragment_widths(given: Modifiers) -> dict[int, int]:
    mma = mma_form(given)
    return dict(enumerate(each.registers for each in (mma.d, mma.a, mma.b, mma.c)))


_HMMA_FORMS = r"\.168(8|16)\.(F16|F32(\.BF16)?)|\.168[48]\.F32\.TF32"


@_row("HMMA", "tensor", "r=rrr", _HMMA_FORMS, widths=_fragment_widths)
def _matrix_product(given: Modifiers, *sources: Any) -> Any:
    mma, listed = mma_form(given), [each if isinstance(each, list) else [each] for each in sources]
    shape = np.broadcast_shapes((1, 32), *(np.shape(word) for words in listed for word in words))
    a, b, c = (
        from_registers(fragment, np.stack([np.broadcast_to(word, shape) for word in words], -1))
        for fragment, words in zip((mma.a, mma.b, mma.c), listed, strict=True)
    )
    return (list(np.moveaxis(to_registers(mma.d, hopper_product(a, b, c)), -1, 0)),)


def float_source(words: Any, sign: str, is_absolute: bool) -> Any:
    words = words & ONES >> 1 if is_absolute else words
    return as_floats(words ^ 1 << 31 if sign else words)
