"""Moves stacks of matrices into lanes' registers and out again, by the maps of `heddle.layout`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.arithmetic import DTYPES
from heddle.layout.fragments import Fragment, Mma


class Packing:
    def __init__(self, fragment: Fragment) -> None:
        rows, columns = self._shape = fragment.rows, fragment.columns
        self._places = np.array([(matrix * rows + row) * columns + column for row, column, matrix in fragment.holders])
        self._holders, self._lanes, self._type = np.argsort(self._places), fragment.lanes, fragment.type

    def registers(self, matrices: NDArray[Any]) -> NDArray[np.uint32]:
        """From [warp][row][column] to [warp][lane][register]."""
        held = matrices.reshape(len(matrices), -1).take(self._places, axis=1)
        return held.view(np.uint32).reshape(len(matrices), self._lanes, -1)

    def matrices(self, registers: NDArray[np.uint32]) -> NDArray[Any]:
        held = registers.reshape(len(registers), -1).view(DTYPES[self._type])
        return np.asarray(held.take(self._holders, axis=1)).reshape(len(held), *self._shape)


def packings(mma: Mma) -> list[Packing]:
    """Of A, B, C and D."""
    return list(map(Packing, (mma.a, mma.b, mma.c, mma.d)))
