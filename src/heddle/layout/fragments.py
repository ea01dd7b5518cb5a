"""Which element of a matrix each lane holds in the tensor-core instructions.

The sources are the PTX manual ("Matrix Fragments") and AMD's CDNA 2 and 3 instruction set manuals.
This is the one table of these maps: the reader of PTX and the CPU engines work from it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from heddle.layout.layout import Layout

ELEMENT_BITS = {
    **{"b1": 1, "s4": 4, "u4": 4},
    **dict.fromkeys(("s8", "u8", "e4m3", "e5m2", "fp8", "bf8"), 8),
    **dict.fromkeys(("b16", "f16", "bf16"), 16),
    **dict.fromkeys(("tf32", "f32", "s32"), 32),
    "f64": 64,
}


class Place(NamedTuple):
    row: int
    column: int
    matrix: int = 0
    """Some instructions work on several matrices at once."""


@dataclass(frozen=True)
class Fragment:
    """`layout` maps (lane, element) to `row + rows * (column + columns * matrix)`.

    A lane's elements fill its registers in order, from the low bits up.
    """

    type: str
    rows: int
    columns: int
    layout: Layout

    @property
    def bits(self) -> int:
        return ELEMENT_BITS[self.type]

    @property
    def lanes(self) -> int:
        return self.layout.modes[0].size

    @property
    def elements(self) -> int:
        return self.layout.modes[1].size

    @property
    def elements_a_register(self) -> int:
        return max(32 // self.bits, 1)

    @property
    def registers(self) -> int:
        return self.elements // self.elements_a_register

    def place(self, lane: int, element: int) -> Place:
        rest, row = divmod(self.layout(lane, element), self.rows)
        return Place(row, rest % self.columns, rest // self.columns)

    @cached_property
    def row_of(self) -> Layout:
        """From (lane, element) to the row alone."""
        return self.layout.with_strides(lambda step: step % self.rows)

    @cached_property
    def column_of(self) -> Layout:
        return self.layout.with_strides(lambda step: step // self.rows % self.columns)

    @cached_property
    def holders(self) -> dict[Place, tuple[int, int]]:
        """The lane and the element at each place."""
        return {self.place(*holder): holder for holder in product(range(self.lanes), range(self.elements))}


@dataclass(frozen=True)
class Mma:
    """D = A B + C, where A has `m` rows and `k` columns, and B has `k` rows and `n` columns."""

    a: Fragment
    b: Fragment
    c: Fragment
    d: Fragment


@cache
def fragment_a(type: str, m: int, k: int) -> Fragment:
    """Four neighbouring lanes share a row. More than 16 rows are several operands, one below the other."""
    run, tile = max(32 // ELEMENT_BITS[type], 1), min(m, 16)
    elements = (run, tile // 8, k // (4 * run), m // tile)
    return Fragment(type, m, k, Layout(((4, 8), elements), ((run * m, 1), (m, 8, 4 * run * m, 16))))


@cache
def fragment_b(type: str, k: int, n: int) -> Fragment:
    """Four neighbouring lanes share a column. More than eight columns are several operands, side by side."""
    run = max(32 // ELEMENT_BITS[type], 1)
    return Fragment(type, k, n, Layout(((4, 8), (run, k // (4 * run), n // 8)), ((run, k), (1, 4 * run, 8 * k))))


@cache
def accumulator(type: str, m: int, n: int) -> Fragment:
    return Fragment(type, m, n, Layout(((4, 8), (2, m // 8, n // 8)), ((2 * m, 1), (m, 8, 8 * m))))


def matrix_rows(count: int, transposed: bool) -> Fragment:
    """What `ldmatrix` and `stmatrix` move. Lane `8 * matrix + row` gives the address of that row."""
    strides = ((2, 8), (1, 64)) if transposed else ((16, 1), (8, 64))
    return Fragment("b16", 8, 8, Layout(((4, 8), (2, count)), strides))


SIMDGROUP_MATRIX = Fragment("f32", 8, 8, Layout(((2, 4, 2, 2), 2), ((16, 1, 32, 4), 8)))
"""Each operand of Metal's `simdgroup_multiply_accumulate`. Apple does not document it; MLX relies on it."""

# Volta's m8n8k4 is four products, each by two sets of four lanes that lie 16 apart.
_QUAD_PAIRS = (4, 4, 2)
_VOLTA_A = {
    "row": Fragment("f16", 8, 4, Layout((_QUAD_PAIRS, 4), ((1, 32, 4), 8))),
    "col": Fragment("f16", 8, 4, Layout((_QUAD_PAIRS, 4), ((8, 32, 4), 1))),
}
_VOLTA_B = {
    "row": Fragment("f16", 4, 8, Layout((_QUAD_PAIRS, 4), ((1, 32, 16), 4))),
    "col": Fragment("f16", 4, 8, Layout((_QUAD_PAIRS, 4), ((4, 32, 16), 1))),
}
_VOLTA_ACCUMULATORS = (
    Fragment("f16", 8, 8, Layout((_QUAD_PAIRS, 8), ((1, 64, 4), 8))),
    Fragment("f32", 8, 8, Layout((((2, 2), 4, 2), (2, 2, 2)), (((1, 16), 64, 4), (8, 2, 32)))),
)

