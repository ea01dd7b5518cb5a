"""The scan token by token in float32, with a lane for each column of the state.

It takes three operations for each element where chunks take two and more, so without tensor cores it loses little.
Every rounding is spelt out, so one segment gives the same bits on every device, and the same as single steps.
"""

from __future__ import annotations

import heddle as hd
from heddle import f32, i32
from heddle.library.instructions import prefetch
from heddle.library.mamba2.parts import Pass, Problem
from heddle.library.mamba2.token_step import advanced, exp, read_out

LANES = hd.const(32)
_TOKENS, _ROWS = hd.const(32), hd.const(32)
"""Of b and c, in shared memory at a time."""


@hd.kernel
def recur(span: int, problem: Problem, work: Pass) -> None:
    scan_columns(span, problem, work, hd.block.x())


@hd.device
def strips(problem: Problem) -> int:
    """How many warps share a piece."""
    return i32(max((problem.head_size + LANES - 1) // LANES, 1))


@hd.device
def scan_columns(span: int, problem: Problem, work: Pass, number: int) -> None:
    """For a block of one warp, which keeps `span` rows of one strip of one piece in registers at a time."""
    lane, (x_scale, b_scale, c_scale) = hd.thread.x(), problem.scales
    piece, column = problem.piece(number // strips(problem)), number % strips(problem) * LANES + lane
    is_inside, size = column < problem.head_size, problem.state_size
    with hd.unsafe():
        decays, steps = hd.shared_array(f32, _TOKENS).unchecked, hd.shared_array(f32, _TOKENS).unchecked
        bs, cs = hd.shared_array(f32, (_TOKENS, _ROWS)).unchecked, hd.shared_array(f32, (_TOKENS, _ROWS)).unchecked
        xs, ys = hd.shared_array(f32, (_TOKENS, LANES)).unchecked, hd.shared_array(f32, (_TOKENS, LANES)).unchecked
        source, has_source = problem.state_of(work.first_states, piece.number) + column, work.has_first_states
        target, log_decay = problem.state_of(work.last_states, piece.number) + column, f32(0)

        # An empty sequence goes round once too, to pass its state on.
        for start in range(piece.begin, max(piece.end, piece.begin + 1), _TOKENS):
            count = min(piece.end - start, _TOKENS)
            hd.block.sync()
            dt = problem.dt.at(piece.batch, start + lane, piece.head)[0] if lane < count else f32(0)
            decays[lane], steps[lane] = exp(dt * problem.a[piece.head]), dt * x_scale * b_scale
            log_decay += dt * problem.a[piece.head]
            for t in range(count):
                xs[t, lane] = f32(problem.x.at(piece.batch, start + t, piece.head)[column]) if is_inside else f32(0)
                ys[t, lane] = 0

            for top in range(0, size, _ROWS):
                hd.block.sync()
                for t in range(count):
                    for held, series in hd.unroll(((bs, problem.b), (cs, problem.c))[: 1 if work.y is None else 2]):
                        own = series.at(piece.batch, start + t, piece.group) + top
                        held[t, lane] = f32(own[lane]) if top + lane < size else f32(0)
                hd.block.sync()
                for first in range(0, min(size - top, _ROWS), span):
                    offsets = tuple(hd.i64(top + first + n) * problem.head_size for n in range(span))
                    state = tuple(
                        source[offsets[n]] if has_source & is_inside & (top + first + n < size) else f32(0)
                        for n in range(span)
                    )
                    for t in range(count):
                        if top + first == 0:  # A token's columns are too few for the hardware to see them coming.
                            later = min(start + t + _TOKENS, piece.end - 1)
                            prefetch(problem.x.at(piece.batch, later, piece.head) + (column - lane), LANES)
                            if work.y is not None:
                                prefetch(work.y.at(piece.batch, start + t, piece.head) + (column - lane), LANES)
                        added = xs[t, lane] * steps[t]
                        state = advanced(state, decays[t], added, lambda n, t=t, first=first: bs[t, first + n])
                        if work.y is not None:
                            ys[t, lane] = read_out(ys[t, lane], state, lambda n, t=t, first=first: cs[t, first + n])
                    for n in hd.unroll(range(span)):
                        if is_inside & (top + first + n < size):
                            target[offsets[n]] = state[n]
            source, has_source = target, True

            if work.y is not None and is_inside:
                skip = problem.skip(piece.head) * x_scale
                for t in range(count):
                    work.y.at(piece.batch, start + t, piece.head)[column] = hd.fma(
                        xs[t, lane], skip, ys[t, lane] * c_scale
                    )

        if work.y is None:
            log_decay = hd.warp.sum(log_decay)
            if column == 0:
                work.log_decays[piece.number] = log_decay
