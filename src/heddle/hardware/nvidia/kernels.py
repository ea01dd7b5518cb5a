"""Generates a GEMM in SASS. Every address in it comes from a layout.

It takes `(a, b, c, m, n, k)`, and stores `a @ b.T` in `c`. The factors are halves, and all three lie row by row.
"""

from __future__ import annotations

from itertools import product

from heddle.hardware.listing import Listing, staging_bytes
from heddle.hardware.nvidia.program import RESERVED_SHARED_BYTES
from heddle.layout import Layout, Swizzled
from heddle.layout.fragments import MMA
from heddle.layout.tiles import Access, Tile

ACCESSES = [Access("st.b128", "rows"), Access("ldmatrix.x4", "l%16, l/16*8")]
_MMA = MMA["m16n8k16.row.col.f32.f16.f16.f32"]
_SIDE, _CHUNK, _MOST_STAGING_BYTES = 16, 8, 64 << 10
_FACTORS, _RESULT, _N, _K = ("c[0x0][0x210]", "c[0x0][0x218]"), "c[0x0][0x220]", "c[0x0][0x22c]", "c[0x0][0x230]"
# The row and the column of the eight halves that a lane gives LDSM, so that it loads one A, or two Bs.
_LINES = ((Layout(16), Layout((16, 2), (0, 8))), (Layout((8, 2, 2), (1, 0, 8)), Layout((8, 2), (0, 8))))


def staged_tile(warps_across: int) -> Tile:
    return Tile(_SIDE * warps_across**2, _SIDE * warps_across, 2)


class _Kernel(Listing):
    def __init__(self) -> None:
        super().__init__("R", 0)

    def constant(self, number: int) -> str:
        return self.computed("MOV {}, {:#x}", number) if number else "RZ"

    def shift_right(self, register: str, bits: int) -> str:
        return self.computed("SHF.R.U32.HI {}, RZ, {:#x}, {}", bits, register)

    def masked(self, register: str, mask: int) -> str:
        return self.computed("LOP3.LUT {}, {}, {:#x}, RZ, 0xc0, !PT", register, mask)

    def exclusive_or(self, first: str, second: str) -> str:
        return self.computed("LOP3.LUT {}, {}, {}, RZ, 0x3c, !PT", first, second)

    def multiply_add(self, register: str, factor: int, addend: str) -> str:
        if (factor, addend) == (1, "RZ"):
            return register
        return self.computed("IMAD {}, {}, {:#x}, {}", register, factor, addend)

    def pointer(self, base: str, row: str, width: str, column: str, element_bytes: int) -> int:
        index, pair = self.computed("IMAD {}, {}, {}, {}", row, width, column), self.reserve(2)
        self.emit(f"IMAD.WIDE.U32 R{pair}, {index}, {self.constant(element_bytes)}, {base}")
        return pair


def staged(name: str, warps_across: int, layout: Layout | Swizzled) -> str:
    """With two warps across, each has 32x32 of C. The sizes must be whole tiles."""
    kernel, tile, each = _Kernel(), staged_tile(warps_across), range(warps_across)
    size, threads = staging_bytes(tile, layout, ACCESSES, _MOST_STAGING_BYTES), 32 * warps_across**2

    def shared(side: int, row: str, column: str) -> str:
        return f"[{kernel.address(layout, row, column, 2)}+{RESERVED_SHARED_BYTES + side * size:#x}]"

    thread, *blocks = (kernel.computed("S2R {}, {}", name) for name in ("SR_TID.X", "SR_CTAID.Y", "SR_CTAID.X"))
    corners = [kernel.multiply_add(block, tile.rows, "RZ") for block in blocks]
    kernel.note(f"Each thread copies runs of eight halves of A and of B into {layout}.")
    across, copies = tile.columns // _CHUNK, []
    first, column = (kernel.index(Layout((across, threads // across), step), thread) for step in ((0, 1), (_CHUNK, 0)))
    for side, top in product(range(2), range(0, tile.rows, threads // across)):
        row = kernel.plus(first, top)
        source = kernel.pointer(_FACTORS[side], kernel.multiply_add(row, 1, corners[side]), _K, column, 2)
        copies.append((source, kernel.reserve(4), shared(side, row, column)))

    kernel.note("Where each lane points LDSM.")
    warps, stride, loads = (32, warps_across, warps_across), _SIDE * warps_across, {}
    starts = [kernel.index(Layout(warps, strides), thread) for strides in ((0, 0, stride), (0, stride, 0))]
    for k, side, i in product(range(0, tile.columns, _SIDE), range(2), each):
        row, column = kernel.index(_LINES[side][0], thread, starts[side]), kernel.index(_LINES[side][1], thread)
        loads[k, side, i] = shared(side, kernel.plus(row, _SIDE * i), kernel.plus(column, k)), kernel.reserve(4)
    sums = {(i, j): kernel.reserve(4) for i in each for j in range(2 * warps_across)}
    kernel.emit(*(f"CS2R R{first + n}, SRZ" for first in sums.values() for n in (0, 2)))
    left_over = kernel.computed("MOV {}, {}", _K)
    kernel.emit(*(f"LDG.E.128 R{held}, [R{source}.64]" for source, held, _ in copies))

    kernel.note("Store this step's tiles, and fetch the next step's while these are multiplied.")
    kernel.emit("step:", *(f"STS.128 {place}, R{held}" for _, held, place in copies))
    kernel.emit(f"IADD3 {left_over}, {left_over}, -{tile.columns:#x}, RZ", f"ISETP.GT.AND P0, PT, {left_over}, RZ, PT")
    for source, held, _ in copies:
        kernel.emit(
            f"IADD3 R{source}, P1, R{source}, {2 * tile.columns:#x}, RZ",
            f"IADD3.X R{source + 1}, R{source + 1}, RZ, RZ, P1, !PT",
            f"@P0 LDG.E.128 R{held}, [R{source}.64]",
        )
    kernel.emit("BAR.SYNC 0x0", *(f"LDSM.16.M88.4 R{fragment}, {place}" for place, fragment in loads.values()))
    for k, ((i, j), first_sum) in product(range(0, tile.columns, _SIDE), sums.items()):
        a, b = loads[k, 0, i][1], loads[k, 1, j // 2][1] + j % 2 * _MMA.b.registers
        kernel.emit(f"HMMA.16816.F32 R{first_sum}, R{a}, R{b}, R{first_sum}")
    kernel.emit("BAR.SYNC 0x0", "@P0 BRA step")

    kernel.note("Each lane stores its pairs of C.")
    rows, columns = _MMA.d.row_of, _MMA.d.column_of
    top_row, left = (
        kernel.index(places.modes[0], thread, kernel.multiply_add(start, 1, corner))
        for places, start, corner in zip((rows, columns), starts, corners, strict=True)
    )
    for i, e in product(each, (0, 2)):
        target = kernel.pointer(_RESULT, kernel.plus(top_row, _SIDE * i + rows(0, e)), _N, left, 4)
        kernel.emit(*(f"STG.E.64 [R{target}.64+{32 * j:#x}], R{sums[i, j] + e}" for j in range(2 * warps_across)))
    kernel.emit("EXIT")
    return "\n".join([f".kernel {name}", f".shared {2 * size}", *kernel.lines, ""])
