"""Attention with no tensor cores, by the online softmax of Milakov and Gimelshein (2018). It is tuned for the CPU.

Decoding is bound by memory and has few rows, so its lanes lie along a head. Prefilling has many, so each lane has one,
and keys and values are broadcast.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import heddle as hd
from heddle import f32, i32
from heddle.library.attention.parts import NO_PEAK, Batch, Pages, Results, Sizes, Tokens, pieces
from heddle.library.instructions import prefetch

LANES, PREFILL_ROWS = hd.const(32), hd.const(128)
_KEYS, _KEYS_AT_ONCE = hd.const(32), hd.const(4)


class Bundling(NamedTuple):
    """A bundle is a few query heads that share a key head, and with it each load."""

    width: hd.Const[int]
    bundles: hd.Const[int]
    """For each warp. A worker that takes all of a token's heads reads whole pages in order."""
    span: hd.Const[int]
    """How many elements of each head a lane sums at a time."""


@hd.kernel
def decode(
    sizes: Sizes, bundling: Bundling, batch: Batch, query: Tokens, keys: Pages, values: Pages, scale: f32, to: Results
) -> None:
    lane, width, depth = hd.thread.x(), bundling.width, pieces(sizes.head, LANES)
    in_group = pieces(sizes.group, width)
    number, split, item = to.work(batch.key_heads * in_group // bundling.bundles)
    sequence = batch.sequence(number)
    if sequence.tokens == 0:
        return
    begin, end = to.share(split, sequence.length, _KEYS)

    def heads_of(bundle: int) -> tuple[int, int]:
        """The key head, and the place in its group of the first query head."""
        key_head, part = divmod(item * bundling.bundles + bundle, in_group)
        return key_head, part * width

    with hd.unsafe():

        def element(head: Any, step: int) -> float:
            is_inside = (step + 1) * LANES <= sizes.head or step * LANES + lane < sizes.head
            return f32(head[step * LANES + lane]) if is_inside else f32(0)

        queries = hd.local_array(f32, (bundling.bundles, width, depth)).unchecked
        sums = hd.local_array(f32, (bundling.bundles, width, depth)).unchecked
        peaks = hd.local_array(f32, (bundling.bundles, width)).unchecked
        totals = hd.local_array(f32, (bundling.bundles, width)).unchecked
        weights = hd.shared_array(f32, (width, _KEYS)).unchecked
        offsets = hd.shared_array(hd.i64, (2, 2 * _KEYS)).unchecked

        def look_ahead(side: int, bundle: int, key: int) -> None:
            """Fetches a line of the next tile for each line of this one, but in the order of memory."""
            key, bundle = divmod(bundle * _KEYS + key, bundling.bundles)
            prefetch((keys, values)[side].at(0, 0, heads_of(bundle)[0]) + offsets[side, _KEYS + key], sizes.head)

        for bundle in range(bundling.bundles):
            key_head, first = heads_of(bundle)
            for n in hd.unroll(range(width)):
                source = query.at(sequence.first_token, key_head * sizes.group + min(first + n, sizes.group - 1))
                peaks[bundle, n] = NO_PEAK
                for step in hd.unroll(range(depth)):
                    queries[bundle, n, step] = element(source, step) * scale

        for start in range(begin, end, _KEYS):
            hd.block.sync()
            for ahead in hd.unroll((0, _KEYS)):
                # What lies past the end may be anything, so the last key stands in for it.
                block, slot = sequence.place(sizes, min(start + ahead + lane, end - 1))
                for side, pages in hd.unroll(enumerate((keys, values))):
                    offsets[side, ahead + lane] = block * pages.block_stride + slot * pages.slot_stride
            for bundle in range(bundling.bundles):
                key_head, _ = heads_of(bundle)
                hd.block.sync()

                def products(key: int, bundle: int = bundle, head: Any = keys.at(0, 0, key_head)) -> Any:  # noqa: B008
                    look_ahead(0, bundle, key)
                    own = tuple(element(head + offsets[0, key], step) for step in range(depth))
                    return tuple(sum(queries[bundle, n, s] * own[s] for s in range(depth)) for n in range(width))

                scores, kept = _sums_across_lanes(products, width), hd.local_array(f32, width).unchecked
                for n in hd.unroll(range(width)):
                    score = scores[n] if start + lane < end else f32(-math.inf)
                    peak = max(peaks[bundle, n], hd.warp.max(score))
                    kept[n], weight = math.exp2(peaks[bundle, n] - peak), math.exp2(score - peak)
                    peaks[bundle, n], totals[bundle, n] = peak, totals[bundle, n] * kept[n] + weight
                    weights[n, lane] = weight
                hd.block.sync()

                for first in hd.unroll(range(0, depth, bundling.span)):
                    steps = range(first, min(first + bundling.span, depth))
                    running = tuple(tuple(sums[bundle, n, s] * kept[n] for s in steps) for n in range(width))
                    for key in range(min(end - start, _KEYS)):
                        if first == 0:
                            look_ahead(1, bundle, key)
                        own = tuple(element(values.at(0, 0, key_head) + offsets[1, key], s) for s in steps)
                        running = tuple(
                            tuple(running[n][s - first] + weights[n, key] * own[s - first] for s in steps)
                            for n in range(width)
                        )
                    for n in hd.unroll(range(width)):
                        for s in hd.unroll(steps):
                            sums[bundle, n, s] = running[n][s - first]

        for bundle in range(bundling.bundles):
            key_head, first = heads_of(bundle)
            for n in hd.unroll(range(width)):
                total = hd.warp.sum(totals[bundle, n])
                if first + n < sizes.group:
                    row = sequence.first_token, key_head * sizes.group + first + n, split
                    elements = tuple((s * LANES + lane, sums[bundle, n, s]) for s in range(depth))
                    to.store(sizes, row, elements, peaks[bundle, n], total)


@hd.device
def _sums_across_lanes(terms: Any, width: int) -> Any:
    """Gives lane k the sums over all lanes of the tuple `terms(k)`, for a fifth of the shuffles of one at a time.

    Each shuffle serves two keys: lanes on one side of a bit go on with the first, and those on the other the second.
    """
    with hd.unsafe():

        def folded(low: Any, high: Any, bit: int) -> Any:
            is_high = hd.thread.x() & bit != 0
            pairs = zip(low, high, strict=True)
            return tuple((b if is_high else a) + hd.warp.shuffle_xor(a if is_high else b, bit) for a, b in pairs)

        held = hd.local_array(f32, (LANES // _KEYS_AT_ONCE, width)).unchecked
        for part in range(LANES // _KEYS_AT_ONCE):
            key = part * _KEYS_AT_ONCE
            four = folded(folded(terms(key), terms(key + 1), 1), folded(terms(key + 2), terms(key + 3), 1), 2)
            for n in hd.unroll(range(width)):
                held[part, n] = four[n]
        parts = tuple(tuple(held[part, n] for n in range(width)) for part in range(LANES // _KEYS_AT_ONCE))
        for bit in hd.unroll((4, 8, 16)):
            parts = tuple(folded(parts[at], parts[at + 1], bit) for at in range(0, len(parts), 2))
        return parts[0]


@hd.kernel
def prefill(
    sizes: Sizes, span: int, batch: Batch, query: Tokens, keys: Pages, values: Pages, scale: f32, to: Results
) -> None:
    """A thread keeps `span` sums at a time."""
    thread = hd.thread.x()
    number, split, key_head = to.work(batch.key_heads)
    sequence, top = batch.tile(sizes, number, PREFILL_ROWS)
    rows = sequence.tokens * sizes.group
    if top >= rows:
        return
    begin, end = to.share(split, sequence.visible(sizes, top + PREFILL_ROWS - 1), _KEYS)
    row = min(top + thread, rows - 1)
    token, head = sequence.first_token + row // sizes.group, key_head * sizes.group + row % sizes.group
    visible, warp_top = min(sequence.visible(sizes, row), end), top + thread // LANES * LANES
    warp_visible = sequence.visible(sizes, warp_top + LANES - 1) if warp_top < rows else i32(0)

    with hd.unsafe():
        own, sums = hd.local_array(f32, sizes.head).unchecked, hd.local_array(f32, sizes.head).unchecked
        weights = hd.local_array(f32, _KEYS).unchecked
        tile = hd.shared_array(f32, (_KEYS, sizes.head)).unchecked
        for at in range(sizes.head):
            own[at] = f32(query.at(token, head)[at]) * scale

        def fetch(pages: Pages, start: int) -> None:
            hd.block.sync()
            for part in range(_KEYS * LANES // PREFILL_ROWS):
                key = thread // LANES * (_KEYS * LANES // PREFILL_ROWS) + part
                source = pages.at(*sequence.place(sizes, min(start + key, end - 1)), key_head)
                for first in hd.unroll(range(0, sizes.head, LANES)):
                    if first + LANES <= sizes.head or first + thread % LANES < sizes.head:
                        tile[key, first + thread % LANES] = f32(source[first + thread % LANES])
            hd.block.sync()

        peak, total, kept = f32(NO_PEAK), f32(0), f32(1)
        for start in range(begin, end, _KEYS):
            fetch(keys, start)
            if start < warp_visible:
                earlier = peak
                for first in range(0, _KEYS, span):
                    scores = tuple(f32(0) for _ in range(span))
                    for at in range(sizes.head):
                        scores = tuple(scores[n] + own[at] * tile[first + n, at] for n in range(span))
                    for n in hd.unroll(range(span)):
                        weights[first + n] = scores[n] if start + first + n < visible else f32(-math.inf)
                        peak = max(peak, weights[first + n])
                kept = math.exp2(earlier - peak)
                total *= kept
                for key in range(_KEYS):
                    weights[key] = math.exp2(weights[key] - peak)
                    total += weights[key]
            fetch(values, start)
            if start < warp_visible:
                for first in range(0, sizes.head, span):
                    running = tuple(sums[first + n] * kept for n in range(span))
                    for key in range(_KEYS):
                        running = tuple(running[n] + weights[key] * tile[key, first + n] for n in range(span))
                    for n in hd.unroll(range(span)):
                        sums[first + n] = running[n]

        if top + thread < rows:
            for at in range(sizes.head):
                to.store(sizes, (token, head, split), ((at, sums[at]),), peak, total)