_FAMILIES = (  # The types of A and B, those of C and D, and each (m, k).
    ("f16", "f16 f32", ((16, 8), (16, 16))),
    ("bf16", "f32", ((16, 8), (16, 16))),
    ("tf32", "f32", ((16, 4), (16, 8))),
    ("e4m3 e5m2", "f16 f32", ((16, 16), (16, 32))),
    ("f64", "f64", ((8, 4), (16, 4), (16, 8), (16, 16))),
    ("s8 u8", "s32", ((8, 16), (16, 16), (16, 32))),
    ("s4 u4", "s32", ((8, 32), (16, 32), (16, 64))),
    ("b1", "s32", ((8, 128), (16, 128), (16, 256))),
)

MMA: dict[str, Mma] = {
    f"m{m}n8k{k}.row.col.{d}.{a}.{b}.{c}": Mma(
        fragment_a(a, m, k), fragment_b(b, k, 8), accumulator(c, m, 8), accumulator(d, m, 8)
    )
    for factors, sums, shapes in _FAMILIES
    for m, k in shapes
    for a, b in product(factors.split(), repeat=2)
    for c, d in product(sums.split(), repeat=2)
} | {
    f"m8n8k4.{a}.{b}.{sums.type}.f16.f16.{sums.type}": Mma(_VOLTA_A[a], _VOLTA_B[b], sums, sums)
    for a, b, sums in product(_VOLTA_A, _VOLTA_B, _VOLTA_ACCUMULATORS)
}
"""Each `mma.sync`, by its shape, the orders of A and B, and the types of D, A, B and C."""


def warpgroup_a(type: str) -> Fragment:
    """Each of four warps has 16 rows of 32 bytes, as in `mma`."""
    run = 32 // ELEMENT_BITS[type]
    return Fragment(type, 64, 8 * run, Layout(((4, 8, 4), (run, 2, 2)), ((64 * run, 1, 16), (64, 8, 256 * run))))


def warpgroup_accumulator(type: str, n: int) -> Fragment:
    return Fragment(type, 64, n, Layout(((4, 8, 4), (2, 2, n // 8)), ((128, 1, 16), (64, 8, 512))))


class Wgmma(NamedTuple):
    """D = A B + D, by the 128 threads of a warpgroup. B is always in shared memory, and A may be."""

    n: int
    d_type: str
    a_type: str
    b_type: str

    @property
    def a(self) -> Fragment:
        return warpgroup_a(self.a_type)

    @property
    def d(self) -> Fragment:
        return warpgroup_accumulator(self.d_type, self.n)


_WARPGROUP_FAMILIES = (("f16", "f16 f32"), ("bf16", "f32"), ("tf32", "f32"), ("e4m3 e5m2", "f16 f32"), ("s8 u8", "s32"))

WGMMA: dict[str, Wgmma] = {
    f"m64n{n}k{256 // ELEMENT_BITS[a]}.{d}.{a}.{b}": Wgmma(n, d, a, b)
    for factors, sums in _WARPGROUP_FAMILIES
    for a, b in product(factors.split(), repeat=2)
    for d in sums.split()
    for n in range(8, 257, 8)
    if d != "s32" or n < 32 or n % 16 == 0
}
"""Each `wgmma.mma_async`, by its shape and the types of D, A and B."""


def _mfma(side: int, k: int, d_type: str, a_type: str, b_type: str) -> Mma:
    """A wave's 64 lanes go along a side, and then again further along the depth, or down the result."""
    groups = 64 // side
    lanes, run = (side, groups), k // groups
    a = Fragment(a_type, side, k, Layout((lanes, run), ((1, run * side), side)))
    b = Fragment(b_type, k, side, Layout((lanes, run), ((k, run), 1)))
    rows = 1 if d_type == "f64" else 4
    held = Layout((lanes, (rows, side // groups // rows)), ((side, rows), (1, rows * groups)))
    sums = Fragment(d_type, side, side, held)
    return Mma(a, b, sums, sums)


_FP8_PAIRS = [(f"_{a}_{b}", a, b) for a, b in product(("fp8", "bf8"), repeat=2)]
_MFMA_FAMILIES = {  # The name's end, the types of A and B, that of C and D, and the depth of 16x16.
    "gfx90a": [
        *[(end, type, type, "f32", k) for end, type, k in (("f32", "f32", 4), ("f16", "f16", 16))],
        *[(end, "bf16", "bf16", "f32", k) for end, k in (("bf16", 8), ("bf16_1k", 16))],
        ("i8", "s8", "s8", "s32", 16),
        ("f64", "f64", "f64", "f64", 4),
    ],
    "gfx942": [
        *[(f"_{type}", type, type, "f32", k) for type, k in (("f32", 4), ("f16", 16), ("bf16", 16))],
        *[(*pair, "f32", 32) for pair in _FP8_PAIRS],
        ("_xf32", "tf32", "tf32", "f32", 8),
        ("_i8", "s8", "s8", "s32", 32),
        ("_f64", "f64", "f64", "f64", 4),
    ],
}

MFMA: dict[str, dict[str, Mma]] = {
    processor: {
        f"v_mfma_{d.replace('s', 'i')}_{side}x{side}x{k}{end}": _mfma(side, k, d, a, b)
        for end, a, b, d, depth in families
        for side, k in ((16, depth), (32, depth // 2))
        if side == 16 or d != "f64"
    }
    for processor, families in _MFMA_FAMILIES.items()
}
"""AMD's dense instructions of one block, by processor and name."""
