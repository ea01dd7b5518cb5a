"""What Hopper's tensor cores compute, bit for bit.

An instruction adds C and all its products in one step. The products are exact. Every term is aligned to the largest
exponent and cut off 25 bits below it; a product's exponent is the sum of its factors', so it may reach 4 there.
The sum of those is exact, and is then cut off to float32, or rounded to the nearest float16.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from heddle.errors import HeddleError

ALIGNED_BITS = 25
DTYPES: dict[str, Any] = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "tf32": np.float32, "f32": np.float32}
_LOWEST_ALIGNMENT = -133
_NO_EXPONENT = -1000
"""Of a zero, which has no say in the alignment."""
_TF32_BITS = 0xFFFFE000
_PRODUCTS_AT_ONCE = 1 << 16


def hopper_product(a: NDArray[Any], b: NDArray[Any], c: NDArray[Any]) -> NDArray[Any]:
    """`a @ b + c` as one `mma.sync` gives it, for matrices or stacks of them. Factors of float32 are read as tf32."""
    _check(a, b, c)
    stacks = (each.reshape(-1, *each.shape[-2:]) for each in (a, b, c))
    with np.errstate(all="ignore"):
        return stacked_product(*stacks).reshape(c.shape)


def _check(a: NDArray[Any], b: NDArray[Any], c: NDArray[Any]) -> None:
    sums = (np.float16, np.float32) if a.dtype == np.float16 else (np.float32,)
    if a.dtype != b.dtype or a.dtype not in DTYPES.values() or c.dtype not in sums:
        raise HeddleError(f"no tensor core multiplies {a.dtype} by {b.dtype} into {c.dtype}")
    is_stack = min(a.ndim, b.ndim) >= 2 and all(a.shape[-2:] + b.shape[-1:])
    if not is_stack or b.shape[:-1] != (*a.shape[:-2], a.shape[-1]) or c.shape != (*a.shape[:-1], b.shape[-1]):
        raise HeddleError(f"the shapes {a.shape}, {b.shape} and {c.shape} are not those of a product")
    if a.shape[-1] > (deepest := 32 // a.itemsize):
        raise HeddleError(f"one instruction sums up to {deepest} products of {a.dtype}, not {a.shape[-1]}")


def stacked_product(a: NDArray[Any], b: NDArray[Any], c: NDArray[Any]) -> NDArray[Any]:
    """With no checks. float64 holds every product and sum exactly, and carries infinities and NaN as the card does."""
    (count, rows, depth), columns = a.shape, b.shape[2]
    if count > (step := max(_PRODUCTS_AT_ONCE // (rows * depth * columns), 1)):  # So that they stay in the cache.
        return np.concatenate([stacked_product(*(x[n : n + step] for x in (a, b, c))) for n in range(0, count, step)])
    (left, left_exponents), (right, right_exponents) = _factors(a.transpose(2, 0, 1)), _factors(b.transpose(1, 0, 2))
    addend, largest = _decoded(c)
    exponents = left_exponents[..., None].repeat(columns, 3)
    exponents += right_exponents[:, :, None].repeat(rows, 2)
    scale = np.ldexp(1.0, ALIGNED_BITS - np.maximum(np.maximum(largest, exponents.max(axis=0)), _LOWEST_ALIGNMENT))
    terms = np.einsum("ksr,ksc->ksrc", left, right)
    terms *= scale
    total = (np.trunc(terms, out=terms).sum(axis=0) + np.trunc(addend * scale)) / scale
    return _narrowed(total, c.dtype)


def _factors(numbers: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.int16]]:
    if numbers.itemsize == 4:
        return _decoded((numbers.view(np.uint32) & _TF32_BITS).view(np.float32))
    (values, exponents), codes = _every_number(numbers.dtype), numbers.view(np.uint16).astype(np.intp, order="C")
    return values[codes], exponents[codes]


@cache
def _every_number(dtype: np.dtype[Any]) -> tuple[NDArray[np.float64], NDArray[np.int16]]:
    return _decoded(np.arange(1 << 16, dtype=np.uint16).view(dtype))


def _decoded(numbers: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.int16]]:
    """A subnormal has the exponent of the smallest normal number."""
    values = numbers.astype(np.float64, order="C")
    exponents = np.maximum(np.frexp(values)[1] - 1, -14 if numbers.dtype == np.float16 else -126).astype(np.int16)
    exponents[values == 0] = _NO_EXPONENT
    return values, exponents


def _narrowed(total: NDArray[np.float64], dtype: np.dtype[Any]) -> NDArray[Any]:
    result = total.astype(dtype)
    bits = result.view(f"u{dtype.itemsize}")
    if dtype == np.float32:
        bits -= (np.abs(result) > (size := np.abs(total))) & (size < 2.0**128)
    bits[result == 0] = 0
    bits[np.isnan(total)] = (1 << 8 * dtype.itemsize - 1) - 1
    return result
