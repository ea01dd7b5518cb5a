"""The opcodes of each processor, with its MFMAs of 16-bit factors."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from heddle.hardware.amd.operations import scalar, vector
from heddle.hardware.amd.operations.table import OPERATIONS, Operation
from heddle.hardware.fragments import Packing, packings
from heddle.hardware.launch import side_by_side
from heddle.layout.fragments import MFMA, Mma

__all__ = ["BY_PROCESSOR", "Operation", "scalar", "vector"]
_ONLY_GFX942 = ("v_mov_b64", "v_lshl_add_u64")


def _matrix_product(orders: list[Packing], *sources: Any) -> Any:
    """AMD does not say how it rounds. This sums in float64, and rounds once."""
    pairs = zip(orders, sources, strict=False)
    a, b, c = (packing.matrices(side_by_side(words, (1, 64)))[0].astype(np.float64) for packing, words in pairs)
    return orders[3].registers((a @ b + c).astype(np.float32)[None])[0].T.astype(np.int64, order="C")


def _matrix_row(mma: Mma) -> Operation:
    d, a, b, c = (each.registers.bit_length() - 1 for each in (mma.d, mma.a, mma.b, mma.c))
    return Operation("matrix", f"{d}={a}{b}{c}", partial(_matrix_product, packings(mma)), size=mma.d.rows)


BY_PROCESSOR = {
    processor: {name: row for name, row in OPERATIONS.items() if processor == "gfx942" or name not in _ONLY_GFX942}
    | {name: _matrix_row(mma) for name, mma in products.items() if mma.a.bits == 16}
    for processor, products in MFMA.items()
}
