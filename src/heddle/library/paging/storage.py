"""The cache's memory, and the moves of whole blocks in it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import heddle as hd
from heddle import i32, i64, u32
from heddle.language.scalars import Scalar

_THREADS = 256
_STAGING_BYTES = 32 << 20


class Storage:
    """A *plane* is the keys or the values of one layer. A block has a piece in each, and so has its saved copy."""

    def __init__(self, layers: int, shape: tuple[int, ...], element: Scalar, context: hd.Context) -> None:
        self._planes = hd.DeviceBuffer.zeroed((2 * layers, *shape), element, context=context)
        planes = [self._planes[n : n + 1].reshape(shape) for n in range(2 * layers)]
        self.keys, self.values = tuple(planes[::2]), tuple(planes[1::2])
        self._batch = max(_STAGING_BYTES // (self._planes.nbytes // shape[0]), 1)

    def copy(self, sources: list[int], targets: list[int]) -> None:
        self._move(self._planes, sources, self._planes, targets)

    def save(self, numbers: list[int]) -> list[NDArray[Any]]:
        saved = []
        for first in range(0, len(numbers), self._batch):
            some = numbers[first : first + self._batch]
            planes, _, *piece = self._planes.shape
            staging = hd.DeviceBuffer.empty(
                (planes, len(some), *piece), self._planes.element, context=self._planes.context
            )
            self._move(self._planes, some, staging, list(range(len(some))))
            saved += [block.copy() for block in staging.to_host().swapaxes(0, 1)]
        return saved

    def restore(self, saved: list[NDArray[Any]], numbers: list[int]) -> None:
        for first in range(0, len(numbers), self._batch):
            some = np.stack(saved[first : first + self._batch], axis=1)
            staging = hd.DeviceBuffer.from_host(some, context=self._planes.context)
            self._move(staging, list(range(some.shape[1])), self._planes, numbers[first : first + self._batch])

    def _move(self, source: hd.DeviceBuffer, sources: list[int], target: hd.DeviceBuffer, targets: list[int]) -> None:
        pairs = hd.DeviceBuffer.from_host(np.array([sources, targets], np.int32), context=source.context)
        words = source.nbytes // (4 * source.shape[0] * source.shape[1])
        config = hd.LaunchConfig(len(sources) * source.shape[0], _THREADS)
        _move_blocks[config](source, source.shape[1], target, target.shape[1], pairs, words)


@hd.kernel
def _move_blocks(
    source: hd.Pointer[Any],
    source_blocks: i64,
    target: hd.Pointer[Any],
    target_blocks: i64,
    pairs: hd.Slice2D[i32],
    words: i32,
) -> None:
    plane, pair = divmod(hd.block.x(), pairs.columns)
    with hd.unsafe():
        old = hd.pointer_cast(source, u32) + (plane * source_blocks + pairs[0, pair]) * words
        new = hd.pointer_cast(target, u32) + (plane * target_blocks + pairs[1, pair]) * words
        for word in range(hd.thread.x(), words, hd.block.size_x()):
            new[word] = old[word]
