"""Device code that several operations share, each a thin layer over one instruction."""

from __future__ import annotations

from typing import Any

import heddle as hd
from heddle import f32


@hd.device
def zeros() -> Any:
    """A lane's part of a 16 x 8 tile of sums."""
    return f32(0), f32(0), f32(0), f32(0)


@hd.device
def products(form: str, left: Any, rights: Any, sums: Any) -> Any:
    """Adds to each tile of sums. Each of `rights` is two factors, as one `ldmatrix` gives them."""
    with hd.unsafe():
        return tuple(hd.matrix.mma(form, left, rights[n // 2][n % 2 * 2 :][:2], sums[n]) for n in range(len(sums)))


@hd.device
def left_factor(type: Any, sums: Any) -> Any:
    """Two tiles of sums side by side have the layout of one. A card converts pairs faster than single numbers."""
    text = "cvt.rn." + type.name + "x2.f32 %0, %2, %1;"
    with hd.unsafe():
        return tuple(hd.ptx(text, *sums[n // 2][n % 2 * 2 :][:2], result=hd.u32, pure=True) for n in range(4))


@hd.device
def exp2(power: float) -> Any:
    """One instruction on a card."""
    with hd.unsafe():
        return hd.ptx("ex2.approx.ftz.f32 %0, %1;", power, result=f32, pure=True)


@hd.device
def prefetch(first: Any, count: int) -> None:
    """Of a constant number of elements."""
    with hd.unsafe():
        for at in hd.unroll(range(0, count, 64 // first.dtype.size)):
            hd.ptx("prefetch.global.L2 [%0];", first + at)
