"""Numbers as kernel parameters. One is accepted if its value survives, but for the rounding of a Python float."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from heddle.errors import LaunchError
from heddle.host.dtypes import element_of
from heddle.language.scalars import Scalar


class _FloatFormat(NamedTuple):
    mantissa: int
    least_exponent: int
    greatest: float


_FLOATS = {
    "f8e4m3": _FloatFormat(3, -6, 448.0),
    "f8e5m2": _FloatFormat(2, -14, 57344.0),
    "bf16": _FloatFormat(7, -126, math.ldexp(255, 120)),
    "f16": _FloatFormat(10, -14, 65504.0),
    "f32": _FloatFormat(23, -126, math.ldexp(2**24 - 1, 104)),
    "f64": _FloatFormat(52, -1022, math.ldexp(2**53 - 1, 971)),
}
_CODES = {"tensor_map": "128s", "bool": "?", "f16": "e", "f32": "f", "f64": "d"}
_INTEGER_CODES = {8: "b", 16: "h", 32: "i", 64: "q"}


def struct_code(scalar: Scalar) -> str:
    code = _INTEGER_CODES.get(scalar.bits, "")
    return _CODES.get(scalar.name, code if scalar.kind == "signed" else code.upper())


def is_passed_as_bits(scalar: Scalar) -> bool:
    """`struct` does not know it."""
    return scalar.is_float and scalar.name not in _CODES


def exact_integers(scalar: Scalar) -> int:
    """A float type has every integer up to this."""
    return 2 << _FLOATS[scalar.name].mantissa


def own_scalar(value: object) -> Scalar | None:
    """The type of a NumPy scalar."""
    element = element_of(value.dtype) if isinstance(value, np.generic) else None
    return element if isinstance(element, Scalar) else None


def is_number(value: object) -> bool:
    return isinstance(value, int | float) or own_scalar(value) is not None


def checked_number(name: str, value: Any, scalar: Scalar) -> int | float:
    """What `struct` packs for it."""
    own = own_scalar(value)
    is_bool = isinstance(value, bool | np.bool_)
    is_integer = not is_bool and (own.is_integer if own else isinstance(value, int))
    if scalar.kind == "bool" and is_bool:
        return bool(value)
    if scalar.is_integer and is_integer:
        least, greatest = scalar.limits
        if not least <= int(value) <= greatest:
            raise LaunchError(f"`{name}` is {value}, but {scalar} holds only {least} to {greatest}")
        return int(value)
    is_float = isinstance(value, float) or (own is not None and own.is_float and _holds_all(scalar, own))
    if not (scalar.is_float and (is_integer or is_float)):
        convert = "bool" if scalar.kind == "bool" else f"hd.{scalar}"
        remedy = f"\nnote: nothing is converted silently; pass {convert}(...)" if is_number(value) else ""
        raise LaunchError(f"`{name}` must be {scalar}, but is {type(value).__name__}{remedy}")
    try:
        number = float(value)
        rounded = _rounded(number, scalar)
    except OverflowError:
        raise LaunchError(f"`{name}` is {value}, which is too large for {scalar}") from None
    if is_integer and rounded != int(value):
        raise LaunchError(f"`{name}` is {value}, which {scalar} cannot hold exactly\nnote: pass a float to round it")
    return float_bits(number, scalar) if is_passed_as_bits(scalar) else number


def _holds_all(wide: Scalar, narrow: Scalar) -> bool:
    if not wide.is_float:
        return False
    outer, inner = _FLOATS[wide.name], _FLOATS[narrow.name]
    return outer.mantissa >= inner.mantissa and outer.greatest >= inner.greatest


def _rounded(number: float, scalar: Scalar) -> float:
    mantissa, least_exponent, greatest = _FLOATS[scalar.name]
    if math.isnan(number) or (math.isinf(number) and scalar.name != "f8e4m3"):
        return number
    step = max(math.frexp(number)[1] - 1, least_exponent) - mantissa
    rounded = math.ldexp(round(math.ldexp(number, -step)), step)
    if abs(rounded) > greatest:
        raise OverflowError
    return rounded


def float_bits(number: float, scalar: Scalar) -> int:
    """Rounds to nearest even. Raises OverflowError."""
    mantissa, least_exponent, _ = _FLOATS[scalar.name]
    sign = 1 << scalar.bits - 1
    size = abs(_rounded(float(number), scalar))
    if math.isnan(size):
        return sign - 1
    if math.isinf(size):
        bits = sign - (1 << mantissa)
    else:
        exponent = max(math.frexp(size)[1] - 1, least_exponent) if size else least_exponent
        bits = (exponent - least_exponent << mantissa) + int(math.ldexp(size, mantissa - exponent))
    return bits | (sign if math.copysign(1, number) < 0 else 0)
