"""Device code for a pool of numbered blocks: a lock-free stack of the free ones (Treiber, 1986), and reference counts.

The stack's top shares a word with a count of its changes. A thread that read the top before others took it and put it
back, with something else below, therefore fails its compare-and-swap: that is the guard against ABA.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import heddle as hd
from heddle import i32, u32, u64

_BLOCK_BITS = hd.const(24)
END = hd.const(2**_BLOCK_BITS - 1)
"""Below the last free block. It is also the most blocks that a pool can have."""
MOST_REFERENCES = hd.const(2**32 - 1)


class FreeList(NamedTuple):
    """A kernel takes `BlockPool.free_list` as this type, and any of its threads may call the first three methods."""

    top: hd.AtomicSlice[u64]
    below: hd.AtomicSlice[i32]
    references: hd.AtomicSlice[u32]

    def allocate(self) -> int:
        """A block with one reference, or -1 if none is free."""
        block = self.pop(1, lambda position, block: None)
        if block >= 0:
            self.references.store(block, 1)
        return block

    def retain(self, block: int) -> None:
        if not self.count_up(block):
            raise ValueError(f"block {block} is free, or has as many references as can be counted")

    def release(self, block: int) -> None:
        before = self.count_down(block)
        if before == 0:
            raise ValueError(f"block {block} is freed twice")
        if before == 1:
            self.push(block, block)

    def pop(self, count: int, visit: Callable[[int, int], object]) -> int:
        """Takes all or none, and gives the first or -1. Only the last try's calls of `visit(position, block)` hold."""
        while True:
            seen = self.top.load(0)
            _fence()
            found, block = i32(0), i32(seen & END)
            while found < count and block != END:
                visit(found, block)
                found, block = found + 1, self.below.load(block)
            _fence()
            if self.top.compare_exchange(0, seen, _after(seen, block) if found == count else seen) == seen:
                return i32(seen & END) if found == count else i32(-1)

    def push(self, first: int, last: int) -> None:
        """Of blocks that are linked from the first to the last."""
        while True:
            seen = self.top.load(0)
            self.below.store(last, i32(seen & END))
            _fence()
            if self.top.compare_exchange(0, seen, _after(seen, first)) == seen:
                return

    def count_up(self, block: int) -> bool:
        while True:
            seen = self.references.load(block)
            if seen == 0 or seen == MOST_REFERENCES:
                return False
            if self.references.compare_exchange(block, seen, seen + 1) == seen:
                return True

    def count_down(self, block: int) -> int:
        """Gives the count before, which stays if it is 0. The block's next owner will see this one's writes as done."""
        _fence()
        while True:
            seen = self.references.load(block)
            if seen == 0 or self.references.compare_exchange(block, seen, seen - 1) == seen:
                return seen


@hd.device
def _after(top: int, block: int) -> int:
    return (top >> _BLOCK_BITS) + 1 << _BLOCK_BITS | u64(block)


@hd.device
def _fence() -> None:
    with hd.unsafe():
        hd.ptx("fence.acq_rel.gpu;")
