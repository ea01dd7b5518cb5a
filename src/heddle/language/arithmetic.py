"""Operators and conversions that take more than an instruction. The front end calls these."""

from __future__ import annotations

import math

from heddle.language.marks import builtin
from heddle.language.memory import bitcast
from heddle.language.primitives import type_of
from heddle.language.scalars import f16, f32, f64, u8, u16, u32


@builtin()
def float_divmod(left: float, right: float) -> tuple[float, float]:
    """The remainder has the divisor's sign, and the quotient is the whole number that goes with it."""
    remainder = math.fmod(left, right)
    quotient = (left - remainder) / right
    if remainder != 0 and (right < 0) != (remainder < 0):
        remainder, quotient = remainder + right, quotient - 1
    whole = round(quotient, 0) if quotient != 0 else math.copysign(quotient, left / right)
    return whole, remainder if remainder != 0 else math.copysign(remainder, right)


@builtin()
def integer_power(base: int, exponent: int) -> int:
    assert exponent >= 0, "an integer is raised to a negative power"
    power = type_of(base)(1)
    while exponent != 0:
        power = power * base if exponent & 1 else power
        base, exponent = base * base, exponent >> 1
    return power


@builtin()
def round_to_odd(value: f64) -> f32:
    """A second rounding, to a narrower type, then gives what one rounding would (Boldo and Melquiond, 2008)."""
    nearest = f32(value)
    toward_zero = bitcast(nearest, u32) - u32(abs(f64(nearest)) > abs(value))
    return bitcast(toward_zero | u32(f64(nearest) != value), f32)


@builtin()
def to_float8(value: f32, mantissa: int, bias: int, greatest: int) -> u8:
    """Rounds to nearest even and saturates, like `cvt.rn.satfinite`, which only newer cards have."""
    size, dropped = abs(value), 23 - mantissa
    bits = bitcast(size, u32)
    normal = (bits + (1 << dropped - 1) - 1 + (bits >> dropped & 1) >> dropped) - (127 - bias << mantissa)
    # Adding a power of two leaves the number of smallest steps in the low bits.
    subnormal = bitcast(size + 2.0 ** (24 - bias - mantissa), u32) & 0xFF
    code = subnormal if size < 2.0 ** (1 - bias) else min(normal, greatest)
    return u8(0x7F if math.isnan(value) else code | bitcast(value, u32) >> 24 & 0x80)


@builtin()
def from_e4m3(code: u8) -> f32:
    half = bitcast(u16((code & 0x80) << 8 | (code & 0x7F) << 7), f16)
    return f32(math.nan) if code & 0x7F == 0x7F else f32(half) * 256


@builtin()
def from_e5m2(code: u8) -> f32:
    return f32(bitcast(u16(code << 8), f16))
