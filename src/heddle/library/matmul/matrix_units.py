"""The GEMM for the matrix units of Vulkan and Metal. Both factors are halves along the depth, in aligned lines.

Four warps each keep a tile of sums, in whatever way the device likes; `backend/shader/abi.py` says what they can do
with it. The sums reach the epilogue through shared memory, where the factors were.
"""

from __future__ import annotations

import heddle as hd
from heddle import i32
from heddle.backend.shader import abi
from heddle.language.primitives import intrinsic
from heddle.library.matmul.parts import Factor, Output, pieces, tile_at

ROWS, COLUMNS, THREADS = hd.const(2 * abi.TILE_ROWS), hd.const(2 * abi.TILE_COLUMNS), hd.const(128)
SHARED_BYTES = ROWS * abi.SUMS_PITCH
_DEPTH, _PITCH, _SUMS_PITCH = hd.const(abi.TILE_DEPTH), hd.const(abi.TILE_PITCH), hd.const(abi.SUMS_PITCH)
_CHUNK, _CHUNKS, _HALF = hd.const(16), hd.const(4), hd.const(2)


@hd.kernel
def tiled_gemm(a: Factor, b: Factor, depth: i32, out: Output) -> None:
    thread = hd.thread.x()
    batch, top, left = tile_at(hd.block.x(), out, ROWS, COLUMNS, 16)
    first_row, first_column = thread // 32 % 2 * (ROWS // 2), thread // 64 * (COLUMNS // 2)

    with hd.unsafe():
        held = hd.dynamic_shared(hd.u8)
        own_rows, own_columns = held + first_row * _PITCH, held + (ROWS + first_column) * _PITCH
        intrinsic("llvm.heddle.clear.tile", None)
        for step in range(i32(pieces(depth, _DEPTH))):
            start = step * _DEPTH + thread % _CHUNKS * (_CHUNK // _HALF)
            present = min(depth - start, _CHUNK // _HALF) * _HALF
            is_whole = (top + ROWS <= a.extent) & (left + COLUMNS <= b.extent) & (step * _DEPTH + _DEPTH <= depth)
            for checks in hd.unroll((False, True)):
                if is_whole != checks:
                    for factor, origin, base, lines in ((a, top, 0, ROWS), (b, left, ROWS, COLUMNS)):
                        for part in hd.unroll(range(0, lines, THREADS // _CHUNKS)):
                            line = part + thread // _CHUNKS
                            is_inside = not checks or (origin + line < factor.extent) & (start < depth)
                            source = factor.address(batch, origin + line, start) if is_inside else factor.data
                            target = held + ((base + line) * _PITCH + thread % _CHUNKS * _CHUNK)
                            hd.cp_async.copy(target, source, _CHUNK, (present if is_inside else 0) if checks else None)
            hd.cp_async.commit()
            hd.cp_async.wait()
            hd.block.sync()
            intrinsic("llvm.heddle.multiply.tile", None, own_rows.shared_address, own_columns.shared_address)
            hd.block.sync()
        intrinsic("llvm.heddle.store.tile", None, (held + (first_row * _SUMS_PITCH + first_column * 4)).shared_address)
        hd.block.sync()
        sums = hd.dynamic_shared(hd.f32)
        for first in range(0, ROWS, 4):
            rows = tuple(first + n for n in range(4))
            values = tuple(sums[row * COLUMNS + thread] for row in rows)
            out.store(values, batch, tuple((top + row, left + thread) for row in rows))
