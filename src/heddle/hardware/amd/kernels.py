"""Generates MFMA kernels. Every address in them comes from a layout.

Each takes `(a, b, c, m, n, k)`, and stores `a @ b.T` in `c`. The factors are halves, and all three lie row by row.
"""

from __future__ import annotations

from itertools import product
from pathlib import Path
from string import Template

from heddle.hardware.amd.processors import LANES, LDS_BYTES, Processor
from heddle.hardware.listing import Listing, staging_bytes
from heddle.layout import Layout, Swizzled
from heddle.layout.fragments import MFMA
from heddle.layout.tiles import Access, Tile

SIDE = DEPTH = 16
ACCESSES = [Access("ds_write_b64", "rows"), Access("ds_read_b64", "l%16, l/16*4")]
_THREAD, _GROUP_X, _GROUP_Y, _FACTORS, _RESULT = "v0", "s2", "s3", ("s[4:5]", "s[6:7]"), "s[8:9]"
_EXTENTS, _K, _START, _CONSTANT, _MASK = ("s12", "s13"), "s14", "s15", "s16", "s[10:11]"
_SCALARS, _RESERVED_SCALARS = 17, 6
_CHUNK = 4
"""The halves that a lane moves at once, which are those it gives an MFMA."""


def staged_tile(waves_across: int) -> Tile:
    return Tile(SIDE * waves_across**2, DEPTH, 2)


def _span(first: int, count: int) -> str:
    return f"v[{first}:{first + count - 1}]"


class _Kernel(Listing):
    def __init__(self, processor: Processor) -> None:
        super().__init__("v", 1)
        self.processor, self.mfma = processor, MFMA[processor.name][processor.f16_mfma]
        self.emit(
            "s_load_dwordx4 s[4:7], s[0:1], 0",
            f"s_load_dwordx2 {_RESULT}, s[0:1], 16",
            "s_load_dwordx2 s[12:13], s[0:1], 24",
            f"s_load_dword {_K}, s[0:1], 32",
            "s_waitcnt lgkmcnt(0)",
        )

    def constant(self, number: int) -> str:
        return self.computed("v_mov_b32 {}, {}", number)

    def shift_right(self, register: str, bits: int) -> str:
        return self.computed("v_lshrrev_b32 {}, {}, {}", bits, register)

    def masked(self, register: str, mask: int) -> str:
        return self.computed("v_and_b32 {}, {}, {}", mask, register)

    def exclusive_or(self, first: str, second: str) -> str:
        return self.computed("v_xor_b32 {}, {}, {}", first, second)

    def multiply_add(self, register: str, factor: int, addend: str) -> str:
        if factor & factor - 1 == 0:
            return self.computed("v_lshl_add_u32 {}, {}, {}, {}", register, factor.bit_length() - 1, addend)
        return self.computed("v_mad_u32_u24 {}, {}, {}, {}", register, self.constant(factor), addend)

    def offset(self, row: str, width: str, column: str, element_bytes: int) -> str:
        start = self.computed("v_mul_lo_u32 {}, {}, {}", row, width)
        return self.computed("v_add_lshl_u32 {}, {}, {}, {}", start, column, element_bytes.bit_length() - 1)

    def only_inside(self, row: str, rows: str, column: str, columns: str) -> None:
        self.emit(
            f"v_cmp_gt_u32 {_MASK}, {rows}, {row}",
            f"v_cmp_gt_u32 vcc, {columns}, {column}",
            f"s_and_b64 exec, vcc, {_MASK}",
        )

    def multiply(self, sums: int, a: int, b: int, addend: str | None = None) -> None:
        self.emit(
            f"{self.processor.f16_mfma} {_span(sums, 4)}, {_span(a, 2)}, {_span(b, 2)}, {addend or _span(sums, 4)}"
        )

    def store(self, tiles: dict[tuple[int, int], int], top: str, left: str) -> None:
        self.note("Each lane stores its part of C. Finding where takes long enough for the last product to drain.")
        rows, columns = self.mfma.d.row_of, self.mfma.d.column_of
        top, left = self.index(rows.modes[0], _THREAD, top), self.index(columns.modes[0], _THREAD, left)
        stores = []
        for ((i, j), sums), e in product(tiles.items(), range(self.mfma.d.elements)):
            row, column = self.plus(top, SIDE * i + rows(0, e)), self.plus(left, SIDE * j + columns(0, e))
            stores.append((row, column, f"{self.offset(row, _EXTENTS[1], column, 4)}, v{sums + e}"))
        for row, column, operands in stores:
            self.only_inside(row, _EXTENTS[0], column, _EXTENTS[1])
            self.emit(f"global_store_dword {operands}, {_RESULT}", "s_mov_b64 exec, -1")
        self.emit("s_endpgm")

    def text(self, name: str, threads: int, lds_bytes: int) -> str:
        return Template(Path(__file__).with_name("descriptor.s").read_text()).substitute(
            {"name": name, "processor": self.processor.name, "threads": threads, "lds_bytes": lds_bytes},
            code="\n".join(self.lines),
            vectors=self.reserve(4),
            scalars=_SCALARS,
            all_scalars=_SCALARS + _RESERVED_SCALARS,
        )


