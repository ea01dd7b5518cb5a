"""What the core must compute."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from heddle.errors import HeddleError
from heddle.hardware.arithmetic import hopper_product

SIZE = 16
STAGES = 5
"""The cycles from a row of A to its row of D."""


def matrix_core(a: NDArray[np.float16], b: NDArray[np.float16], c: NDArray[np.float32]) -> NDArray[Any]:
    """`a @ b + c` for tiles of 16x16, or stacks of them, exactly as Hopper computes it."""
    for name, matrix, dtype in (("a", a, np.float16), ("b", b, np.float16), ("c", c, np.float32)):
        if matrix.dtype != dtype or matrix.shape[-2:] != (SIZE, SIZE):
            raise HeddleError(
                f"`{name}` must be {SIZE}x{SIZE} of {dtype.__name__}, not {matrix.shape} of {matrix.dtype}"
            )
    return hopper_product(a, b, c)
