"""Arithmetic that GPUs have and Python's `math` lacks."""

from __future__ import annotations

from heddle.language.marks import builtin


@builtin()
def rsqrt(value: float) -> float:
    """`1 / sqrt(value)`, within 2 ulps and much faster."""
    raise NotImplementedError


@builtin()
def fma(left: float, right: float, addend: float) -> float:
    """`left * right + addend`, rounded once."""
    raise NotImplementedError
