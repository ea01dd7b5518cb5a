"""The benchmarks. Each function describes the kernel of its name in `kernels/`, at a given size."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.problem import Array, Output, Problem

Describe = Callable[[Generator, int], Problem]
K, M = 1 << 10, 1 << 20


@dataclass(frozen=True)
class Benchmark:
    describe: Describe
    sizes: dict[str, int]

    def problem(self, device: str) -> Problem:
        return self.describe(np.random.default_rng(0), self.sizes[device])


SUITE: dict[str, Benchmark] = {}


def benchmark(*, cpu: int, gpu: int) -> Callable[[Describe], Describe]:
    def register(describe: Describe) -> Describe:
        SUITE[describe.__name__] = Benchmark(describe, {"cpu": cpu, "gpu": gpu})
        return describe

    return register


def uniform(rng: Generator, *shape: int, low: float = 0.0, high: float = 1.0) -> Array:
    return rng.random(shape, dtype=np.float32) * (high - low) + low


def sample(rng: Generator, count: int, wanted: int) -> Array:
    """Random indices below `count`, and both ends, where mistakes gather."""
    return np.append(rng.integers(count, size=wanted), [0, count - 1])


def floats(expected: Array) -> Output:
    return Output(expected.size, np.float32, expected, tolerance=1e-5)


@benchmark(cpu=16 * M, gpu=64 * M)
def vector_add(rng: Generator, n: int) -> Problem:
    a, b = uniform(rng, n), uniform(rng, n)
    return Problem.linear(n, a, b, Output(n, np.float32, a + b), np.int32(n))


@benchmark(cpu=4096, gpu=10240)
def stencil(rng: Generator, n: int) -> Problem:
    old = uniform(rng, n, n)
    new = np.zeros_like(old)
    neighbours = old[1:-1, :-2] + old[1:-1, 2:] + old[:-2, 1:-1] + old[2:, 1:-1]
    new[1:-1, 1:-1] = 0.5 * old[1:-1, 1:-1] + 0.125 * neighbours
    return Problem.square(n, (32, 8), old, floats(new), np.int32(n), np.int32(n))


def matrix_product(rng: Generator, n: int) -> Problem:
    a, b = uniform(rng, n, n, low=-1), uniform(rng, n, n, low=-1)
    return Problem.square(n, (16, 16), a, b, floats(a @ b), np.int32(n))


@benchmark(cpu=480, gpu=2048)
def matmul_naive(rng: Generator, n: int) -> Problem:
    return matrix_product(rng, n)


@benchmark(cpu=768, gpu=2048)
def matmul_tiled(rng: Generator, n: int) -> Problem:
    return matrix_product(rng, n)


@benchmark(cpu=16 * M, gpu=64 * M)
def reduce_tree(rng: Generator, n: int) -> Problem:
    data = uniform(rng, n)
    return Problem.linear(n, data, floats(data.reshape(-1, 256).sum(axis=1)), np.int32(n))


@benchmark(cpu=16 * M, gpu=80 * M)
def reduce_shuffle(rng: Generator, n: int) -> Problem:
    a, b = uniform(rng, n), uniform(rng, n)
    return Problem.linear(n, a, b, floats((a * b).reshape(-1, 256).sum(axis=1)), np.int32(n))


@benchmark(cpu=4 * M, gpu=64 * M)
def scan(rng: Generator, n: int) -> Problem:
    data = rng.integers(-1000, 1000, n, dtype=np.int32)
    sums = data.reshape(-1, 256).cumsum(axis=1, dtype=np.int32)
    return Problem.linear(n, data, Output(n, np.int32, sums), np.int32(n))


@benchmark(cpu=8 * M, gpu=512 * M)
def histogram(rng: Generator, n: int) -> Problem:
    data = rng.integers(256, size=n, dtype=np.uint8)
    counts = np.sum([np.bincount(part, minlength=256) for part in data.reshape(-1, M)], axis=0)
    return Problem((1024, 1), (256, 1), [data, Output(256, np.uint32, counts), np.int32(n)])


@benchmark(cpu=4096, gpu=10240)
def transpose(rng: Generator, n: int) -> Problem:
    matrix = uniform(rng, n, n)
    result = Output(n * n, np.float32, np.ascontiguousarray(matrix.T))
    return Problem((n // 32, n // 32), (32, 8), [matrix, result, np.int32(n)])


@benchmark(cpu=4 * K, gpu=40 * K)
def softmax(rng: Generator, rows: int) -> Problem:
    columns = 2048
    logits = uniform(rng, rows, columns, low=-4, high=4)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return Problem((rows, 1), (256, 1), [logits, floats(weights), np.int32(columns)])


@benchmark(cpu=8 * K, gpu=64 * K)
def nbody(rng: Generator, n: int) -> Problem:
    bodies, softening, chosen = uniform(rng, n, 4), np.float32(0.01), sample(rng, n, 128)
    offsets = bodies[None, :, :3].astype(np.float64) - bodies[chosen, None, :3]
    pulls = bodies[:, 3] * ((offsets**2).sum(axis=2) + softening) ** -1.5
    accelerations = np.einsum("ij,ijk->ik", pulls, offsets)
    result = Output(4 * n, np.float32, accelerations, at=4 * chosen[:, None] + np.arange(3), tolerance=1e-4)
    return Problem.linear(n, bodies, result, np.int32(n), softening)


@benchmark(cpu=1024, gpu=8192)
def mandelbrot(rng: Generator, n: int) -> Problem:
    limit, pixel, chosen = 256, np.float32(3 / n), sample(rng, n * n, 16 * K)
    c = (chosen % n * pixel - 2) + 1j * (chosen // n * pixel - 1.5)
    z, steps = np.zeros_like(c), np.zeros(c.size, np.int32)
    for _ in range(limit):
        inside = np.abs(z) <= 2
        z = np.where(inside, z * z + c, z)
        steps += inside
    result = Output(n * n, np.int32, steps, at=chosen, outliers=0.005)
    return Problem.square(n, (16, 16), result, np.int32(n), pixel, np.int32(limit))


@benchmark(cpu=512 * K, gpu=2 * M)
def spmv(rng: Generator, rows: int) -> Problem:
    starts = np.append(0, rng.integers(4, 29, rows).cumsum()).astype(np.int32)
    columns = rng.integers(rows, size=starts[-1], dtype=np.int32)
    values, x = uniform(rng, columns.size), uniform(rng, rows)
    y = np.add.reduceat(values * x[columns], starts[:-1])
    return Problem.linear(rows, starts, columns, values, x, floats(y), np.int32(rows))


@benchmark(cpu=4 * M, gpu=48 * M)
def black_scholes(rng: Generator, n: int) -> Problem:
    spot, strike = uniform(rng, n, low=5, high=50), uniform(rng, n, low=5, high=50)
    years = uniform(rng, n, low=0.25, high=10)
    rate, volatility, chosen = 0.02, 0.3, sample(rng, n, 16 * K)
    s, k, t = (column[chosen].astype(np.float64) for column in (spot, strike, years))
    normal_cdf = np.vectorize(lambda x: 0.5 * math.erfc(-x / math.sqrt(2)))
    spread = volatility * np.sqrt(t)
    d1 = (np.log(s / k) + (rate + volatility**2 / 2) * t) / spread
    call = s * normal_cdf(d1) - k * np.exp(-rate * t) * normal_cdf(d1 - spread)
    result = Output(n, np.float32, call, at=chosen, tolerance=1e-5)
    return Problem.linear(n, spot, strike, years, result, np.int32(n), np.float32(rate), np.float32(volatility))


@benchmark(cpu=64 * K, gpu=2 * M)
def orbits(rng: Generator, n: int) -> Problem:
    speeds, steps, dt, chosen = rng.uniform(0.8, 1.2, n), 100, 0.01, sample(rng, n, 4 * K)
    position, velocity = np.ones(chosen.size, complex), 1j * speeds[chosen]
    for _ in range(steps):
        velocity -= dt * position / np.abs(position) ** 3
        position += dt * velocity
    result = Output(n, np.float64, position.real, at=chosen, tolerance=1e-12)
    return Problem.linear(n, speeds, result, np.int32(n), np.int32(steps), np.float64(dt))


@benchmark(cpu=4 * M, gpu=16 * M)
def particles(rng: Generator, n: int) -> Problem:
    before, dt = uniform(rng, n, 6, low=-1), np.float32(0.01)
    after = before.copy()
    z, vz = after[:, 2], after[:, 5]
    vz[(z < 0) & (vz < 0)] *= -0.8
    vz -= 9.81 * dt
    after[:, :3] += after[:, 3:] * dt
    return Problem.linear(n, before, floats(after), np.int32(n), dt)
