"""What every attention kernel is given. Strides count elements, and scores are logarithms to base 2.

A *row* is one query head of one token. A sequence's rows that share a key head are numbered token by token, so one
tile of keys serves many. A long context is cut into *splits*, whose results `merge_splits` puts together.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import heddle as hd
from heddle import f32, i32, i64, u32

REJECTED = hd.const(-1)
"""In place of the length of a sequence that has failed its check."""
NO_PEAK = hd.const(-3.0e38)
"""Finite, so that a row that has seen no key yet never subtracts one infinity from another."""


class Sizes(NamedTuple):
    head: hd.Const[int]
    group: hd.Const[int]
    """Query heads for each key head."""
    block: hd.Const[int]


class Tokens(NamedTuple):
    data: Any
    token_stride: Any
    head_stride: Any

    def at(self, token: int, head: int) -> Any:
        return self.data + (i64(token) * self.token_stride + i64(head) * self.head_stride)


class Pages(NamedTuple):
    data: Any
    block_stride: Any
    slot_stride: Any
    head_stride: Any

    def at(self, block: int, slot: int, head: int) -> Any:
        return self.data + (
            i64(block) * self.block_stride + i64(slot) * self.slot_stride + i64(head) * self.head_stride
        )


class Sequence(NamedTuple):
    table: Any
    length: Any
    first_token: Any
    tokens: Any
    """Its queries, which are its last tokens."""

    def place(self, sizes: Sizes, position: int) -> tuple[int, int]:
        """The block and the slot."""
        with hd.unsafe():
            return self.table[i32(u32(position) // sizes.block)], i32(u32(position) % sizes.block)

    def visible(self, sizes: Sizes, row: int) -> Any:
        """How many keys a row attends to."""
        return max(min(self.length - self.tokens + 1 + i32(u32(row) // sizes.group), self.length), 0)


class Batch(NamedTuple):
    tables: Any
    table_stride: Any
    lengths: Any
    starts: Any
    """Each sequence's first query, and then their number; or None if each has one."""
    sequences: Any
    key_heads: Any

    def sequence(self, number: int) -> Sequence:
        with hd.unsafe():
            table, length = self.tables + i64(number) * self.table_stride, self.lengths[number]
            first = number if self.starts is None else self.starts[number]
            tokens = 1 if self.starts is None else self.starts[number + 1] - first
            return Sequence(table, length, first, i32(0) if length == REJECTED else i32(tokens))

    def tile(self, sizes: Sizes, number: int, rows: int) -> tuple[Sequence, int]:
        """The sequence and the first row of a tile. Each sequence has a spare, so the host need not know the counts."""
        if self.starts is None:
            owner, part = divmod(u32(number), pieces(sizes.group, rows))
            return self.sequence(i32(owner)), i32(part) * rows

        def first_tile(sequence: int) -> int:
            with hd.unsafe():
                return i32(i64(self.starts[sequence]) * sizes.group // rows) + sequence

        low, high = i32(0), self.sequences - 1
        while low < high:
            middle = (low + high + 1) >> 1
            low, high = (middle, high) if first_tile(middle) <= number else (low, middle - 1)
        return self.sequence(low), i32(min(max(i64(number) - first_tile(low), 0) * rows, 2**31 - 1 - rows))


class Results(NamedTuple):
    out: Tokens
    parts: Any
    """For each token, head and split: the weighted sum of values, the peak score and the sum of weights."""
    heads: Any
    splits: Any

    def part(self, sizes: Sizes, token: int, head: int, split: int) -> Any:
        return self.parts + ((i64(token) * self.heads + head) * self.splits + split) * (sizes.head + 2)

    def store(self, sizes: Sizes, row: Any, elements: Any, peak: float, total: float) -> None:
        """`row` is the token, the head and the split. `elements` has pairs of a place in the head and its sum."""
        with hd.unsafe():
            if self.splits == 1:
                out, factor = self.out.at(row[0], row[1]), reciprocal(total)
                for at, element in hd.unroll(elements):
                    if at < sizes.head:
                        out[at] = element * factor
            else:
                part = self.part(sizes, *row)
                for at, element in hd.unroll(elements):
                    if at < sizes.head:
                        part[at] = element
                if elements[0][0] == 0:
                    part[sizes.head], part[sizes.head + 1] = peak, total

    def work(self, items: int) -> tuple[int, int, int]:
        """This block's tile, split, and which of `items` it is. Those of one token run side by side.

        Later queries see more keys, so they start first.
        """
        rest, item = divmod(u32(hd.grid.size_x() - 1 - hd.block.x()), max(u32(items), 1))
        tile, split = divmod(rest, max(u32(self.splits), 1))
        return i32(tile), i32(split), i32(item)

    def share(self, split: int, keys: int, unit: int) -> tuple[int, int]:
        """A split's first key and the one after its last."""
        each = i64(pieces(i32(pieces(keys, unit)), max(self.splits, 1))) * unit
        return i32(min(split * each, keys)), i32(min((split + 1) * each, keys))


@hd.device
def pieces(extent: int, size: int) -> int:
    return (extent + size - 1) // size


@hd.device
def reciprocal(total: float) -> float:
    """An empty sequence gives zeros."""
    return f32(0) if total == 0 else 1 / total


@hd.kernel
def merge_splits(sizes: Sizes, results: Results) -> None:
    token, head = divmod(hd.block.x(), max(results.heads, 1))
    with hd.unsafe():
        first, peak = results.part(sizes, token, head, 0), f32(NO_PEAK)
        for split in range(results.splits):
            peak = max(peak, first[split * (sizes.head + 2) + sizes.head])
        for at in range(hd.thread.x(), sizes.head, hd.block.size_x()):
            element, total = f32(0), f32(0)
            for split in range(results.splits):
                part = first + split * (sizes.head + 2)
                weight = math.exp2(part[sizes.head] - peak)
                element, total = element + weight * part[at], total + weight * part[sizes.head + 1]
            results.out.at(token, head)[at] = element * reciprocal(total)


@hd.kernel
def check_sequences(sizes: Sizes, batch: Batch, width: i32, blocks: i32, tokens: i32, accepted: Any) -> None:
    """A block for each. The other kernels take their lengths from `accepted`, and so need no checks of their own."""
    number, thread = hd.block.x(), hd.thread.x()
    with hd.unsafe():
        table, length = batch.tables + i64(number) * batch.table_stride, batch.lengths[number]
        start, end = (0, 1) if batch.starts is None else (batch.starts[number], batch.starts[number + 1])
        is_ordered = batch.starts is None or (
            0 <= start <= end <= tokens
            and (number > 0 or start == 0)
            and (number < batch.sequences - 1 or end == tokens)
        )
        fits, has_keys = 0 <= length <= i64(width) * sizes.block, length == 0 or end - start <= length
        stray = i32(0)
        for at in range(thread, i32(pieces(i64(length), sizes.block)) if fits else i32(0), hd.block.size_x()):
            stray = stray if u32(table[at]) < u32(blocks) else table[at]
        is_sound = hd.block.all(stray == 0) and is_ordered and fits and has_keys
        if thread == 0:
            accepted[number] = length if is_sound else REJECTED
    if not is_ordered:
        raise ValueError(f"`query_starts` must rise from 0 to {tokens}, and does not at sequence {number}")
    if not fits:
        raise ValueError(f"sequence {number} has the length {length}, which its block table cannot hold")
    if not has_keys:
        raise ValueError(f"sequence {number} has more queries than its {length} tokens")
    if stray != 0:
        raise IndexError(f"the block table of sequence {number} names block {stray}, which the cache does not have")
