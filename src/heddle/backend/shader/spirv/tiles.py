"""A warp's tile of sums, as cooperative matrices. Where subgroups are narrow, each has some of the tile's rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from heddle.backend.shader import abi
from heddle.backend.shader.abi import Feature
from heddle.backend.shader.pieces import ALWAYS, Condition
from heddle.backend.shader.spirv.memory import Memory
from heddle.backend.shader.spirv.module import SpirvModule
from heddle.backend.shader.spirv.numbers import ACCESS, MATRIX_LAYOUTS, MATRIX_USES, SCOPES, STORAGE
from heddle.ir.nodes import Instr
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import F16, F32, I32, Type


class _Unit(NamedTuple):
    condition: Condition
    side: int
    """Of its square matrices."""
    lanes: int

    @property
    def places(self) -> list[tuple[int, int]]:
        """The first row and column of each matrix of sums that a subgroup has."""
        rows = abi.TILE_ROWS * self.lanes // WARP_SIZE
        return list(product(range(0, rows, self.side), range(0, abi.TILE_COLUMNS, self.side)))


_ANY = ALWAYS.having(Feature.MATRICES)
_UNITS = _Unit(_ANY.lacking(Feature.NARROW_MATRICES), 16, 32), _Unit(_ANY.having(Feature.NARROW_MATRICES), 8, 8)


class Tiles:
    def __init__(self, module: SpirvModule, memory: Memory) -> None:
        self._module, self._memory = module, memory
        self._sums: dict[_Unit, dict[tuple[int, int], int]] = {}

    def declare(self) -> None:
        """At the top of the function that uses a tile."""
        module = self._module
        for name in ("CooperativeMatrixKHR", "SPV_KHR_cooperative_matrix", "Float16"):
            module.require(name, _ANY)
        for unit in self._each_unit():
            type = module.compound("TypePointer", STORAGE["Function"], self._type(unit, "Sums"), when=unit.condition)
            self._sums[unit] = {place: module.value("Variable", type, STORAGE["Function"]) for place in unit.places}

    def clear_tile(self, *_: object) -> None:
        module = self._module
        for unit in self._each_unit():
            zeros = module.value("CompositeConstruct", self._type(unit, "Sums"), module.constant(0, F32))
            for variable in self._sums[unit].values():
                module.code("Store", variable, zeros)

    def multiply_tile(self, _: Instr, operands: Sequence[int]) -> None:
        module = self._module
        for unit in self._each_unit():
            first_row, sums = self._own_rows(unit, operands[0], abi.TILE_PITCH), self._type(unit, "Sums")
            for depth in range(0, abi.TILE_DEPTH, unit.side):
                left, right = (
                    {line: self._load(unit, use, start, line, depth) for line in sorted({p[axis] for p in unit.places})}
                    for axis, (use, start) in enumerate((("A", first_row), ("B", operands[1])))
                )
                for (row, column), variable in self._sums[unit].items():
                    terms = left[row], right[column], module.value("Load", sums, variable)
                    module.code("Store", variable, module.value("CooperativeMatrixMulAddKHR", sums, *terms))

    def store_tile(self, _: Instr, operands: Sequence[int]) -> None:
        module = self._module
        for unit in self._each_unit():
            start = self._own_rows(unit, operands[0], abi.SUMS_PITCH)
            for (row, column), variable in self._sums[unit].items():
                place = self._place(F32, start, row * abi.SUMS_PITCH + column * F32.size)
                sums = module.value("Load", self._type(unit, "Sums"), variable)
                module.code("CooperativeMatrixStoreKHR", place, sums, *self._layout("RowMajor", abi.SUMS_PITCH))

    def _each_unit(self) -> Iterator[_Unit]:
        outer = self._module.condition
        for unit in _UNITS:
            self._module.condition = unit.condition
            yield unit
        self._module.condition = outer

    def _type(self, unit: _Unit, use: str) -> int:
        module = self._module
        element = module.type(F32) if use == "Sums" else module.compound("TypeFloat", F16.bits, when=_ANY)
        shape = map(module.constant, (SCOPES["Subgroup"], unit.side, unit.side, MATRIX_USES[use]))
        return module.compound("TypeCooperativeMatrixKHR", element, *shape, when=unit.condition)

    def _integer(self, opcode: str) -> Callable[[int, int], int]:
        module = self._module
        return lambda value, number: module.value(opcode, module.type(I32), value, module.constant(number))

    def _own_rows(self, unit: _Unit, start: int, pitch: int) -> int:
        if unit.lanes == WARP_SIZE:
            return start
        first_lane = self._integer("BitwiseAnd")(self._memory.rank(), WARP_SIZE - unit.lanes)
        distance = self._integer("IMul")(first_lane, pitch * abi.TILE_ROWS // WARP_SIZE)
        return self._module.value("IAdd", self._module.type(I32), start, distance)

    def _place(self, word: Type, start: int, distance: int) -> int:
        return self._memory.shared_place(word, self._integer("IAdd")(start, distance))

    def _layout(self, order: str, pitch: int) -> tuple[int, int, int]:
        """The stride counts words, since that is what the pointer points to."""
        constant = self._module.constant
        return constant(MATRIX_LAYOUTS[order]), constant(pitch // I32.size), ACCESS["NonPrivatePointer"]

    def _load(self, unit: _Unit, use: str, start: int, line: int, depth: int) -> int:
        place = self._place(I32, start, line * abi.TILE_PITCH + depth * F16.size)
        layout = self._layout("RowMajor" if use == "A" else "ColumnMajor", abi.TILE_PITCH)
        return self._module.value("CooperativeMatrixLoadKHR", self._type(unit, use), place, *layout)
