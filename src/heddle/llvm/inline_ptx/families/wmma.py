"""`wmma`, as `mma` on tiles of its fragments.

PTX leaves the lane maps open. These are the maps of cards since Ampere, which some programs rely on: tiles of
`mma`'s fragments side by side, and for `m8n32k16` those of the transposed product.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from heddle.ir.builder import Builder
from heddle.ir.nodes import Const, Value
from heddle.ir.types import I32, integer
from heddle.layout.fragments import MMA, Fragment, Place, accumulator, fragment_a, fragment_b
from heddle.llvm.inline_ptx.families import matrices
from heddle.llvm.inline_ptx.families.matrices import FACTORS, MODES, SUMS, read_fragment, registers, spelling
from heddle.llvm.inline_ptx.instruction import Instruction
from heddle.llvm.inline_ptx.syntax import Operand
from heddle.llvm.inline_ptx.table import performs
from heddle.llvm.inline_ptx.types import U32, PtxType, join


class _Shape(NamedTuple):
    m: int
    n: int
    k: int
    factors: str
    is_transposed: bool = False


_SHAPES = {
    "m16n16k16": _Shape(16, 16, 16, "f16 bf16 s8 u8"),
    "m32n8k16": _Shape(32, 8, 16, "f16 bf16 s8 u8"),
    "m8n32k16": _Shape(32, 8, 16, "f16 bf16 s8 u8", is_transposed=True),
    "m16n16k8": _Shape(16, 16, 8, "tf32"),
    "m8n8k4": _Shape(8, 8, 4, "f64"),
    "m8n8k32": _Shape(8, 8, 32, "s4 u4"),
    "m8n8k128": _Shape(8, 8, 128, "b1"),
}
_SHAPE = "|".join(_SHAPES)
_ACCESS = f"sync aligned? row|col {_SHAPE} global|shared|shared::cta? {FACTORS}|f32|s32"
_HALF_FACTOR_REGISTERS = 8
"""A factor of halves has as many as on Volta. Later cards repeat its registers to fill them."""
_MATRICES_AT_ONCE = 4


def _fragment(ptx: Instruction, use: str, shape: _Shape, type: str) -> Fragment:
    if type not in (shape.factors.split() if use in "ab" else SUMS.split("|")):
        raise ptx.unsupported()
    if use in "cd":
        return accumulator(type, shape.m, shape.n)
    is_left = (use == "a") != shape.is_transposed
    return fragment_a(type, shape.m, shape.k) if is_left else fragment_b(type, shape.k, shape.n)


def _register_count(use: str, fragment: Fragment) -> int:
    return _HALF_FACTOR_REGISTERS if use in "ab" and fragment.type == "f16" else fragment.registers


@performs(f"wmma mma sync aligned? {MODES} row|col row|col {_SHAPE} {SUMS} {FACTORS} {FACTORS} {SUMS}")
def _multiply(ptx: Instruction, *words: PtxType | str) -> None:
    saturate, operation, popc, _, _, _, shape_name, *types = map(spelling, words[3:])
    shape, (d, a, b, c) = _SHAPES[shape_name], types
    destination, *sources = ptx.operands(4)
    operands = []
    for use, type, source in zip("abc", (a, b, c), sources, strict=True):
        fragment = _fragment(ptx, use, shape, type)
        operands.append(read_fragment(ptx, source, fragment, _register_count(use, fragment)))
    if shape.is_transposed:
        a, b, operands[0], operands[1] = b, a, operands[1], operands[0]
    form = f"m{min(shape.m, 16)}n8k{shape.k}.row.col.{d}.{a}.{b}.{c}"
    attrs = matrices.mma_attributes(ptx, form, saturate, operation, popc)
    counts = (MMA[form].a.registers, MMA[form].b.registers, MMA[form].c.registers)
    sums = []
    for tile in range(len(operands[2]) // counts[2]):
        # Tiles lie along one side only, so the other factor serves them all.
        parts = (values[tile * count % len(values) :][:count] for values, count in zip(operands, counts, strict=True))
        sums += matrices.multiply(ptx.builder, [value for part in parts for value in part], attrs)
    for register, value in zip(registers(ptx, destination, len(sums)), sums, strict=True):
        ptx.write(register, value)


@performs("wmma mma sync aligned? row|col row|col m16n16k16|m32n8k16|m8n32k16 f16|f32 f16|f32")
def _multiply_halves(ptx: Instruction, *words: PtxType | str) -> None:
    """Where the factors are halves, their types are left out."""
    _multiply(ptx, *words[:3], "", "", "", "", *words[3:7], "f16", "f16", words[7])


@performs(f"wmma load a|b|c {_ACCESS}")
def _load(ptx: Instruction, _: str, use: str, *access: PtxType | str) -> None:
    destination, address, *stride = ptx.operands(2, 3)
    tile = _Tile(ptx, use, address, stride, *map(spelling, access[2:]))
    values = tile.load()
    for index, register in enumerate(registers(ptx, destination, _register_count(use, tile.fragment))):
        ptx.write(register, values[index % len(values)])


@performs(f"wmma store d {_ACCESS}")
def _store(ptx: Instruction, _: str, use: str, *access: PtxType | str) -> None:
    address, source, *stride = ptx.operands(2, 3)
    tile = _Tile(ptx, use, address, stride, *map(spelling, access[2:]))
    tile.store(read_fragment(ptx, source, tile.fragment))


class _Tile:
    """A fragment's matrix in memory. A *line* is a row or a column, whichever is contiguous."""

    def __init__(self, ptx: Instruction, use: str, address: Operand, stride: Sequence[Operand], *access: str) -> None:
        order, shape, space, type = access
        self.builder: Builder = ptx.builder
        self.fragment = fragment = _fragment(ptx, use, _SHAPES[shape], type)
        self.lines_are_rows = (order == "row") != _SHAPES[shape].is_transposed
        self.start = ptx.address(address, space)
        dense = Const(I32, fragment.columns if self.lines_are_rows else fragment.rows)
        elements = ptx.read(stride[0], U32) if stride else dense
        self.stride = self.builder.op("udiv", elements, max(8 // fragment.bits, 1))
        self.stride_scale = max(fragment.bits // 8, 1)
        self.lane = self.builder.special("laneid")
        lines, along = self._line_and_bytes(fragment.place(1, 0))
        self.is_transposed = bool(lines)
        self.moves_as_rows = fragment.bits == 16 if lines else along == I32.size
        if fragment.bits < 8 and lines:
            raise ptx.unsupported()

    def load(self) -> list[Value]:
        builder, fragment = self.builder, self.fragment
        if self.moves_as_rows:
            count = min(fragment.registers, _MATRICES_AT_ONCE)
            rows = (self._row_address(first, count) for first in range(0, fragment.registers, count))
            return [value for row in rows for value in matrices.load_matrices(builder, row, count, self.is_transposed)]
        run = fragment.elements_a_register
        type = integer(fragment.bits) if run > 1 else matrices.register_type(fragment).ir
        elements = [builder.load(type, self._element_address(index)) for index in range(fragment.elements)]
        return [join(builder, elements[first : first + run]) for first in range(0, len(elements), run)]

    def store(self, values: Sequence[Value]) -> None:
        if self.moves_as_rows:
            matrices.store_matrices(self.builder, self._row_address(0, len(values)), values, self.is_transposed)
            return
        for index, value in enumerate(values):
            self.builder.store(self._element_address(index), value)
        self.builder.op("sync_warp", -1)

    def _line_and_bytes(self, place: Place) -> tuple[int, int]:
        line, along = (place.row, place.column) if self.lines_are_rows else (place.column, place.row)
        return line, along * self.fragment.bits // 8

    def _element_address(self, element: int) -> Value:
        place = self.fragment.place
        return self._address(place(0, element), [place(1 << bit, 0) for bit in range(5)])

    def _row_address(self, first: int, count: int) -> Value:
        """The lane's row in the 8x8 matrices of `count` registers."""
        place, run = self.fragment.place, self.fragment.elements_a_register
        lines = [Place(1 << bit, 0) if self.lines_are_rows else Place(0, 1 << bit) for bit in range(3)]
        return self._address(place(0, first * run), [*lines, *(place(0, n * run) for n in (1, 2) if n < count)])

    def _address(self, origin: Place, steps: Sequence[Place]) -> Value:
        """Each of `steps` is added if that bit of the lane's number is set."""
        builder = self.builder
        pointer = self.start
        for axis, scale in enumerate((self.stride_scale, 1)):
            index: Value = Const(I32, 0)
            for bit, step in enumerate(steps):
                is_set = builder.op("and", builder.op("lshr", self.lane, bit), 1)
                index = builder.op("add", index, builder.op("mul", is_set, self._line_and_bytes(step)[axis]))
            for part in (index, Const(I32, self._line_and_bytes(origin)[axis])):
                pointer = builder.offset(
                    pointer, part if axis else builder.op("mul", part, self.stride, nsw=True), scale
                )
        return pointer
