"""Floats, and conversions."""

from __future__ import annotations

import operator
from functools import reduce
from typing import Any

import numpy as np

from heddle.hardware import floats
from heddle.hardware.arithmetic import DTYPES
from heddle.hardware.floats import as_words, fused_multiply_add, halves_in, rounded
from heddle.hardware.launch import signed
from heddle.hardware.nvidia.operations.integers import ORDERS, joined
from heddle.hardware.nvidia.operations.table import Modifiers, row

_QUIET_NAN = 0x7FFFFFFF
_MODES = r"(\.R[ZMP])?"


def _flushed(given: Modifiers, x: Any) -> Any:
    return np.where(abs(x) < 2.0**-126, x * 0, x) if "FTZ" in given else x


def _mode(given: Modifiers) -> str:
    return next((each for each in given if each in ("RZ", "RM", "RP")), "RN")


def _float_result(given: Modifiers, x: Any) -> Any:
    x = np.where(x > 0, np.minimum(x, 1), np.float32(0)) if "SAT" in given else x
    return (np.where(np.isnan(x), _QUIET_NAN, as_words(_flushed(given, x))),)


_COMPARISON = r"\.(([LG][TE]|EQ|NE)U?|NUM|NAN)(\.FTZ)?\.(AND|X?OR)"


@row("FSETP", "integer", "pp=vvp", _COMPARISON, is_float=True)
def _compare_floats(given: Modifiers, a: Any, b: Any, other: Any) -> Any:
    holds = (
        ORDERS[given[0][:2]](_flushed(given, a), _flushed(given, b)) if given[0][:2] in ORDERS else given[0] == "NUM"
    )
    return joined(given, np.where(np.isnan(a) | np.isnan(b), given[0].endswith(("U", "NAN")), holds), other)


@row("FSET", "integer", "r=vvp", rf"\.BF{_COMPARISON}", is_float=True)
def _compare_to_float(given: Modifiers, *sources: Any) -> Any:
    return (as_words(_compare_floats(given[1:], *sources)[0]),)


@row("FCHK", "transcendental", "p=vv", is_float=True)
def _needs_slow_division(_: Modifiers, *numbers: Any) -> Any:
    """The card's bounds are not public. These are safe, and the slow way gives the same quotient."""
    return (reduce(operator.or_, (~((abs(x) > 2.0**-40) & (abs(x) < 2.0**40)) for x in numbers)),)


@row("FSEL", "integer", "r=vvp", is_float=True)
def _select_floats(_: Modifiers, a: Any, b: Any, first: Any) -> Any:
    return (as_words(np.where(first, a, b)),)


@row("FMNMX", "integer", "r=vvp", is_float=True)
def _extreme_float(given: Modifiers, a: Any, b: Any, least: Any) -> Any:
    return _float_result(given, np.where(least, floats.smaller(a, b), floats.larger(a, b)))


@row("FFMA", "floating", "r=vvv", rf"(\.FTZ)?{_MODES}(\.SAT)?", is_float=True)
def _multiply_add(given: Modifiers, a: Any, b: Any, c: Any) -> Any:
    return _float_result(
        given, fused_multiply_add(_flushed(given, a), _flushed(given, b), _flushed(given, c), _mode(given))
    )


@row("FADD", "floating", "r=vv", rf"(\.FTZ)?{_MODES}(\.SAT)?", is_float=True)
def _add(given: Modifiers, a: Any, b: Any) -> Any:
    return _multiply_add(given, a, np.float32(1), b) if given else _float_result(given, a + b)


@row("FMUL", "floating", "r=vv", rf"(\.FTZ)?(\.[DM][248])?{_MODES}(\.SAT)?", is_float=True)
def _multiply(given: Modifiers, a: Any, b: Any) -> Any:
    scale = next((int(each[1]) ** (1 if each[0] == "M" else -1) for each in given if each[0] in "DM"), 1)
    return _float_result(
        given, rounded(_flushed(given, a).astype(np.float64) * _flushed(given, b) * scale, _mode(given))
    )


_FUNCTIONS: dict[str, Any] = {
    **{"RCP": np.reciprocal, "RSQ": lambda x: 1 / np.sqrt(x), "SQRT": np.sqrt, "EX2": np.exp2, "LG2": np.log2},
    **{"TANH": np.tanh, "SIN": lambda turns: np.sin(2 * np.pi * turns), "COS": lambda turns: np.cos(2 * np.pi * turns)},
}


@row("MUFU", "transcendental", "r=v", rf"\.({'|'.join(_FUNCTIONS)})", is_float=True)
def _function(given: Modifiers, a: Any) -> Any:
    """Correctly rounded, where the card's tables give an approximation."""
    return _float_result(("FTZ",), _FUNCTIONS[given[0]](_flushed(("FTZ",), a).astype(np.float64)).astype(np.float32))


@row("I2FP", "integer", "r=v", r"\.F32\.[US]32(\.RZ)?")
@row("I2F", "transcendental", "r=v", rf"(\.U32)?{_MODES}")
def _to_float(given: Modifiers, a: Any) -> Any:
    return (as_words(rounded(a if "U32" in given else signed(a), _mode(given))),)


def _whole(given: Modifiers, a: Any) -> Any:
    rounding = next((each.lower() for each in given if each in ("TRUNC", "FLOOR", "CEIL")), "rint")
    return getattr(np, rounding)(_flushed(given, a))


@row("F2I", "transcendental", "r=v", r"(\.FTZ)?(\.U32)?(\.(TRUNC|FLOOR|CEIL))?(\.NTZ)?", is_float=True)
def _to_integer(given: Modifiers, a: Any) -> Any:
    return (floats.saturated(_whole(given, a), "U32" not in given),)


@row("FRND", "transcendental", "r=v", r"(\.FTZ)?(\.(TRUNC|FLOOR|CEIL))?", is_float=True)
def _round(given: Modifiers, a: Any) -> Any:
    return _float_result(given, _whole(given, a))


@row("F2F", "transcendental", "r=v", r"\.B?F16\.F32", is_float=True)
def _narrow(given: Modifiers, a: Any) -> Any:
    return (_half_words(a, given[0].lower()),)


def _half_words(x: Any, type: str = "f16") -> Any:
    return np.where(np.isnan(x), 0x7FFF, np.asarray(x).astype(DTYPES[type]).view(np.uint16)).astype(np.int64)


@row("F2FP", "integer", "r=vv", r"\.B?F16\.F32\.PACK_AB", is_float=True)
def _pack(given: Modifiers, high: Any, low: Any) -> Any:
    return (_half_words(high, given[0].lower()) << 16 | _half_words(low, given[0].lower()),)


@row("HADD2", "floating", "r=zr", r"\.F32", is_float=True)
def _widen(given: Modifiers, _: Any, pair: Any) -> Any:
    return _float_result(given, halves_in(as_words(pair)).astype(np.float32))


@row("HFMA2", "multiplier", "r=zzii", r"(\.MMA)?", is_float=True)
def _constant_halves(given: Modifiers, _: Any, __: Any, high: Any, low: Any) -> Any:
    """Only as the assembler uses it, to make a constant on a pipe that is idle."""
    return _pack(("F16",), high, low)
