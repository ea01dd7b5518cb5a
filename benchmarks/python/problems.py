"""The arguments of each kernel, and what NumPy says that its last one must become."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

random = np.random.default_rng(0)
Check = Callable[[np.ndarray], bool]


def uniform(shape: int | tuple[int, ...], low: float = 0, high: float = 1) -> np.ndarray:
    return random.random(shape, np.float32) * np.float32(high - low) + np.float32(low)


def saxpy(is_card: bool) -> tuple[tuple, Check]:
    x, y = uniform((2, 1 << (26 if is_card else 23)))
    return (2.5, x, y, np.zeros_like(x)), lambda out: np.allclose(out, 2.5 * x + y)


def black_scholes(is_card: bool) -> tuple[tuple, Check]:
    count, rate, volatility = 1 << (25 if is_card else 21), 0.02, 0.3
    spot, strike, years = uniform(count, 5, 30), uniform(count, 1, 100), uniform(count, 0.25, 10)
    s, k, t = (column[::997].astype(float) for column in (spot, strike, years))
    normal = np.vectorize(lambda x: 0.5 + 0.5 * math.erf(x / math.sqrt(2)))
    spread = volatility * np.sqrt(t)
    d1 = (np.log(s / k) + (rate + volatility**2 / 2) * t) / spread
    call = s * normal(d1) - k * np.exp(-rate * t) * normal(d1 - spread)
    arguments = spot, strike, years, rate, volatility, np.zeros_like(spot)
    return arguments, lambda out: np.allclose(out[::997], call, atol=1e-4)


def stencil(is_card: bool) -> tuple[tuple, Check]:
    """The output lacks the border."""
    x = uniform((8194, 8194) if is_card else (2050, 4098))
    inner = 0.5 * x[1:-1, 1:-1] + 0.125 * (x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1])
    return (x, np.zeros_like(inner)), lambda out: np.allclose(out, inner)


def softmax(is_card: bool) -> tuple[tuple, Check]:
    x = uniform((32768 if is_card else 2048, 2000), -8, 8)
    weights = np.exp(x[::97].astype(float))
    return (x, np.zeros_like(x)), lambda out: np.allclose(out[::97], weights / weights.sum(1, keepdims=True), 1e-4)


def mandelbrot(is_card: bool) -> tuple[tuple, Check]:
    side, limit = 4096 if is_card else 512, 256
    steps = np.arange(0, side, 16) * (3 / side)
    c = steps - 2 + 1j * (steps[:, None] - 1.5)
    z, counts = np.zeros_like(c), np.zeros(c.shape, int)
    for _ in range(limit):
        inside = abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        counts += inside
    return (3 / side, limit, np.zeros((side, side), np.int32)), lambda out: np.mean(out[::16, ::16] == counts) > 0.99


def potential(is_card: bool) -> tuple[tuple, Check]:
    """Of each body, among all the others."""
    x, y, z, mass = uniform((4, 65536 if is_card else 4096))
    squares = sum((axis[::257, None].astype(float) - axis) ** 2 for axis in (x, y, z))
    expected = (mass / np.sqrt(squares + 0.01)).sum(1)
    return (x, y, z, mass, 0.01, np.zeros_like(x)), lambda out: np.allclose(out[::257], expected, 1e-3)


PROBLEMS = {problem.__name__: problem for problem in (saxpy, black_scholes, stencil, softmax, mandelbrot, potential)}
