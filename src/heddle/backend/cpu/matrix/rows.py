"""`load_matrix` and `store_matrix`. A register of the warp is one 8x8 matrix, so a row is 16 bytes of its vector."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from heddle.ir.builder import Builder
from heddle.ir.nodes import Value
from heddle.ir.ops import WARP_SIZE
from heddle.ir.types import I16, I32
from heddle.layout.fragments import Place, matrix_rows

ROWS = 8
_ROW = I16.vector(8)
_PLACES = [Place(row, column) for row in range(ROWS) for column in range(_ROW.lanes)]


def load_matrices(builder: Builder, addresses: Sequence[Value], transposed: bool) -> list[Value]:
    rows = [builder.load(_ROW, address) for address in addresses]
    matrices = [builder.concatenate(rows[first : first + ROWS]) for first in range(0, len(rows), ROWS)]
    order = sorted(range(len(_PLACES)), key=_positions(transposed).__getitem__)
    return [builder.bitcast(builder.permute(matrix, order), I32.vector(WARP_SIZE)) for matrix in matrices]


def store_matrices(builder: Builder, addresses: Sequence[Value], registers: Sequence[Value], transposed: bool) -> None:
    halves = I16.vector(len(_PLACES))
    matrices = [builder.permute(builder.bitcast(register, halves), _positions(transposed)) for register in registers]
    for index, address in enumerate(addresses):
        first = index % ROWS * _ROW.lanes
        builder.store(address, builder.permute(matrices[index // ROWS], range(first, first + _ROW.lanes)))


@cache
def _positions(transposed: bool) -> list[int]:
    """For each element in memory, which half of the register's vector it is."""
    holders = matrix_rows(1, transposed).holders
    return [2 * lane + element for lane, element in map(holders.__getitem__, _PLACES)]
