"""The host's side of a pool of blocks. Each call is one thread's work on the pool's device, and does all or nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import heddle as hd
from heddle import i32
from heddle.library.paging.errors import PagingError, PoolFullError, whole_number
from heddle.library.paging.free_list import END, FreeList

_ONE_THREAD = hd.LaunchConfig(1, 1)


def chosen_context(given: hd.Context | str | None) -> hd.Context:
    return hd.Context.current() if given is None else given if isinstance(given, hd.Context) else hd.Context(given)


class BlockPool:
    """Hands out the numbers below `blocks`, the last freed first. Kernels may use `free_list` at the same time."""

    def __init__(self, blocks: int, context: hd.Context | str | None = None) -> None:
        self.blocks = whole_number("blocks", blocks, 1, END)
        below = np.arange(1, self.blocks + 1, dtype=np.int32)
        below[-1] = END
        state = np.zeros(1, np.uint64), below, np.zeros(self.blocks, np.uint32)
        self._buffers = [hd.DeviceBuffer.from_host(array, context=chosen_context(context)) for array in state]
        self.free_list = FreeList(*self._buffers)  # type: ignore[arg-type]

    def allocate(self, count: int) -> list[int]:
        """Each has one reference."""
        count = whole_number("count", count, 0, END)
        if count <= self.blocks and (blocks := self._run(_allocate, [0] * count)) is not None:
            return blocks
        raise PoolFullError(f"{count:,} blocks are needed, and {len(self.free_blocks()):,} of {self.blocks:,} are free")

    def retain(self, blocks: Sequence[int]) -> None:
        if self._run(_retain, self._checked(blocks)) is None:
            raise PagingError("a block cannot be retained: it is free, or has as many references as can be counted")

    def release(self, blocks: Sequence[int]) -> None:
        if self._run(_release, self._checked(blocks)) is None:
            numbers, times = np.unique(blocks, return_counts=True)
            raise PagingError(f"block {numbers[np.argmax(times > self.references()[numbers])]} is freed twice")

    def references(self) -> NDArray[np.uint32]:
        return self._buffers[2].to_host()

    def free_blocks(self) -> list[int]:
        """From the top of the stack. It is exact only while nothing else uses the pool."""
        block, below = int(self._buffers[0].to_host()[0]) & END, self._buffers[1].to_host().tolist()
        found: list[int] = []
        while block != END and len(found) <= self.blocks:
            found.append(block)
            block = below[block]
        return found

    def _checked(self, blocks: Sequence[int]) -> list[int]:
        if not hasattr(blocks, "__len__"):
            raise PagingError(f"give a list of blocks, not {blocks!r}")
        return [whole_number("a block", block, 0, self.blocks - 1) for block in blocks]

    def _run(self, kernel: hd.Kernel, blocks: list[int]) -> list[int] | None:
        """One array goes both ways, since each costs a card a copy. The kernel sets its last element if it refuses."""
        work = np.array([*blocks, 0], np.int32)
        if blocks:
            kernel[_ONE_THREAD](self.free_list, work, len(blocks))
        return None if work[-1] else work[:-1].tolist()


@hd.kernel
def _allocate(pool: FreeList, work: hd.AtomicSlice[i32], count: i32) -> None:
    if pool.pop(count, lambda position, block: work.store(position, block)) < 0:
        work.store(count, 1)
        return
    for position in range(count):
        pool.references.store(work.load(position), 1)


@hd.kernel
def _retain(pool: FreeList, work: hd.AtomicSlice[i32], count: i32) -> None:
    for position in range(count):
        if not pool.count_up(work.load(position)):
            for earlier in range(position):
                pool.release(work.load(earlier))
            work.store(count, 1)
            return


@hd.kernel
def _release(pool: FreeList, work: hd.AtomicSlice[i32], count: i32) -> None:
    """Blocks are linked up first and pushed together, so that until then the counts can be put back."""
    first, last = i32(END), i32(END)
    for position in range(count):
        block = work.load(position)
        before = pool.count_down(block)
        if before == 0:
            for earlier in range(position):
                pool.references.add(work.load(earlier), 1)
            work.store(count, 1)
            return
        if before == 1:
            pool.below.store(block, first)
            first, last = block, block if last == END else last
    if first != END:
        pool.push(first, last)
