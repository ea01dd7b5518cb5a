"""Shared memory, with the order of its accesses.

Two threads' accesses to a byte are ordered only by a barrier between them, or by `__syncwarp` within a warp, and an
asynchronous copy lands at some time before its thread's wait. So what a run reads, every schedule reads.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from heddle.ir.ops import WARP_SIZE
from heddle.recovery.obligations import Obligation, Refusal, require
from heddle.recovery.polynomials import Array

_NOBODY, _BEYOND = -1, 1 << 14
_UNWRITTEN = Refusal(Obligation.ARRIVAL, "it uses shared memory that nothing wrote")


class _Readers:
    """The lowest and the highest thread that read each byte."""

    def __init__(self, size: int) -> None:
        self.low, self.high = np.full(size, _BEYOND, np.int16), np.full(size, _NOBODY, np.int16)

    def add(self, places: Array, low: Array, high: Array) -> None:
        np.minimum.at(self.low, places, low)
        np.maximum.at(self.high, places, high)

    def forget(self, places: Array | slice) -> None:
        self.low[places], self.high[places] = _BEYOND, _NOBODY


class SharedMemory:
    """An access gives the places of its bytes, with a row for each of `threads`."""

    def __init__(self, size: int, junk: Callable[[Refusal], int]) -> None:
        self._junk = junk
        self._unwritten = junk(_UNWRITTEN)
        self.tags = np.full(size, self._unwritten)
        self.used = 0
        self._writer = np.full(size, _NOBODY, np.int16)  # until a barrier has shown the byte to all
        self._warp_has_seen = np.zeros(size, bool)
        self._commits = np.full(size, -1, np.int16)  # how many have followed a copy that is in flight
        self._since_barrier, self._since_warp_sync = _Readers(size), _Readers(size)

    def read(self, places: Array, threads: Array, by_whole_warp: bool = False) -> Array:
        self.used = max(self.used, int(places.max()) + 1)
        self._note_readers(places, threads, by_whole_warp)
        tags = self.tags[places]
        if (is_unwritten := tags == self._unwritten).any():
            tags[is_unwritten] = self._junk(_UNWRITTEN)  # now with this line
        if (self._writer[places] != _NOBODY).any():
            in_flight = self._commits[places] >= 0
            for is_early, reason in (
                (~self._is_ordered(places, threads, by_whole_warp), "with no barrier after another thread wrote it"),
                (in_flight, "before the wait for its `cp.async`"),
            ):
                if is_early.any():
                    tags[is_early] = self._junk(Refusal(Obligation.ARRIVAL, f"shared memory is read {reason}"))
        return tags

    def write(self, places: Array, threads: Array, tags: Array, is_async: bool = False) -> None:
        self.used = max(self.used, int(places.max()) + 1)
        thread, far, near = threads[:, None], self._since_barrier, self._since_warp_sync
        if (far.high[places] != _NOBODY).any():
            start = thread & -WARP_SIZE
            outside_warp = (far.low[places] < start) | (far.high[places] >= start + WARP_SIZE)
            is_safe = ~(outside_warp | (near.low[places] < thread) | (near.high[places] > thread))
            require(is_safe.all(), Obligation.REUSE, "shared memory is overwritten while another thread may read it")
        is_free = self._is_ordered(places, threads, False) & (self._commits[places] < 0)
        require(is_free.all(), Obligation.REUSE, "shared memory is overwritten while an earlier write may still land")
        self.tags[places] = tags
        require((self.tags[places] == tags).all(), Obligation.REUSE, "two threads write one byte of shared memory")
        self._writer[places], self._warp_has_seen[places] = thread, False
        if (self._writer[places] != thread).any():
            # They agree, but whoever writes next must wait for all of them, as for readers.
            require(not is_async, Obligation.REUSE, "two threads copy to one byte of shared memory")
            self._note_readers(places, threads, False)
        self._commits[places] = 0 if is_async else -1

    def _note_readers(self, places: Array, threads: Array, by_whole_warp: bool) -> None:
        each = np.repeat(threads.astype(np.int16), places.shape[1])
        low, high = (each & -WARP_SIZE, each | WARP_SIZE - 1) if by_whole_warp else (each, each)
        for readers in (self._since_barrier, self._since_warp_sync):
            readers.add(places.ravel(), low, high)

    def _is_ordered(self, places: Array, threads: Array, by_whole_warp: bool) -> Array:
        writer, thread = self._writer[places], threads[:, None]
        in_warp = (writer // WARP_SIZE == thread // WARP_SIZE) & self._warp_has_seen[places]
        ordered: Array = (writer == _NOBODY) | in_warp | ((writer == thread) & (not by_whole_warp))
        return ordered

    def commit(self, active: Array) -> None:
        self._commits[self._in_flight(active)] += 1

    def wait(self, active: Array, pending: int) -> None:
        places = self._in_flight(active)
        self._commits[places[self._commits[places] > pending]] = -1

    def _in_flight(self, active: Array) -> Array:
        places = np.flatnonzero(self._commits[: self.used] >= 0)
        own: Array = places[active[self._writer[places]]]
        return own

    def sync_warps(self, active: Array) -> None:
        used = slice(self.used)
        written = np.flatnonzero((self._writer[used] != _NOBODY) & (self._commits[used] < 0))
        self._warp_has_seen[written[active[self._writer[written]]]] = True
        read = np.flatnonzero(self._since_warp_sync.high[used] != _NOBODY)
        self._since_warp_sync.forget(read[active[self._since_warp_sync.high[read]]])

    def barrier(self) -> None:
        used = slice(self.used)
        self._writer[used][self._commits[used] < 0] = _NOBODY
        self._warp_has_seen[used] = False
        self._since_barrier.forget(used)
        self._since_warp_sync.forget(used)

    @property
    def is_quiet(self) -> bool:
        """Whether anything may be done next."""
        return bool((self._writer == _NOBODY).all() and (self._since_barrier.high == _NOBODY).all())

    def order(self) -> Array:
        """All that the state holds besides the tags."""
        far, near = self._since_barrier, self._since_warp_sync
        return np.stack([self._writer, self._warp_has_seen, self._commits, far.low, far.high, near.low, near.high])
