"""Each op as device code. A warp has one stream; vectors are pointers, and sizes are constants."""

from __future__ import annotations

import math
from typing import Any

import heddle as hd
from heddle import f32, i32
from heddle.library.mamba2.token_step import advanced, convolved, exp, read_out, silu

LANES = hd.const(32)
_ROWS_AT_ONCE, _SPAN = hd.const(4), hd.const(8)


@hd.device
def _each_strip(size: int, work: Any, carried: Any) -> Any:
    """Folds over this lane's elements. Only a ragged end needs a mask."""
    for start in range(0, size // LANES * LANES, LANES):
        carried = work(i32(start) + hd.thread.x(), carried)
    if hd.thread.x() < size % LANES:
        carried = work(size // LANES * LANES + hd.thread.x(), carried)
    return carried


@hd.device
def _dots(matrix: Any, count: int, x: Any, size: int) -> Any:
    with hd.unsafe():
        sums = _each_strip(
            size,
            lambda at, sums: tuple(hd.fma(matrix[row * size + at], x[at], sums[row]) for row in range(count)),
            tuple(f32(0) for _ in range(count)),
        )
        return tuple(hd.warp.sum(each) for each in sums)


@hd.device
def multiply(out: Any, matrix: Any, rows: int, x: Any, size: int, adds: bool = False) -> None:
    with hd.unsafe():

        def some_rows(top: int, count: int) -> None:
            for n, total in hd.unroll(enumerate(_dots(matrix + top * size, count, x, size))):
                if hd.thread.x() == 0:
                    out[top + n] = total + out[top + n] if adds else total

        hd.block.sync()
        for top in range(0, rows - rows % _ROWS_AT_ONCE, _ROWS_AT_ONCE):
            some_rows(top, _ROWS_AT_ONCE)
        some_rows(rows - rows % _ROWS_AT_ONCE, rows % _ROWS_AT_ONCE)
        hd.block.sync()


@hd.device
def copy(target: Any, source: Any, size: int) -> None:
    with hd.unsafe():
        for at in range(hd.thread.x(), size, LANES):
            target[at] = source[at]
        hd.block.sync()


@hd.device
def norm(values: Any, size: int) -> float:
    return math.sqrt(_dots(values, 1, values, size)[0])


@hd.device
def mamba_step(scratch: Any, state: Any, token: Any, a: Any, b: Any, d_state: int, d_model: int) -> None:
    multiply(scratch, a, d_state, state, d_state)
    multiply(scratch, b, d_state, token, d_model, True)
    copy(state, scratch, d_state)


@hd.device
def selective_step(out: Any, scratch: Any, state: Any, window: Any, token: Any, weights: Any, sizes: Any) -> None:
    conv, of_b, of_c, conv_bias, of_dt, skip, gate, dt_bias, a = weights
    d_state, d_model, d_conv = sizes
    b, c = scratch, scratch + d_state
    multiply(b, of_b, d_state, token, d_model)
    multiply(c, of_c, d_state, token, d_model)
    with hd.unsafe():
        raw = _dots(of_dt, 1, token, d_model)[0] + dt_bias[0]
        dt = max(raw, f32(0)) + math.log1p(math.exp(-abs(raw)))
        decay = exp(dt * a[0])

        def column(at: int, _: Any) -> Any:
            seen = (*tuple(window[k * d_model + at] for k in range(d_conv - 1)), token[at])
            x = convolved(tuple(conv[k * d_model + at] for k in range(d_conv)), seen, conv_bias[at])
            for k in hd.unroll(range(d_conv - 1)):
                window[k * d_model + at] = seen[k + 1]
            y = skip[at] * x
            for top in hd.unroll(range(0, d_state, _SPAN)):
                rows, count = state + (top * d_model + at), min(_SPAN, d_state - top)
                own = advanced(
                    tuple(rows[n * d_model] for n in range(count)), decay, dt * x, lambda n, top=top: b[top + n]
                )
                y = read_out(y, own, lambda n, top=top: c[top + n])
                for n in hd.unroll(range(count)):
                    rows[n * d_model] = own[n]
            out[at] = y * silu(gate[at] * seen[-1])
            return ()

        _each_strip(d_model, column, ())
        hd.block.sync()
