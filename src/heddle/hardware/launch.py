"""A launch's shape, its parameters and its global memory, which both simulators share."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from heddle.hardware.source import SimulationError

Words: TypeAlias = NDArray[np.int64]
"""Each holds one register of one lane, as a number from 0 to `ONES`."""
Mask: TypeAlias = NDArray[np.bool_]
Argument: TypeAlias = NDArray[Any] | np.generic | int | float

ONES = 0xFFFFFFFF
DEFAULT_LIMIT = 100_000
MOST_THREADS, MOST_BLOCKS, MOST_BYTES = 1024, 1 << 20, 1 << 30
_ARRAY_ALIGNMENT = 256


def signed(words: Any) -> Any:
    return (words & ONES ^ 1 << 31) - (1 << 31)


def side_by_side(words: Sequence[Any], shape: tuple[int, ...]) -> NDArray[np.uint32]:
    """Registers, each of which broadcasts to `shape`, as the last axis."""
    joined = np.empty((*shape, len(words)), np.uint32)
    for n, word in enumerate(words):
        joined[..., n] = word
    return joined


def coordinates(number: Any, shape: Sequence[int]) -> tuple[Any, Any, Any]:
    return number % shape[0], number // shape[0] % shape[1], number // (shape[0] * shape[1])


class Launch:
    """Array `n` of the arguments lies at the address `(n + 1) << 32`, so that a stray access reaches no other."""

    def __init__(self, grid: int | Sequence[int], block: int | Sequence[int], arguments: Sequence[Argument]) -> None:
        self.grid, self.block = _shape("grid", grid, MOST_BLOCKS), _shape("block", block, MOST_THREADS)
        self.blocks, self.threads = math.prod(self.grid), math.prod(self.block)
        self._arrays = {n: each for n, each in enumerate(arguments) if isinstance(each, np.ndarray)}
        self._sizes = np.array(
            [0, *(self._arrays[n].nbytes if n in self._arrays else 0 for n in range(len(arguments)))]
        )
        self._starts = np.cumsum([0, *(-(-self._sizes // _ARRAY_ALIGNMENT) * _ARRAY_ALIGNMENT)])
        if self._starts[-1] > MOST_BYTES:
            raise SimulationError(f"the arrays may have {MOST_BYTES >> 20} MiB in all")
        self.memory = np.zeros(self._starts[-1] + _ARRAY_ALIGNMENT, np.uint8)
        self.parameters = b""
        for n, argument in enumerate(arguments):
            data = _packed(n, argument)
            self.parameters += bytes(-len(self.parameters) % len(data)) + data
            if n in self._arrays:
                self._stored(n)[...] = argument

    def _stored(self, n: int) -> NDArray[Any]:
        array = self._arrays[n]
        return self.memory[self._starts[n + 1] :][: array.nbytes].view(array.dtype).reshape(array.shape)

    def results(self) -> dict[int, NDArray[Any]]:
        """Each array as it is now, by its place among the arguments. The caller's own are never written."""
        return {n: self._stored(n) for n in self._arrays}

    def offsets(self, addresses: Words, size: int, alignment: int) -> Words:
        """In `memory`."""
        if not len(addresses):
            return addresses
        lowest, highest = int(addresses.min()), int(addresses.max())
        if 0 < (array := lowest >> 32) < len(self._sizes) and highest + size - (array << 32) <= self._sizes[array]:
            offsets = addresses + (self._starts[array] - (array << 32))
        else:
            arrays = np.clip(addresses >> 32, 0, len(self._sizes) - 1)
            if (is_stray := (arrays != addresses >> 32) | ((addresses & ONES) + size > self._sizes[arrays])).any():
                raise SimulationError(self._describe_stray(int(addresses[is_stray][0]), size))
            offsets = self._starts[arrays] + (addresses & ONES)
        require_aligned(addresses, alignment)
        return np.asarray(offsets)

    def _describe_stray(self, address: int, size: int) -> str:
        n = (address + (1 << 31) >> 32) - 1
        if n not in self._arrays:
            return f"the address {address & (1 << 64) - 1:#x} is out of range: it is in no array"
        place = f"{size} bytes at byte {address - (n + 1 << 32)} of argument {n}"
        return f"the address is out of range: {place}, which has {self._arrays[n].nbytes}"


def require_aligned(addresses: Words, alignment: int) -> None:
    if alignment > 1 and np.count_nonzero(rest := addresses & alignment - 1):
        raise SimulationError(f"the address {int(addresses[rest != 0][0]):#x} is not a multiple of {alignment}")


def require_inside(addresses: Words, size: int, limit: int, memory: str) -> None:
    """The addresses have 32 bits and no sign."""
    if np.count_nonzero(is_stray := addresses > limit - size):
        raise SimulationError(
            f"the address {int(addresses[is_stray][0]):#x} is out of range: {memory} has {limit} bytes"
        )


def never_ends(limit: int) -> SimulationError:
    return SimulationError(
        f"the program is still running after {limit:,} instructions of a warp; if it does end, raise --limit"
    )


def _shape(name: str, given: int | Sequence[int], most: int) -> tuple[int, ...]:
    shape = tuple(given) if isinstance(given, Sequence) else (given,)
    if not 1 <= len(shape) <= 3 or min(shape) < 1 or math.prod(shape) > most:
        raise SimulationError(f"a {name} has up to three positive sides, whose product is at most {most:,}")
    return (*map(int, shape), 1, 1)[:3]


def _packed(n: int, argument: Argument) -> bytes:
    if isinstance(argument, np.ndarray):
        if argument.dtype.hasobject or not argument.dtype.isnative or not argument.itemsize:
            raise SimulationError(f"argument {n} has the type {argument.dtype}, which a kernel cannot read")
        return struct.pack("<Q", n + 1 << 32)
    if isinstance(argument, np.generic):
        return argument.tobytes()
    if isinstance(argument, int) and -(1 << 31) <= argument <= ONES:
        return struct.pack("<I", argument & ONES)
    if isinstance(argument, float) and not np.finfo(np.float32).max.item() < abs(argument) < math.inf:
        return struct.pack("<f", argument)
    raise SimulationError(f"argument {n} is neither an array nor a number of 32 bits")
