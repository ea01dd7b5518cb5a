"""IEEE's operations on float32 that NumPy lacks, for both simulators."""

from __future__ import annotations

from typing import Any

import numpy as np

from heddle.hardware.launch import ONES


def as_floats(words: Any) -> Any:
    return np.asarray(words).astype(np.uint32).view(np.float32)


def as_words(floats: Any) -> Any:
    return np.asarray(floats, np.float32).view(np.uint32).astype(np.int64)


def halves_in(words: Any) -> Any:
    """Of the low 16 bits."""
    return np.asarray(words).astype(np.uint16).view(np.float16)


def half_words(numbers: Any) -> Any:
    return np.asarray(numbers).astype(np.float16).view(np.uint16).astype(np.int64)


def with_signs(words: Any, is_negative: bool, is_absolute: bool) -> Any:
    words = words & ONES >> 1 if is_absolute else words
    return as_floats(words ^ 1 << 31 if is_negative else words)


def rounded(exact: Any, mode: str = "RN") -> Any:
    """To the nearest, or with RZ, RM and RP towards zero, down and up."""
    near = np.asarray(exact).astype(np.float32)
    if mode == "RN":
        return near
    is_past = {"RZ": abs(near) > abs(exact), "RM": near > exact, "RP": near < exact}[mode]
    return np.where(is_past, np.nextafter(near, np.float32({"RZ": 0, "RM": -np.inf, "RP": np.inf}[mode])), near)


def fused_multiply_add(a: Any, b: Any, c: Any, mode: str = "RN") -> Any:
    """Rounding the float64 sum to odd makes the second rounding right."""
    if mode == "RM":  # So that terms that cancel give -0.
        return -fused_multiply_add(-a, b, -c, "RP")
    product = a.astype(np.float64) * b
    total = np.asarray(product + c)
    part = total - product
    error = (product - (total - part)) + (c - part)
    is_inexact = np.abs(error) > 0
    bits = (total.view(np.int64) - (is_inexact & ((error < 0) != (total < 0)))) | is_inexact
    return rounded(np.asarray(bits).view(np.float64), mode)


def smaller(a: Any, b: Any) -> Any:
    """A NaN is passed over, and -0 is less than 0."""
    return np.where(a == b, as_floats(as_words(a) | as_words(b)), np.fmin(a, b))


def larger(a: Any, b: Any) -> Any:
    return -smaller(-a, -b)


def saturated(number: Any, is_signed: bool) -> Any:
    """Cut off to an integer of 32 bits. A NaN gives 0."""
    low = -(1 << 31) if is_signed else 0
    return np.clip(np.nan_to_num(np.asarray(number, np.float64)), low, low + ONES).astype(np.int64)
