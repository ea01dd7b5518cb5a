"""The kernels that `heddle simulate` has built in, each with inputs and the result that NumPy gives."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.amd import kernels as amd
from heddle.hardware.amd.code_objects import HIP_GEMM, compile_hip
from heddle.hardware.amd.processors import LANES, PROCESSORS, Processor
from heddle.hardware.launch import Argument
from heddle.hardware.nvidia import kernels as nvidia
from heddle.hardware.source import SimulationError
from heddle.layout import Layout, Swizzled
from heddle.layout.search import search
from heddle.layout.text import parse
from heddle.layout.tiles import Access, Tile

Size = tuple[int, int, int]
SIZES: dict[str, Size] = {
    "tile": (16, 16, 16),
    "gemm": (128, 128, 256),
    "ping-pong": (16, 16, 256),
    "swizzled": (16, 16, 256),
    "hip": (128, 128, 256),
}
"""By default. NVIDIA has the first two."""
LONGEST_SIDE, MOST_PRODUCTS = 4096, 1 << 28
RESULT = 2


class Example(NamedTuple):
    text: str
    grid: tuple[int, int]
    block: int
    arguments: list[Argument]
    expected: NDArray[Any]
    """In the argument `RESULT`."""
    layout: Layout | Swizzled | None


def example(name: str, processor: str | None = None, size: Size | None = None, layout: str | None = None) -> Example:
    """`processor` is AMD's, or None. `layout` is the staged tiles': "plain", "padded", "swizzled" or its text."""
    m, n, k = size = size or SIZES[name]
    if min(size) < 1 or max(size) > LONGEST_SIDE or m * n * k > MOST_PRODUCTS:
        raise SimulationError(f"sides go from 1 to {LONGEST_SIDE}, and their product up to {MOST_PRODUCTS:,}")
    if name == "tile" and size != SIZES[name]:
        raise SimulationError("the tile is 16x16x16; try gemm")
    across = 2 if name in ("gemm", "hip") else 1
    if processor:
        text, chosen = _for_amd(name, PROCESSORS[processor], across, k, layout)
    else:
        text, chosen = _for_nvidia(name, across, size, layout)
    # Sums of these are exact, however a processor rounds.
    a, b = ((np.random.default_rng(seed).integers(-16, 17, (rows, k)) / 8) for seed, rows in enumerate((m, n)))
    arguments: list[Argument] = [a.astype(np.float16), b.astype(np.float16), np.zeros((m, n), np.float32), m, n, k]
    side, threads = amd.SIDE * across**2, (LANES if processor else 32) * across**2
    return Example(text, (-(-n // side), -(-m // side)), threads, arguments, a @ b.T, chosen)


def _for_amd(name: str, processor: Processor, across: int, k: int, layout: str | None) -> tuple[str, Any]:
    if name in ("tile", "hip"):
        if layout:
            raise SimulationError(f"{name} on {processor.name} has no choice of layout")
        return amd.single_tile(processor) if name == "tile" else compile_hip(HIP_GEMM, processor.name), None
    chosen = _layout(layout or ("plain" if name == "ping-pong" else "swizzled"), amd.staged_tile(across), amd.ACCESSES)
    return amd.staged(name.replace("-", "_"), processor, across, chosen, k % 4 == 0), chosen


def _for_nvidia(name: str, across: int, size: Size, layout: str | None) -> tuple[str, Any]:
    if name not in ("tile", "gemm"):
        raise SimulationError(f"{name} is for AMD; add --on {' or '.join(PROCESSORS)}")
    tile = nvidia.staged_tile(across)
    if size[0] % tile.rows or size[1] % tile.rows or size[2] % tile.columns:
        raise SimulationError(f"on NVIDIA, the size must be a multiple of {tile.rows}x{tile.rows}x{tile.columns}")
    chosen = _layout(layout or "swizzled", tile, nvidia.ACCESSES)
    return nvidia.staged(name, across, chosen), chosen


def _layout(choice: str, tile: Tile, accesses: list[Access]) -> Layout | Swizzled:
    if choice in ("plain", "padded", "swizzled"):
        return search(tile, accesses, padding=choice == "padded", swizzles=choice == "swizzled")
    return parse(choice)
