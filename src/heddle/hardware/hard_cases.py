"""Random tiles that reach every corner of a tensor core's arithmetic."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.arithmetic import DTYPES
from heddle.layout.fragments import Fragment, Mma

_FIELDS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23)}
"""The bits of the exponent and of the fraction, as they are stored."""


def hard_tiles(mma: Mma, tiles: int, seed: int = 0) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Stacks of A, B and C. Each tile has a scale, a spread of exponents, and shares of zeros and special values."""
    chance = np.random.default_rng(seed)

    def for_each_tile(*choices: int) -> Any:
        return np.array(choices)[chance.integers(len(choices), size=(tiles, 1, 1))]

    def anywhere(low: int, high: int) -> Any:
        return chance.integers(low, high, size=(tiles, 1, 1))

    def numbers(fragment: Fragment, centre: Any) -> Any:
        (exponent_bits, fraction_bits), shape = _FIELDS[fragment.type], (tiles, fragment.rows, fragment.columns)
        top, ones, spread = 2**exponent_bits - 1, 2**fraction_bits - 1, for_each_tile(0, 1, 3, 8, 30)
        exponent = np.clip(centre + top // 2 + chance.integers(-spread, spread + 1, shape), 0, top - 1)
        fraction, other = chance.integers(ones + 1, size=(2, *shape))
        fraction = np.choose(for_each_tile(0, 0, 0, 1, 2, 3), (fraction, ones, 1 << other % 24 & ones, fraction & 3))
        bits = exponent << fraction_bits | fraction
        bits[chance.integers(100, size=shape) < for_each_tile(0, 0, 0, 0, 0, 20, 20, 70, 90, 100)] = 0
        special = chance.integers(100, size=shape) < for_each_tile(0, 0, 0, 0, 0, 0, 2)
        bits = np.where(special, top << fraction_bits | fraction * (other % 3 == 0), bits)
        sign = chance.integers(2, size=shape) * for_each_tile(0, 1, 1) | for_each_tile(0, 0, 0, 0, 1)
        return (bits | sign << exponent_bits + fraction_bits).astype(f"u{fragment.bits // 8}")

    reach, factor_reach = (2 ** (_FIELDS[each.type][0] - 1) for each in (mma.c, mma.a))
    ends = np.where(for_each_tile(0, 1), reach + anywhere(-6, 2), -reach + anywhere(-30, 4))
    scale = np.choose(for_each_tile(0, 1, 2), (0, anywhere(-2 * factor_reach, 2 * factor_reach), ends))
    scale = np.clip(scale, -2 * factor_reach, 2 * factor_reach)
    first = scale // 2 + anywhere(-factor_reach, factor_reach) * for_each_tile(0, 0, 1)
    a, b = numbers(mma.a, first), numbers(mma.b, scale - first)
    cancels = for_each_tile(0, 0, 0, 1)[:, 0, 0] == 1  # The largest terms may then leave only what was cut off.
    a[cancels, :, 1::4], b[cancels, 1::4] = a[cancels, :, ::4] ^ 1 << mma.a.bits - 1, b[cancels, ::4]
    c = numbers(mma.c, np.choose(for_each_tile(0, 0, 1, 1, 2), (scale, scale + anywhere(-30, 30), ends)))
    return a.view(DTYPES[mma.a.type]), b.view(DTYPES[mma.b.type]), c.view(DTYPES[mma.c.type])
