"""The GEMM for the CPU, after Goto and van de Geijn, "Anatomy of High-Performance Matrix Multiplication" (2008).

A block is one warp, and so one worker running vectors. It takes a large tile of the output at a time. For each stretch
of the depth it packs A's lines, and then B's a few strips at a time, so that those stay in the second-level cache. A
few rows by one strip of sums stay in registers: each lane has a column, and A's elements are broadcast.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import heddle as hd
from heddle import i32, u32
from heddle.library.matmul.parts import Factor, Output, pieces, tile_at

LANES, MOST_ROWS, MOST_COLUMNS = hd.const(32), hd.const(1056), hd.const(1024)


class Blocking(NamedTuple):
    rows: hd.Const[int]
    """In registers."""
    depth: hd.Const[int]
    """Of a stretch."""
    columns: hd.Const[int]
    """Of B, packed at a time."""
    cuts_to_tf32: hd.Const[bool]
    """As a tensor core does, which ignores the low bits of a factor."""


@hd.device
def scratch_elements(blocking: Blocking) -> int:
    """For each worker."""
    return (MOST_ROWS + blocking.columns) * blocking.depth + MOST_ROWS * MOST_COLUMNS


@hd.kernel
def cpu_gemm(
    blocking: Blocking,
    a: Factor,
    b: Factor,
    along_depth: Any,
    depth: i32,
    tile: Any,
    tiles: u32,
    out: Output,
    scratch: Any,
) -> None:
    lane, number = hd.thread.x(), u32(hd.block.x())
    lines = scratch + hd.i64(number) * scratch_elements(blocking)
    strips = lines + MOST_ROWS * blocking.depth
    totals = strips + blocking.columns * blocking.depth
    with hd.unsafe():
        while number < tiles:
            batch, top, left = tile_at(number, out, tile[0], tile[1], 4)
            rows, columns = min(tile[0], out.rows - top), min(tile[1], out.columns - left)
            groups, stretches = i32(pieces(rows, blocking.rows)), max(i32(pieces(depth, blocking.depth)), 1)
            for stretch in range(stretches):
                start = stretch * blocking.depth
                length, kept = min(blocking.depth, depth - start), totals + lane
                hd.block.sync()
                _pack(
                    blocking,
                    a,
                    along_depth[0],
                    batch,
                    top,
                    rows,
                    start,
                    length,
                    lines,
                    lambda line, k: line * blocking.depth + k,
                )
                for first in range(0, columns, blocking.columns):
                    width = min(blocking.columns, columns - first)
                    hd.block.sync()
                    _pack(
                        blocking, b, along_depth[1], batch, left + first, width, start, length, strips,
                        lambda line, k: (line // LANES * blocking.depth + k) * LANES + line % LANES,
                    )  # fmt: skip
                    hd.block.sync()
                    for group in range(groups):
                        for strip in range(i32(pieces(width, LANES))):
                            x = lines + group * (blocking.rows * blocking.depth)
                            sums = _multiply(blocking, x, strips + (strip * (blocking.depth * LANES) + lane), length)
                            if stretch > 0:
                                sums = tuple(sums[n] + kept[n * LANES] for n in range(blocking.rows))
                            for n in hd.unroll(range(blocking.rows)):
                                kept[n * LANES] = sums[n]
                            if stretch == stretches - 1:
                                row, column = group * blocking.rows, left + first + strip * LANES + lane
                                for n in range(min(blocking.rows, rows - row)):
                                    out.store((kept[n * LANES],), batch, ((top + row + n, column),))
                            kept += blocking.rows * LANES * (stretches > 1)
            number += u32(hd.grid.size_x())


@hd.device
def _pack(
    blocking: Blocking,
    factor: Factor,
    is_along_depth: bool,
    batch: int,
    first: int,
    count: int,
    start: int,
    length: int,
    packed: Any,
    at: Any,
) -> None:
    """Lanes follow the factor's memory. What lies past `count` keeps stale numbers, whose sums are never stored."""
    lane = hd.thread.x()
    with hd.unsafe():
        for outer in range(count if is_along_depth else length):
            for part in range(i32(pieces(length if is_along_depth else count, LANES))):
                inner = part * LANES + lane
                line, k = (outer, inner) if is_along_depth else (inner, outer)
                if (line < count) & (k < length):
                    element = packed.dtype(factor.element(batch, first + line, start + k))
                    if blocking.cuts_to_tf32:
                        element = hd.bitcast(hd.bitcast(element, u32) >> 13 << 13, hd.f32)
                    packed[at(line, k)] = element


@hd.device
def _multiply(blocking: Blocking, lines: Any, strip: Any, length: int) -> Any:
    sums = tuple(lines.dtype(0) for _ in range(blocking.rows))
    with hd.unsafe():
        for k in range(length):
            x, y = lines + k, (strip + hd.i64(k) * LANES)[0]
            sums = tuple(sums[n] + x[n * blocking.depth] * y for n in range(blocking.rows))
    return sums
