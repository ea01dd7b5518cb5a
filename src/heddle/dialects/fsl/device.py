"""Each op as device code. A warp has one stream; vectors are pointers, and sizes are constants."""

from __future__ import annotations

import math
from typing import Any

import heddle as hd
from heddle import f32, i32
from heddle.library.mamba2.token_step import advanced, convolved, exp, read_out, silu

LANES = hd.const(32)
_ROWS_AT_ONCE, _SPAN = hd.const(8), hd.const(8)


@hd.device
def _each_strip(size: int, work: Any, carried: Any) -> Any:
    """Folds over this lane's elements. Only a ragged end needs a mask."""
    for start in range(0, size // LANES * LANES, LANES):
        carried = work(i32(start) + hd.thread.x(), carried)
    if hd.thread.x() < size % LANES:
        carried = work(size // LANES * LANES + hd.thread.x(), carried)
    return carried


@hd.device
def _shares(matrix: Any, x: Any, size: int, sums: Any) -> Any:
    """Adds this lane's share of each row's product with `x` to `sums`."""
    with hd.unsafe():
        return _each_strip(
            size,
            lambda at, sums: tuple(hd.fma(matrix[row * size + at], x[at], sums[row]) for row in range(len(sums))),
            sums,
        )


@hd.device
def _dot(x: Any, y: Any, size: int) -> Any:
    return hd.warp.sum(_shares(x, y, size, (f32(0),))[0])


@hd.device
def _totals(shares: Any) -> Any:
    """Lane n gets the warp's sum of share n. Each exchange halves what a lane holds, so eight sums take nine."""
    with hd.unsafe():

        def merged(low: f32, high: f32, distance: int) -> f32:
            is_high = (hd.thread.x() & distance) != 0
            return (high if is_high else low) + hd.warp.shuffle_xor(low if is_high else high, distance)

        eight = (*shares, *tuple(f32(0) for _ in range(_ROWS_AT_ONCE - len(shares))))
        four = tuple(merged(eight[n], eight[n + 4], 4) for n in range(4))
        total = merged(merged(four[0], four[2], 2), merged(four[1], four[3], 2), 1)
        total += hd.warp.shuffle_xor(total, 8)
        return total + hd.warp.shuffle_xor(total, 16)


@hd.device
def multiply(out: Any, rows: int, products: Any) -> None:
    """The sum of the products. Each is a matrix, a vector and the vector's size."""
    with hd.unsafe():

        def some_rows(top: int, count: int) -> None:
            shares = tuple(f32(0) for _ in range(count))
            for matrix, x, size in hd.unroll(products):
                shares = _shares(matrix + top * size, x, size, shares)
            total = _totals(shares) if count > 1 else hd.warp.sum(shares[0])
            if hd.thread.x() < count:
                out[top + hd.thread.x()] = total

        hd.warp.sync()
        for top in range(0, rows - rows % _ROWS_AT_ONCE, _ROWS_AT_ONCE):
            some_rows(top, _ROWS_AT_ONCE)
        if rows % _ROWS_AT_ONCE:
            some_rows(rows - rows % _ROWS_AT_ONCE, rows % _ROWS_AT_ONCE)
        hd.warp.sync()


@hd.device
def copy(target: Any, source: Any, size: int) -> None:
    with hd.unsafe():
        for at in range(hd.thread.x(), size, LANES):
            target[at] = source[at]
        hd.warp.sync()


@hd.device
def norm(values: Any, size: int) -> float:
    return math.sqrt(_dot(values, values, size))


@hd.device
def mamba_step(scratch: Any, state: Any, token: Any, a: Any, b: Any, d_state: int, d_model: int) -> None:
    multiply(scratch, d_state, ((a, state, d_state), (b, token, d_model)))
    copy(state, scratch, d_state)


@hd.device
def selective_step(out: Any, scratch: Any, state: Any, window: Any, token: Any, weights: Any, sizes: Any) -> None:
    conv, of_b, of_c, conv_bias, of_dt, skip, gate, dt_bias, a = weights
    d_state, d_model, d_conv = sizes
    b, c = scratch, scratch + d_state
    multiply(b, d_state, ((of_b, token, d_model),))
    multiply(c, d_state, ((of_c, token, d_model),))
    with hd.unsafe():
        raw = _dot(of_dt, token, d_model) + dt_bias[0]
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
        hd.warp.sync()