def single_tile(processor: Processor) -> str:
    """16x16x16, by one wave, whose lanes load their fragments straight from global memory."""
    kernel = _Kernel(processor)
    a, b, factors = kernel.mfma.a, kernel.mfma.b, []
    for base, line, depth in zip(_FACTORS, (a.row_of, b.column_of), (a.column_of, b.row_of), strict=True):
        kernel.note(f"A lane's line is {line.modes[0]}, and its first k is {depth.modes[0]}.")
        offset = kernel.offset(kernel.index(line.modes[0], _THREAD), _K, kernel.index(depth.modes[0], _THREAD), 2)
        factors.append(kernel.reserve(2))
        kernel.emit(f"global_load_dwordx2 {_span(factors[-1], 2)}, {offset}, {base}")
    kernel.emit("s_waitcnt vmcnt(0)")
    kernel.multiply(sums := kernel.reserve(4), factors[0], factors[1], "0")
    kernel.store({(0, 0): sums}, kernel.constant(0), kernel.constant(0))
    return kernel.text("tile", LANES, 0)


def staged(name: str, processor: Processor, waves_across: int, layout: Layout | Swizzled, is_aligned: bool) -> str:
    """Tiles pass through two LDS buffers in turn, so one barrier serves a step. Zeros pad ragged edges.

    With two waves across, each has 2x2 MFMAs. `is_aligned` promises that `k` is a multiple of 4.
    """
    kernel, tile, each = _Kernel(processor), staged_tile(waves_across), range(waves_across)
    size = staging_bytes(tile, layout, ACCESSES, LDS_BYTES // 4)
    kernel.note(f"Each thread copies four halves of A and of B into {layout}.")
    row, column = (kernel.index(Layout((4, tile.rows), stride), _THREAD) for stride in ((0, 1), (_CHUNK, 0)))
    corners = [kernel.multiply_add(group, tile.rows, kernel.constant(0)) for group in (_GROUP_Y, _GROUP_X)]
    fetch = _Fetch(kernel, [kernel.multiply_add(row, 1, corner) for corner in corners], column, is_aligned)
    written = kernel.computed("v_mov_b32 {}, {}", kernel.address(layout, row, column, 2))

    kernel.note("Where each lane finds its fragments.")
    waves, stride, a, b = (LANES, waves_across, waves_across), SIDE * waves_across, kernel.mfma.a, kernel.mfma.b
    starts, read = [kernel.index(Layout(waves, strides), _THREAD) for strides in ((0, 0, stride), (0, stride, 0))], {}
    for side, (line, depth) in enumerate(((a.row_of, a.column_of), (b.column_of, b.row_of))):
        first, k = kernel.index(line.modes[0], _THREAD, starts[side]), kernel.index(depth.modes[0], _THREAD)
        for i in each:
            address = kernel.address(layout, kernel.plus(first, SIDE * i), k, 2)
            read[side, i] = kernel.computed("v_add_u32 {}, {}, {}", side * size, address), kernel.reserve(2)
    sums = {(i, j): kernel.reserve(4) for i in each for j in each}
    kernel.emit(*(f"v_mov_b32 v{first + e}, 0" for first in sums.values() for e in range(4)), f"s_mov_b32 {_START}, 0")
    fetch.start()

    kernel.note("Store this step's tiles, and fetch the next step's while these are multiplied.")
    kernel.emit(".Lstep:")
    for side, chunk in enumerate(fetch.finish()):
        kernel.emit(f"ds_write_b64 {written}, {_span(chunk, 2)} offset:{side * size}")
    kernel.emit(f"s_add_u32 {_START}, {_START}, {DEPTH}")
    fetch.start()
    kernel.emit("s_waitcnt lgkmcnt(0)", "s_barrier")
    kernel.emit(*(f"ds_read_b64 {_span(fragment, 2)}, {address}" for address, fragment in read.values()))
    kernel.emit(*(f"v_xor_b32 {at}, {2 * size}, {at}" for at in (written, *(at for at, _ in read.values()))))
    kernel.emit("s_waitcnt lgkmcnt(0)")
    for (i, j), first_sum in sums.items():
        kernel.multiply(first_sum, read[0, i][1], read[1, j][1])
    kernel.emit(f"s_cmp_lt_u32 {_START}, {_K}", "s_cbranch_scc1 .Lstep")
    kernel.store(sums, *(kernel.multiply_add(start, 1, corner) for start, corner in zip(starts, corners, strict=True)))
    return kernel.text(name, LANES * waves_across**2, 4 * size)


class _Fetch:
    """Loads a thread's chunks of A and B: whole if rows are aligned, and otherwise a half at a time."""

    def __init__(self, kernel: _Kernel, rows: list[str], column: str, is_aligned: bool) -> None:
        self.kernel, self.rows, self.is_aligned = kernel, rows, is_aligned
        self.columns = [kernel.plus(column, e) for e in range(1 if is_aligned else _CHUNK)]
        self.offsets = [kernel.offset(row, _K, column, 2) for row in rows]
        self.words = 2 if is_aligned else _CHUNK
        self.chunks, self.address = [kernel.reserve(self.words) for _ in rows], kernel.reserve()

    def start(self) -> None:
        kernel = self.kernel
        kernel.emit(f"s_max_u32 {_CONSTANT}, {_K}, {_START}", f"s_sub_u32 {_CONSTANT}, {_CONSTANT}, {_START}")
        for row, extent, offset, chunk, base in zip(
            self.rows, _EXTENTS, self.offsets, self.chunks, _FACTORS, strict=True
        ):
            kernel.emit(*(f"v_mov_b32 v{chunk + n}, 0" for n in range(self.words)))
            kernel.emit(f"v_lshl_add_u32 v{self.address}, {_START}, 1, {offset}")
            for e, column in enumerate(self.columns):
                kernel.only_inside(row, extent, column, _CONSTANT)
                load = f"dwordx2 {_span(chunk, 2)}" if self.is_aligned else f"ushort v{chunk + e}"
                kernel.emit(f"global_load_{load}, v{self.address}, {base} offset:{2 * e}", "s_mov_b64 exec, -1")

    def finish(self) -> list[int]:
        self.kernel.emit("s_waitcnt vmcnt(0)")
        for chunk, n in () if self.is_aligned else product(self.chunks, range(2)):
            self.kernel.emit(f"v_lshl_or_b32 v{chunk + n}, v{chunk + 2 * n + 1}, 16, v{chunk + 2 * n}")
        return self.chunks
