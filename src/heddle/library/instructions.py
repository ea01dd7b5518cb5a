"""Device code that kernels built on `mma.sync` share."""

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
def exp2(power: float) -> Any:
    """One instruction on a card."""
    with hd.unsafe():
        return hd.ptx("ex2.approx.ftz.f32 %0, %1;", power, result=f32, pure=True)
