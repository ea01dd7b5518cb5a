"""One token's arithmetic, on a run of one column of the state. FSL's machines share it."""

from __future__ import annotations

import math
from typing import Any

import heddle as hd
from heddle import f32, i32

_LOG2_E, _LN_2 = hd.const(math.log2(math.e)), hd.const(math.log(2))


@hd.device
def advanced(state: Any, decay: float, added: float, b: Any) -> Any:
    """`added` is `dt * x`, and `b(n)` the factor of row `n`."""
    return tuple(hd.fma(state[n], decay, added * b(n)) for n in range(len(state)))


@hd.device
def read_out(y: float, state: Any, c: Any) -> float:
    for n in hd.unroll(range(len(state))):
        y = hd.fma(state[n], c(n), y)
    return y


@hd.device
def convolved(weights: Any, seen: Any, bias: float) -> float:
    """`seen` ends with the newest input."""
    return silu(sum((weights[k] * seen[k] for k in range(len(seen))), bias))


@hd.device
def silu(x: float) -> float:
    return x / (1 + math.exp(-x))


@hd.device
def exp(power: float) -> float:
    """By Taylor's series, since `math.exp` differs among devices in its last bit."""
    twos = hd.fma(min(max(power, f32(-87)), f32(88)), f32(_LOG2_E), f32(3 << 22)) - f32(3 << 22)
    rest, result = hd.fma(twos, f32(-_LN_2), power), f32(1)
    for n in hd.unroll(range(7, 0, -1)):
        result = hd.fma(result, rest * f32(1 / n), f32(1))
    return f32(0) if power < -87 else f32(math.inf) if power > 88 else result * hd.bitcast(i32(twos) + 127 << 23, f32)
