"""The causal depthwise convolution, and its SiLU."""

from __future__ import annotations

from typing import Any

import heddle as hd
from heddle import f32, i32, i64
from heddle.library.mamba2.parts import Series
from heddle.library.mamba2.token_step import convolved

THREADS, TOKENS = hd.const(128), hd.const(32)


@hd.kernel
def convolve(
    width: int,
    length: i32,
    channels: i32,
    x: Series,
    weight: Any,
    bias: Any,
    has_bias: bool,
    cache: Series,
    has_cache: bool,
    y: Series,
    new_cache: Series,
) -> None:
    """A thread takes a run of one channel's tokens, and keeps the last `width - 1` in registers."""
    runs = max((length + TOKENS - 1) // TOKENS, 1)
    rest, part = divmod(hd.block.x(), max((channels + THREADS - 1) // THREADS, 1))
    (batch, run), channel = divmod(rest, runs), part * THREADS + hd.thread.x()
    if channel >= channels:
        return
    with hd.unsafe():

        def earlier(token: int) -> float:
            if token >= 0:
                return f32(x.at(batch, token, 0)[channel])
            return f32(cache.at(batch, token + width - 1, 0)[channel]) if has_cache else f32(0)

        weights = tuple(weight[i64(channel) * width + k] for k in range(width))
        offset = bias[channel] if has_bias else f32(0)
        window = tuple(earlier(run * TOKENS - width + 1 + k) for k in range(width - 1))
        for token in range(run * TOKENS, min(run * TOKENS + TOKENS, length)):
            seen = (*window, f32(x.at(batch, token, 0)[channel]))
            y.at(batch, token, 0)[channel] = convolved(weights, seen, offset)
            window = seen[1:]
        if run == runs - 1:
            for k in hd.unroll(range(width - 1)):
                new_cache.at(batch, k, 0)[channel] = window[k]
