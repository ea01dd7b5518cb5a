"""The shape of a launch."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import SupportsIndex, TypeAlias

from heddle.errors import LaunchError
from heddle.language.marks import Requirement

Extents: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

_MOST_THREADS = 1024
_LARGEST_BLOCK = (1024, 1024, 64)
_LARGEST_GRID = (2**31 - 1, 65535, 65535)
_COOPERATIVE = 2  # one of HeddleLaunchFlags
_SHAPE = struct.Struct("<7I")


class LaunchConfig:
    """`grid` counts blocks and `block` threads, each as a number or as (x, y, z). An empty grid runs nothing.

    `shared_bytes` is each block's dynamic shared memory. A `cooperative` grid is resident all at once.
    """

    __slots__ = ("block", "cooperative", "flags", "grid", "keeps_to", "packed", "shared_bytes", "threads")

    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_bytes: int
    cooperative: bool
    keeps_to: frozenset[Requirement | str]
    """The requirements of kernels that it meets."""
    packed: bytes
    """The start of a `HeddlePackedLaunch`."""
    flags: int
    """Its share of that struct's flags."""
    threads: int
    """In a block."""

    def __init__(self, grid: Extents, block: Extents, shared_bytes: int = 0, *, cooperative: bool = False) -> None:
        blocks, threads = _three("grid", grid, 0, _LARGEST_GRID), _three("block", block, 1, _LARGEST_BLOCK)
        if math.prod(threads) > _MOST_THREADS:
            raise LaunchError(f"a block of {threads} has {math.prod(threads)} threads; the most is {_MOST_THREADS}")
        shared_bytes = _whole("shared_bytes", shared_bytes, 0, 2**31 - 1)
        is_flat = blocks[2] <= 1 and threads[2] == 1
        met = {
            "1d": is_flat and blocks[1] <= 1 and threads[1] == 1,
            "2d": is_flat,
            "whole_warps": math.prod(threads) % 32 == 0,
            "small_indices": blocks[0] * threads[0] < 2**31,
        }
        keeps_to = frozenset(name for name, is_met in met.items() if is_met)
        packed = _SHAPE.pack(*blocks, *threads, shared_bytes)
        values = threads, bool(cooperative), _COOPERATIVE * bool(cooperative), blocks, keeps_to, packed, shared_bytes
        for name, value in zip(self.__slots__, (*values, math.prod(threads)), strict=True):
            object.__setattr__(self, name, value)

    @staticmethod
    @lru_cache(maxsize=256, typed=True)
    def _covering(count: int, block: int, shared_bytes: int) -> LaunchConfig:
        threads = _whole("block", block, 1, _MOST_THREADS)
        return LaunchConfig(-(-_whole("the number of elements", count, 0) // threads), threads, shared_bytes)

    @staticmethod
    def for_elements(count: SupportsIndex, block: int = 256, shared_bytes: int = 0) -> LaunchConfig:
        """A thread for each of `count` elements, rounded up to whole blocks."""
        try:
            return LaunchConfig._covering(operator.index(count), block, shared_bytes)
        except TypeError:
            raise LaunchError(f"`for_elements` takes whole numbers, not {(count, block, shared_bytes)}") from None

    @staticmethod
    def for_2d(
        rows: SupportsIndex, columns: SupportsIndex, block: tuple[int, int] = (32, 8), shared_bytes: int = 0
    ) -> LaunchConfig:
        """A thread for each element, as in `for_2d(*array.shape)`. Columns follow x, so `block` is (columns, rows)."""
        width, height, _ = _three("block", block, 1, (*_LARGEST_BLOCK[:2], 1))
        grid = -(-_whole("columns", columns, 0) // width), -(-_whole("rows", rows, 0) // height)
        return LaunchConfig(grid, block, shared_bytes)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a LaunchConfig cannot be changed")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LaunchConfig) and (self.packed, self.cooperative) == (other.packed, other.cooperative)

    def __hash__(self) -> int:
        return hash(self.packed)

    def __reduce__(self) -> tuple[object, ...]:
        return partial(LaunchConfig, cooperative=self.cooperative), (self.grid, self.block, self.shared_bytes)

    def __repr__(self) -> str:
        shared = f", shared_bytes={self.shared_bytes}" if self.shared_bytes else ""
        return f"LaunchConfig(grid={self.grid}, block={self.block}{shared}{', cooperative=True' * self.cooperative})"


def _three(name: str, extents: Extents, least: int, most: tuple[int, ...]) -> tuple[int, int, int]:
    given = list(extents) if isinstance(extents, tuple | list) else [extents]
    if not 1 <= len(given) <= 3:
        raise LaunchError(f"the {name} has one to three extents, not {len(given)}")
    x, y, z = (
        _whole(f"the {name}'s extent in {axis}", extent, least, limit)
        for axis, extent, limit in zip("xyz", [*given, 1, 1], most, strict=False)
    )
    return x, y, z


def _whole(name: str, value: object, least: int, most: int | None = None) -> int:
    try:
        number = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        raise LaunchError(f"{name} must be a whole number, not {value!r}") from None
    if number < least or (most is not None and number > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        raise LaunchError(f"{name} must be {allowed}, not {number}")
    return number
