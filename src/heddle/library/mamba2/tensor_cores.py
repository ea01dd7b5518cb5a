"""The scan as matrix products over chunks of 16 tokens: the state-space duality.

Everything is transposed, so that a warp's 16 columns of the state are the rows of its sums. Those then serve as a left
factor just as they lie in registers, and the chunk's `c @ b.T` as a right factor, so no warp needs another's results.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import heddle as hd
from heddle import f32, i32, u32
from heddle.layout.fragments import accumulator
from heddle.library.instructions import exp2, left_factor, products, zeros
from heddle.library.mamba2.parts import Pass, Problem

CHUNK, TILE = hd.const(16), hd.const(32)
_COPY = hd.const(8)
"""Elements. Lines are padded by as many, so that those of an `ldmatrix` lie in different banks."""
_LOG2_E = hd.const(math.log2(math.e))
_SUMS = accumulator("f32", 16, 8)


class Tiling(NamedTuple):
    head_size: hd.Const[int]
    state_size: hd.Const[int]
    stages: hd.Const[int]
    form: hd.Const[str]


@hd.device
def stage_elements(tiling: Tiling) -> int:
    """Of 16 bits: x, b, c and dt."""
    return TILE * (tiling.head_size + 2 * tiling.state_size + 3 * _COPY + 2)


@hd.kernel
def chunked_scan(tiling: Tiling, problem: Problem, work: Pass) -> None:
    thread, lane, type = hd.thread.x(), hd.warp.lane(), problem.x.data.dtype
    piece, left = problem.piece(hd.block.x()), thread // 32 * 16
    row, column = _SUMS.row_of(lane, (0, 0, 0)), _SUMS.column_of(lane, (0, 0, 0))
    steps, threads = tiling.state_size // 16, tiling.head_size * 2
    widths = tiling.head_size, tiling.state_size, tiling.state_size, -_COPY + 2

    with hd.unsafe():

        def stored(tile: int, which: int, token: int, at: int) -> Any:
            before = sum(TILE * (width + _COPY) for width in widths[:which]) + token * (widths[which] + _COPY)
            return hd.dynamic_shared(type) + (i32(u32(tile) % tiling.stages) * stage_elements(tiling) + before + at)

        def fetch(tile: int) -> None:
            """Past the end there are zeros, and a `dt` of 0 leaves the state as it is."""
            start = piece.begin + tile * TILE

            def copy(which: int, series: Any, head: int, copies: int, size: int) -> None:
                for first in hd.unroll(range(0, TILE * copies, threads)):
                    token, at = (first + thread) // copies, (first + thread) % copies * _COPY
                    if first + threads <= TILE * copies or token < TILE:
                        source = series.at(piece.batch, min(start + token, piece.end - 1), head) + at
                        hd.cp_async.copy(
                            stored(tile, which, token, at), source, size, size * i32(start + token < piece.end)
                        )

            if start < piece.end:
                copy(0, problem.x, piece.head, tiling.head_size // _COPY, 16)
                copy(1, problem.b, piece.group, tiling.state_size // _COPY, 16)
                if work.y is not None:
                    copy(2, problem.c, piece.group, tiling.state_size // _COPY, 16)
                copy(3, problem.dt, piece.head, 1, 4)
            hd.cp_async.commit()

        def in_state(states: Any, n: int, e: int) -> Any:
            offset = (8 * n + column + e % 2) * tiling.head_size + left + row + e // 2 * 8
            return problem.state_of(states, piece.number) + offset

        for tile in hd.unroll(range(tiling.stages - 1)):
            fetch(tile)
        state = tuple(zeros() for _ in range(2 * steps))
        if work.has_first_states:
            state = tuple(tuple(in_state(work.first_states, n, e)[0] for e in range(4)) for n in range(2 * steps))
        rate, skip, log_decay = problem.a[piece.head] * f32(_LOG2_E), problem.skip(piece.head), f32(0)
        # The two ways to give `ldmatrix` a square of 16: down its left half first, or across its top first.
        down, across = (lane % 16, lane // 16 * 8), (lane // 16 * 8 + lane % 8, lane // 8 % 2 * 8)

        for tile in range((piece.end - piece.begin + TILE - 1) // TILE):
            hd.cp_async.wait(tiling.stages - 2)
            hd.block.sync()
            fetch(tile + tiling.stages - 1)
            dt = hd.pointer_cast(stored(tile, 3, lane, 0), f32)[0]
            so_far = dt * rate
            for distance in hd.unroll((1, 2, 4, 8)):
                earlier = hd.warp.shuffle_up(so_far, distance, CHUNK)
                so_far += earlier if lane % CHUNK >= distance else f32(0)

            for top in range(0, TILE, CHUNK):

                def square(which: int, at: int, order: Any, transposed: Any, tile: int = tile, top: int = top) -> Any:
                    return hd.matrix.load(stored(tile, which, top + order[0], at + order[1]), 4, transposed)

                # This lane's tokens, as columns: [half of the chunk][which of a pair].
                logs = tuple(
                    tuple(hd.warp.shuffle(so_far, top + 8 * h + column + e) for e in range(2)) for h in range(2)
                )
                dts = tuple(tuple(hd.warp.shuffle(dt, top + 8 * h + column + e) for e in range(2)) for h in range(2))
                whole, x = hd.warp.shuffle(so_far, top + CHUNK - 1), square(0, left, across, True)
                xs = tuple(
                    tuple(f32(hd.matrix.unpack(x[2 * h + e // 2], type)[e % 2]) for e in range(4)) for h in range(2)
                )

                if work.y is not None:
                    y = mixing = tuple(zeros() for _ in range(2))
                    for s in hd.unroll(range(steps)):
                        c = square(2, 16 * s, down, False)
                        y = products(tiling.form, left_factor(type, state[2 * s :][:2]), ((c[0], c[2], c[1], c[3]),), y)
                        mixing = products(tiling.form, c, (square(1, 16 * s, across, False),), mixing)
                    row_logs = tuple(hd.warp.shuffle(so_far, top + 8 * h + row) for h in range(2))
                    weights = left_factor(type, tuple(
                        tuple(
                            mixing[h][e] * dts[h][e % 2] * exp2(row_logs[e // 2] - logs[h][e % 2])
                            if e // 2 > h or (e // 2 == h and column + e % 2 <= row) else f32(0)
                            for e in range(4)
                        )
                        for h in range(2)
                    ))  # fmt: skip
                    y = tuple(
                        tuple(y[h][e] * exp2(logs[h][e % 2]) + skip * xs[h][e] for e in range(4)) for h in range(2)
                    )
                    y = products(tiling.form, x, ((weights[0], weights[2], weights[1], weights[3]),), y)
                    for n, pair in hd.unroll(enumerate(left_factor(type, y))):
                        turned = hd.ptx("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;", pair, result=u32)
                        if (token := piece.begin + tile * TILE + top + n // 2 * 8 + row) < piece.end:
                            target = work.y.at(piece.batch, token, piece.head) + (left + n % 2 * 8 + column)
                            hd.pointer_cast(target, u32)[0] = turned

                shares = tuple(tuple(dts[h][e] * exp2(whole - logs[h][e]) for e in range(2)) for h in range(2))
                added = left_factor(type, tuple(tuple(xs[h][e] * shares[h][e % 2] for e in range(4)) for h in range(2)))
                kept, log_decay = exp2(whole), log_decay + whole
                state = tuple(tuple(each * kept for each in four) for four in state)
                state = products(tiling.form, added, tuple(square(1, 16 * s, down, True) for s in range(steps)), state)
        hd.cp_async.wait()

        for n in hd.unroll(range(2 * steps)):
            for e in hd.unroll(range(4)):
                in_state(work.last_states, n, e)[0] = state[n][e]
        if work.y is None and thread == 0:
            work.log_decays[piece.number] = log_decay / f32(_LOG2_E)
