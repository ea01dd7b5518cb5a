"""How each kernel of kernels.cu is launched."""

from __future__ import annotations

from typing import Any

import numpy as np

LAUNCHES = {  # Blocks, threads and `n`.
    "scale_add": (1056, 256, 1 << 21),
    "transpose": (4096, 256, 11),
    "stencil": (16384, 256, 11),
    "tree_sum": (8192, 256, 0),
    "gather": (1024, 256, 10),
    "forces": (264, 128, 1024),
    "matmul_naive": (256, 256, 8),
    "matmul_tiled": (1024, 256, 9),
    "mma_conflicted": (1024, 128, 11),
    "mma_swizzled": (1024, 128, 11),
}
WORDS = 1 << 23


def inputs(name: str) -> Any:
    halves = name.startswith("mma")
    numbers = np.random.default_rng(0).integers(-999, 1000, (2, WORDS << halves)) / 1000
    return numbers.astype(np.float16 if halves else np.float32)
