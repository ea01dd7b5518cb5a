"""Moves stacks of matrices into lanes' registers and out again, by the maps of `heddle.layout`."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.arithmetic import DTYPES
from heddle.layout.fragments import Fragment


@cache
def _orders(fragment: Fragment) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row-major place of each lane's each element, and the inverse of that."""
    places = [(matrix * fragment.rows + row) * fragment.columns + column for row, column, matrix in fragment.holders]
    return np.array(places), np.argsort(places)


def to_registers(fragment: Fragment, matrices: NDArray[Any]) -> NDArray[np.uint32]:
    """From [warp][row][column] to [warp][lane][register]."""
    held = np.take(matrices.reshape(len(matrices), -1), _orders(fragment)[0], axis=1)
    return held.view(np.uint32).reshape(len(matrices), fragment.lanes, -1)


def from_registers(fragment: Fragment, registers: NDArray[Any]) -> NDArray[Any]:
    held = registers.astype(np.uint32, order="C").reshape(len(registers), -1).view(DTYPES[fragment.type])
    return np.take(held, _orders(fragment)[1], axis=1).reshape(len(held), fragment.rows, fragment.columns)
