"""The GEMM for cards that have `cp.async` and `mma.sync`. Both factors run along the depth, in aligned lines."""

from __future__ import annotations

from typing import Any

import heddle as hd
from heddle import i32
from heddle.layout import Layout, Swizzle, compose
from heddle.layout.fragments import accumulator
from heddle.library.matmul.parts import Factor, Output, pieces, tile_at

TILE, SPAN, STAGES, THREADS = hd.const(128), hd.const(128), hd.const(3), hd.const(256)
SHARED_BYTES = STAGES * 2 * TILE * SPAN
_WARP_ROWS, _WARP_COLUMNS, _CHUNK = hd.const(64), hd.const(32), hd.const(16)

# (line, chunk of 16 bytes) to a byte. The eight lines of an `ldmatrix` then lie in different banks.
_STORED = compose(Swizzle(3, 4, 3), Layout((2 * TILE, SPAN // _CHUNK), (SPAN, _CHUNK)))
_SUMS = accumulator("f32", _WARP_ROWS, _WARP_COLUMNS)


@hd.kernel
def ampere_gemm(form: str, sum_type: Any, a: Factor, b: Factor, depth: i32, out: Output) -> None:
    thread, lane, size = hd.thread.x(), hd.warp.lane(), a.data.dtype.size
    batch, top, left = tile_at(hd.block.x(), out, TILE, TILE, 8)
    first_row, first_column = thread // 32 % 2 * _WARP_ROWS, thread // 64 * _WARP_COLUMNS
    steps, down, across = i32(pieces(depth, SPAN // size)), _WARP_ROWS // 16, _WARP_COLUMNS // 8

    with hd.unsafe():

        def stored(step: int, line: int, chunk: int) -> Any:
            return hd.dynamic_shared(hd.u8) + (step % STAGES * (2 * TILE * SPAN) + _STORED(line, chunk))

        def fetch(step: int) -> None:
            start = step * (SPAN // size) + thread % 8 * (_CHUNK // size)
            for factor, origin, base in ((a, top, 0), (b, left, TILE)):
                for part in hd.unroll(range(0, TILE, THREADS // 8)):
                    line = part + thread // 8
                    is_inside = (origin + line < factor.extent) & (start < depth)
                    source = factor.address(batch, origin + line, start) if is_inside else factor.data
                    present = min(depth - start, _CHUNK // size) * size if is_inside else 0
                    hd.cp_async.copy(stored(step, base + line, thread % 8), source, _CHUNK, present)
            hd.cp_async.commit()

        def registers(step: int, line: int, chunk: int) -> Any:
            found = hd.matrix.load(stored(step, line, chunk))
            if size == 4:  # `mma` would cut off the bits that tf32 lacks.
                return tuple(
                    hd.ptx("cvt.rna.tf32.f32 %0, %1;", hd.bitcast(r, hd.f32), result=hd.u32, pure=True) for r in found
                )
            return found

        sums = tuple(tuple(sum_type(0) for _ in range(4)) for _ in range(down * across))
        for step in hd.unroll(range(STAGES - 1)):
            fetch(step)
        for step in range(steps):
            hd.cp_async.wait(STAGES - 2)
            hd.block.sync()
            fetch(step + STAGES - 1)
            for k in hd.unroll(range(0, SPAN // _CHUNK, 2)):
                xs = tuple(registers(step, first_row + 16 * m + lane % 16, k + lane // 16) for m in range(down))
                line, chunk = TILE + first_column + lane // 16 * 8 + lane % 8, k + lane // 8 % 2
                ys = tuple(registers(step, line + 16 * n, chunk) for n in range(across // 2))
                sums = tuple(
                    hd.matrix.mma(form, xs[at % down], ys[at // down // 2][at // down % 2 * 2 :][:2], sums[at])
                    for at in range(down * across)
                )
        hd.cp_async.wait()

    for at in hd.unroll(range(down * across)):
        elements = tuple((n % 2, n // 2 + at % down * 2, at // down) for n in range(4))
        places = ((_SUMS.row_of(lane, element), _SUMS.column_of(lane, element)) for element in elements)
        out.store(sums[at], batch, tuple((top + first_row + r, left + first_column + c) for r, c in places))
