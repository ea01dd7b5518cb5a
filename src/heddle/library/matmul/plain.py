"""GPU kernels that need no tensor cores and no alignment: a GEMM, and a copy that readies a factor for the others."""

from __future__ import annotations

from typing import Any

import heddle as hd
from heddle import i32
from heddle.library.matmul.parts import Factor, Output, pieces, tile_at

TILE, THREADS, COPY_TILE = hd.const(128), hd.const(256), hd.const(64)
_STEP, _SIDE = hd.const(8), hd.const(16)


@hd.device
def _spread(is_along_depth: bool, number: int, lines: int, depth: int) -> tuple[int, int]:
    """The line and the depth of a tile's element, numbered in the order of memory."""
    return (number // depth, number % depth) if is_along_depth else (number % lines, number // lines)


@hd.kernel
def plain_gemm(sum_type: Any, a: Factor, b: Factor, along_depth: Any, depth: i32, out: Output) -> None:
    thread, own = hd.thread.x(), TILE // _SIDE
    batch, top, left = tile_at(hd.block.x(), out, TILE, TILE, 8)
    row, column = thread // _SIDE, thread % _SIDE
    sums = tuple(tuple(sum_type(0) for _ in range(own)) for _ in range(own))
    with hd.unsafe():
        held = hd.shared_array(sum_type, (2, _STEP, TILE + 4)).unchecked
        for step in range(i32(pieces(depth, _STEP))):
            for side, (factor, origin) in hd.unroll(enumerate(((a, top), (b, left)))):
                for part in hd.unroll(range(0, TILE * _STEP, THREADS)):
                    line, k = _spread(along_depth[side], part + thread, TILE, _STEP)
                    is_inside = (origin + line < factor.extent) & (step * _STEP + k < depth)
                    source = factor.address(batch, origin + line, step * _STEP + k)
                    held[side, k, line] = sum_type(source[0]) if is_inside else 0
            hd.block.sync()
            for k in range(_STEP):
                xs = tuple(held[0, k, row + n * _SIDE] for n in range(own))
                ys = tuple(held[1, k, column + n * _SIDE] for n in range(own))
                sums = tuple(tuple(sums[m][n] + xs[m] * ys[n] for n in range(own)) for m in range(own))
            hd.block.sync()
    for m in hd.unroll(range(own)):
        out.store(sums[m], batch, tuple((top + row + m * _SIDE, left + column + n * _SIDE) for n in range(own)))


@hd.kernel
def copy_factor(source: Factor, target: Factor, along_depth: Any, depth: i32) -> None:
    """Through shared memory, so that both sides are read and written in the order of their memory."""
    across = max(pieces(depth, COPY_TILE), 1)
    batch, tile = divmod(hd.u32(hd.block.x()), max(across * pieces(source.extent, COPY_TILE), 1))
    top, start, type = i32(tile // across) * COPY_TILE, i32(tile % across) * COPY_TILE, target.data.dtype
    with hd.unsafe():
        held = hd.shared_array(type, (COPY_TILE, COPY_TILE + 4 // type.size)).unchecked
        for side, factor in hd.unroll(enumerate((source, target))):
            for part in hd.unroll(range(0, COPY_TILE * COPY_TILE, THREADS)):
                line, k = _spread(along_depth[side], part + hd.thread.x(), COPY_TILE, COPY_TILE)
                is_inside = (top + line < factor.extent) & (start + k < depth)
                if side == 0:
                    held[line, k] = type(factor.element(batch, top + line, start + k)) if is_inside else type(0)
                elif is_inside:
                    factor.address(batch, top + line, start + k)[0] = held[line, k]
            hd.block.sync()
