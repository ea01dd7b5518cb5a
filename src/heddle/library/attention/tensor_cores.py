"""Attention by `mma.sync`, after Dao, "FlashAttention-2" (2023), with `cp.async` reading through the block table.

Each warp has 16 rows. Prefilling shares a tile of keys among four warps. Decoding gives a block one warp, which waits
for no other, and makes up the parallelism by splits.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import heddle as hd
from heddle import f32, i32, u32
from heddle.layout.fragments import accumulator
from heddle.library.attention.parts import NO_PEAK, Batch, Pages, Results, Sizes, Tokens, pieces
from heddle.library.instructions import exp2, left_factor, products, zeros

WARP_ROWS = hd.const(16)
_CHUNK, _STEP = hd.const(8), hd.const(16)
"""The elements of one copy, and the depth of one `mma`."""
_SUMS = accumulator("f32", 16, 8)


class Tiling(NamedTuple):
    warps: hd.Const[int]
    keys: hd.Const[int]
    stages: hd.Const[int]
    form: hd.Const[str]
    run: hd.Const[int]
    """So many keys in a row lie in one block, and share a look at the table."""


@hd.device
def _pitch(sizes: Sizes) -> int:
    """An odd number of chunks, so that the eight lines of an `ldmatrix` lie in different banks."""
    return pieces(sizes.head, _STEP) * _STEP + _CHUNK


@hd.device
def shared_elements(sizes: Sizes, tiling: Tiling) -> int:
    return tiling.stages * 2 * tiling.keys * _pitch(sizes)


@hd.kernel
def attend(
    sizes: Sizes, tiling: Tiling, batch: Batch, query: Tokens, keys: Pages, values: Pages, scale: f32, to: Results
) -> None:
    thread, lane, type = hd.thread.x(), hd.warp.lane(), query.data.dtype
    steps, across, tile_rows = pieces(sizes.head, _STEP), tiling.keys // 8, tiling.warps * WARP_ROWS
    number, split, key_head = to.work(batch.key_heads)
    sequence, top = batch.tile(sizes, number, tile_rows)
    rows = sequence.tokens * sizes.group
    if top >= rows:
        return
    begin, end = to.share(split, sequence.visible(sizes, top + tile_rows - 1), tiling.keys)
    warp_top = top + thread // 32 * WARP_ROWS
    own_rows = tuple(warp_top + _SUMS.row_of(lane, (0, half, 0)) for half in range(2))
    column = _SUMS.column_of(lane, (0, 0, 0))
    visible = tuple(min(sequence.visible(sizes, row), end) for row in own_rows)

    def token_and_head(row: int) -> tuple[int, int]:
        token, head = divmod(u32(min(row, rows - 1)), sizes.group)
        return sequence.first_token + i32(token), key_head * sizes.group + i32(head)

    with hd.unsafe():

        def stored(tile: int, side: int, key: int, at: int) -> Any:
            line = (i32(u32(tile) % tiling.stages) * 2 + side) * tiling.keys + key
            return hd.dynamic_shared(type) + (line * _pitch(sizes) + at)

        def fetch(tile: int) -> None:
            start, chunks = begin + tile * tiling.keys, steps * _STEP // _CHUNK
            if start < end:
                for part in hd.unroll(range(0, tiling.keys * chunks, tiling.warps * 32)):
                    key, chunk = divmod(part + thread, chunks)
                    is_aligned = tiling.run * chunks % (tiling.warps * 32) == 0
                    leader = part // chunks // tiling.run * tiling.run if is_aligned else key
                    block, slot = sequence.place(sizes, min(start + leader, end - 1))
                    # Zeros stand for what lies past either end, since even a weight of 0 would keep a NaN.
                    is_inside = (start + key < end) & (chunk < sizes.head // _CHUNK)
                    slot, at = (slot + key - leader, chunk * _CHUNK) if is_inside else (slot, i32(0))
                    for side, pages in hd.unroll(enumerate((keys, values))):
                        source = pages.at(block, slot, key_head) + at
                        if part + tiling.warps * 32 <= tiling.keys * chunks or key < tiling.keys:
                            hd.cp_async.copy(stored(tile, side, key, chunk * _CHUNK), source, 16, 16 * i32(is_inside))
            hd.cp_async.commit()

        def query_pair(half: int, at: int) -> int:
            source = query.at(*token_and_head(own_rows[half])) + (at + column)
            return hd.pointer_cast(source, u32)[0] if at < sizes.head else u32(0)

        for tile in hd.unroll(range(tiling.stages - 1)):
            fetch(tile)
        own = tuple(tuple(query_pair(n % 2, s * _STEP + n // 2 * 8) for n in range(4)) for s in range(steps))
        sums = tuple(zeros() for _ in range(2 * steps))
        peaks, totals = (f32(NO_PEAK), f32(NO_PEAK)), (f32(0), f32(0))

        for tile in range(pieces(end - begin, tiling.keys)):
            hd.cp_async.wait(tiling.stages - 2)
            hd.block.sync()
            fetch(tile + tiling.stages - 1)
            start = begin + tile * tiling.keys

            scores = tuple(zeros() for _ in range(across))
            for s in hd.unroll(range(steps)):
                key, at = lane // 16 * 8 + lane % 8, s * _STEP + lane // 8 % 2 * 8
                found = tuple(hd.matrix.load(stored(tile, 0, key + 16 * n, at)) for n in range(across // 2))
                scores = products(tiling.form, own[s], found, scores)
            scores = tuple(tuple(score * scale for score in four) for four in scores)
            if start + tiling.keys > min(sequence.visible(sizes, warp_top), end):
                scores = tuple(
                    tuple(
                        scores[n][e] if start + 8 * n + column + e % 2 < visible[e // 2] else f32(-math.inf)
                        for e in range(4)
                    )
                    for n in range(across)
                )

            earlier = peaks
            peaks = tuple(_across_row(_largest, (earlier[half], *_of_row(scores, half))) for half in range(2))
            kept = tuple(exp2(earlier[half] - peaks[half]) for half in range(2))
            weights = tuple(tuple(exp2(four[e] - peaks[e // 2]) for e in range(4)) for four in scores)
            totals = tuple(totals[half] * kept[half] + sum(_of_row(weights, half)) for half in range(2))
            sums = tuple(tuple(four[e] * kept[e // 2] for e in range(4)) for four in sums)

            for k in hd.unroll(range(across // 2)):
                left = left_factor(type, weights[2 * k :][:2])
                places = (stored(tile, 1, 16 * k + lane % 16, s * _STEP + lane // 16 * 8) for s in range(steps))
                sums = products(tiling.form, left, tuple(hd.matrix.load(at, 4, True) for at in places), sums)
        hd.cp_async.wait()

        totals = tuple(_across_row(lambda a, b: a + b, (total,)) for total in totals)
        for half in hd.unroll(range(2)):
            if own_rows[half] < rows:
                elements = tuple((n // 2 * 8 + column + n % 2, x) for n, x in enumerate(_of_row(sums, half)))
                to.store(sizes, (*token_and_head(own_rows[half]), split), elements, peaks[half], totals[half])


@hd.device
def _of_row(tiles: Any, half: int) -> Any:
    """This lane's elements of its upper or its lower row."""
    return tuple(tiles[n // 2][2 * half + n % 2] for n in range(2 * len(tiles)))


@hd.device
def _across_row(combine: Any, own: Any) -> Any:
    """Four neighbouring lanes share a row."""
    result = own[0]
    for other in hd.unroll(own[1:]):
        result = combine(result, other)
    with hd.unsafe():
        for bit in hd.unroll((1, 2)):
            result = combine(result, hd.warp.shuffle_xor(result, bit))
    return result


@hd.device
def _largest(first: float, second: float) -> Any:
    with hd.unsafe():
        return hd.ptx("max.f32 %0, %1, %2;", first, second, result=f32, pure=True)
