"""`KVCache`: block tables with their memory, and the steps that fill and read it."""

from __future__ import annotations

import math
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

import heddle as hd
from heddle.host.buffer import element_named
from heddle.language.scalars import F16
from heddle.library.attention.api import ELEMENTS, check_head_size, paged_attention, write_kv
from heddle.library.paging.errors import PagingError, whole_number
from heddle.library.paging.free_list import END
from heddle.library.paging.pool import BlockPool, chosen_context
from heddle.library.paging.storage import Storage
from heddle.library.paging.tables import BlockTables, CachedSequence, Reservation, Usage

_LARGEST_COUNT = 1 << 16
_LARGEST_PIECE = 1 << 28


class KVCache:
    """Keys and values of many sequences, for every layer of a model. Any thread may call it.

    `keys[layer]` and `values[layer]` are buffers of the shape [blocks, block_size, key_heads, head_size].
    """

    def __init__(
        self,
        *,
        blocks: int,
        key_heads: int,
        head_size: int,
        layers: int = 1,
        block_size: int = 16,
        dtype: Any = F16,
        swap_blocks: int = 0,
        context: hd.Context | str | None = None,
    ) -> None:
        sizes = {"layers": layers, "block_size": block_size, "key_heads": key_heads, "head_size": head_size}
        self.layers, *piece = (whole_number(name, size, 1, _LARGEST_COUNT) for name, size in sizes.items())
        check_head_size(piece[-1], PagingError)
        if math.prod(piece) > _LARGEST_PIECE:
            raise PagingError(f"a block may hold at most {_LARGEST_PIECE:,} numbers of a layer's keys")
        if not (elements := [element for element in ELEMENTS if element is element_named(dtype)]):
            raise PagingError(f"a cache holds float16 or bfloat16, not {dtype}")
        blocks, swap_blocks = whole_number("blocks", blocks, 1, END), whole_number("swap_blocks", swap_blocks, 0, 2**40)
        self.block_size, self.context = piece[0], chosen_context(context)
        storage = Storage(self.layers, (blocks, *piece), elements[0], self.context)
        self.keys, self.values = storage.keys, storage.values
        self.tables = BlockTables(BlockPool(blocks, self.context), self.block_size, swap_blocks, storage)
        self.lock = threading.RLock()

    def start(self, prompt: Any = ()) -> CachedSequence:
        """A sequence that has as much of the prompt as is cached. Extend it by `prompt[len(sequence):]`."""
        with self.lock:
            return self.tables.start(prompt)

    def fork(self, parent: CachedSequence) -> CachedSequence:
        """The two share every block, until one of them adds to a block that is partly filled."""
        with self.lock:
            return self.tables.fork(parent)

    def free(self, sequence: CachedSequence) -> None:
        """If it is in an unfinished step, that step is cancelled."""
        with self.lock:
            self.tables.free(sequence)

    def extend(self, additions: Mapping[CachedSequence, Any]) -> Step:
        """Adds to each sequence a list of token ids; or a number of tokens, whose blocks then share no prefix."""
        with self.lock:
            reservation = self.tables.reserve(additions)
            try:
                return Step(self, reservation)
            except BaseException:
                self.tables.cancel(reservation)
                raise

    def usage(self) -> Usage:
        with self.lock:
            return self.tables.usage()


class Step:
    """One pass through the model. Its arrays have the new tokens of one sequence after those of another.

    `block_tables`, `lengths`, `query_starts` and `slots` are buffers for `paged_attention` and `write_kv`.
    """

    def __init__(self, cache: KVCache, reservation: Reservation) -> None:
        self._cache, self._reservation, self._changes = cache, reservation, cache.tables.changes
        self._tables = [sequence.table for sequence in reservation]
        self._unwritten = set(range(cache.layers))
        tables = np.zeros((len(reservation), max(map(len, self._tables), default=0)), np.int32)
        for row, table in zip(tables, self._tables, strict=True):
            row[: len(table)] = table
        starts, ends = (np.array([growth[side] for growth in reservation.values()], np.int64) for side in range(2))
        counts = ends - starts
        firsts = np.concatenate([[0], np.cumsum(counts)])
        owners = np.repeat(np.arange(len(counts)), counts)
        blocks, offsets = np.divmod(np.arange(firsts[-1]) + (starts - firsts[:-1])[owners], cache.block_size)

        def uploaded(array: Any, dtype: Any) -> hd.DeviceBuffer:
            return hd.DeviceBuffer.from_host(array.astype(dtype), context=cache.context)

        self.block_tables, self.lengths = uploaded(tables, np.int32), uploaded(ends, np.int32)
        self.query_starts = None if (counts == 1).all() else uploaded(firsts, np.int32)
        self.slots = uploaded(tables[owners, blocks].astype(np.int64) * cache.block_size + offsets, np.int64)

    def write(self, layer: int, key: Any, value: Any) -> None:
        """Once for each layer. After the last, the sequences can be extended or forked again."""
        cache = self._cache
        with cache.lock:
            if (layer := self._checked(layer)) not in self._unwritten:
                raise PagingError(f"this step has written layer {layer} already")
            write_kv(key, value, cache.keys[layer], cache.values[layer], self.slots)
            self._unwritten.remove(layer)
            if not self._unwritten:
                cache.tables.commit(self._reservation)

    def attend(self, layer: int, query: Any, out: Any = None, *, scale: float | None = None) -> Any:
        cache = self._cache
        with cache.lock:
            if (layer := self._checked(layer)) in self._unwritten:
                raise PagingError(f"this step has not written layer {layer} yet")
            arrays = query, cache.keys[layer], cache.values[layer], self.block_tables, self.lengths, out
            return paged_attention(*arrays, query_starts=self.query_starts, scale=scale)

    def cancel(self) -> None:
        """Takes the new tokens away again."""
        with self._cache.lock:
            if not self._unwritten:
                raise PagingError("this step is finished, so it cannot be cancelled")
            if self._is_open():
                self._cache.tables.cancel(self._reservation)

    def _is_open(self) -> bool:
        return all(sequence.reservation is self._reservation for sequence in self._reservation)

    def _checked(self, layer: int) -> int:
        tables = self._cache.tables
        if self._changes != tables.changes:
            if self._unwritten and not self._is_open():
                raise PagingError("this step was cancelled, or one of its sequences was freed")
            if self._tables != [sequence.table for sequence in self._reservation]:
                raise PagingError("this step is out of date: a sequence has since been freed, extended or swapped out")
            self._changes = tables.changes
        return whole_number("layer", layer, 0, self._cache.layers - 1)
